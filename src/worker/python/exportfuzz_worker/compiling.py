"""What the pipelines built on `torch.compile` and Inductor have in common."""

import contextlib
import os
import shutil
from typing import Any

import torch

from .errors import TargetError
from .options import Options
from .trial import Trial


def prepare(options: Options) -> str | None:
    if options.device == "sim":
        return "Inductor generates no code for the simulated device"
    compiler = os.environ.get("CXX", "g++")
    if shutil.which(compiler) is None:
        return f"Inductor needs a C++ compiler, and {compiler} is not on the path"
    from torch._inductor import config

    # A pool of compiling processes would outlive a killed child.
    config.compile_threads = 1
    # The caches are keyed by PyTorch's version, so they would hide a patch to its source.
    config.fx_graph_cache = False
    return None


def capture_graph(trial: Trial) -> None:
    """Gets the graph in a run of its own, so that the backend under test is called just as a user calls it."""
    if not trial.explain:
        return

    def keep(graph: torch.fx.GraphModule, example_inputs: Any) -> Any:
        trial.reached = graph
        return graph.forward

    torch.compiler.reset()
    with contextlib.suppress(TargetError):
        compiled = torch.compile(trial.subject.module(), backend=keep, fullgraph=True)
        trial.call(compiled, trial.subject.inputs(0), "compile")
