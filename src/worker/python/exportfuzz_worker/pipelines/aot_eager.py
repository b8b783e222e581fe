"""`torch.compile` with Dynamo and AOTAutograd, but no compiler behind them."""

from collections.abc import Callable
from typing import Any

import torch

from .common import compiling, refusals
from .common.pipeline import Traits

AFTER = None
PROMISE = "aliasing"
KEEPS = ["gradients", "random", "layout"]


def build(module: torch.nn.Module) -> Callable[..., Any]:
    torch.compiler.reset()
    return torch.compile(module, backend="aot_eager")


_REFUSALS = refusals.SIZES + refusals.GRAPH_BREAKS + refusals.FUNCTIONALIZATION + refusals.SET_ON_INPUT
TRAITS = Traits(
    140,
    "AOTAutograd",
    "compile",
    0.2,
    "request",
    "compile",
    refusals=_REFUSALS,
    takes_shared_mutation=True,
    takes_new_layouts=True,
    before=compiling.before_compile,
    component="`torch.compile`",
)
