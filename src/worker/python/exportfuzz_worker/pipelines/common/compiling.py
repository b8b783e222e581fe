"""What the pipelines built on `torch.compile` and Inductor have in common."""

import contextlib
import os
import shutil
import uuid
from typing import Any

import torch
import torch.compiler.config

from ...check.errors import TargetError
from ...check.trial import Trial
from ...runtime.options import Options


def prepare(options: Options) -> str | None:
    if options.device == "sim":
        return "Inductor generates no code for the simulated device"
    compiler = os.environ.get("CXX", "g++")
    if shutil.which(compiler) is None:
        return f"Inductor needs a C++ compiler, and {compiler} is not on the path"
    from torch._inductor import config

    # A pool of compiling processes would outlive a killed child.
    config.compile_threads = 1
    # With one thread Inductor generates no parallel loops. A thread pool does not survive a fork, so it starts after.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(len(os.sched_getaffinity(0))))
    return None


def _capture_graph(trial: Trial) -> None:
    """Gets the graph in a run of its own, so that the backend under test is called just as a user calls it."""

    def keep(graph: torch.fx.GraphModule, example_inputs: Any) -> Any:
        trial.reached = graph
        return graph.forward

    torch.compiler.reset()
    with contextlib.suppress(TargetError):
        compiled = torch.compile(trial.subject.module(), backend=keep)
        trial.call(compiled, trial.subject.inputs(0), "compile")


def before_compile(trial: Trial) -> None:
    # Each check compiles as a user's first run does. A cached graph would skip the steps to confirm or blame.
    torch.compiler.config.cache_key_tag = uuid.uuid4().hex
    if trial.explain:
        _capture_graph(trial)
