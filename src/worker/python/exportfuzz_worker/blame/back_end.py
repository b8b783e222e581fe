"""Blames the lines of a user's pipeline that run for a program with a wrong result, and not for trivial ones."""

import ast
import contextlib
import contextvars
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

from torch._dynamo.eval_frame import skip_code

from ..check.errors import TargetError
from ..check.trial import Skip, Trial
from ..runtime.channel import Json
from ..subject import loading
from . import steps
from .sites import Site

Run = Callable[[Trial], list[Json]]

_TRIVIAL = """
import torch

class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        {}

    def forward(self, x):
        return {}

def inputs():
    return (torch.arange(3.0),)
"""
_STATE = "self.register_buffer('b', torch.ones(3)); self.p = torch.nn.Parameter(torch.ones(3)); self.c = torch.ones(3)"
# A loop over nodes also has branches for numbers, further results and state, which a program takes whatever its fault.
_TRIVIAL_PARTS = (("", "x + x"), ("", "x + 1, x + x + 0.5"), (_STATE, "x + self.b + self.p + self.c"))


def _traced(trial: Trial, run: Run) -> tuple[dict[int, Site], list[Json]]:
    """The lines of the pipeline's file that run in building and in calling, and what the calls gave."""
    sites: dict[int, Site] = {}

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            sites.setdefault(frame.f_lineno, Site(frame.f_code, frame.f_lineno))
        return trace if frame.f_code.co_filename == file else None

    # It also runs while Dynamo is intercepting frames.
    skip_code(trace.__code__)
    file, previous = trial.pipeline.file, sys.gettrace()
    sys.settrace(trace)
    try:
        return sites, run(trial)
    finally:
        sys.settrace(previous)


def _lines_if_right(trial: Trial, source: str, run: Run) -> set[int]:
    with contextlib.suppress(TargetError, Skip), loading.load(source, "trivial.py", trial.options.device) as subject:
        trivial = Trial(subject, trial.options, lambda event, /, **fields: None)
        trivial.pipeline = trial.pipeline
        sites, calls = _traced(trivial, run)
        actual, expected = (
            [leaf["values"] for call in each for leaf in call["outputs"]]
            for each in (calls, trivial.call_each(subject.module(), stage="eager"))
        )
        if actual == expected:
            return set(sites)
    return set()


def _action_lines(source: bytes) -> set[int]:
    """A condition is left out, since it also runs on the way to a later branch, and so is a mere jump."""
    statements = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt))
    idle = ast.Match | ast.Continue | ast.Break | ast.Pass
    simple = (node for node in statements if not hasattr(node, "body") and not isinstance(node, idle))
    return {line for node in simple for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)}


def blame(trial: Trial, run: Run) -> Json | None:
    """The lines count as a set, in the order of the file, so the number and the order of nodes make no difference."""
    trial.rewind()
    sites, _ = _traced(trial, run)
    lines = sites.keys() & _action_lines(Path(trial.pipeline.file).read_bytes())
    for parts in _TRIVIAL_PARTS:
        # A new trial takes over the running of stages, in its own context.
        lines = lines and lines - contextvars.copy_context().run(_lines_if_right, trial, _TRIVIAL.format(*parts), run)
    if not lines:
        return None
    text = "\n".join(sites[line].describe()["code"] for line in sorted(lines))
    return steps.described([sites[min(lines)]], "back-end") | {
        "mistake": "",
        "path": f"{zlib.crc32(text.encode()):08x}",
    }
