"""What the pipelines built on `torch.compile` and Inductor have in common."""

import contextlib
import os
import shutil
from typing import Any

import torch

from .errors import TargetError
from .options import Options
from .trial import Trial


def prepare_inductor(options: Options) -> str | None:
    if options.device == "sim":
        return "Inductor generates no code for the simulated device"
    compiler = os.environ.get("CXX", "g++")
    if shutil.which(compiler) is None:
        return f"Inductor needs a C++ compiler, and {compiler} is not on the path"
    from torch._inductor import config

    config.emulate_precision_casts = True
    # A pool of compiling processes would outlive a killed child.
    config.compile_threads = 1
    # The caches are keyed by PyTorch's version, so they would hide a patch to its source.
    config.fx_graph_cache = False
    return None


def _capture_graph(trial: Trial) -> None:
    """In a run of its own, so that the backend under test is called just as a user calls it."""

    def keep(graph: torch.fx.GraphModule, example_inputs: Any) -> Any:
        trial.reached = graph
        return graph.forward

    torch.compiler.reset()
    with contextlib.suppress(TargetError):
        compiled = torch.compile(trial.subject.module(), backend=keep, fullgraph=True)
        trial.call(compiled, trial.subject.inputs(0), "compile")


def run(trial: Trial, backend: str) -> None:
    if trial.explain:
        _capture_graph(trial)
    torch.compiler.reset()
    module = trial.subject.module()
    with trial.stage("compile"):
        compiled = torch.compile(module, backend=backend, fullgraph=True)
    # Either call may compile.
    trial.result["calls"] = trial.call_twice(compiled, module, stage="compile")
