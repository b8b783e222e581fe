"""`torch.export.export`, traced by Dynamo."""

from typing import Any

import torch
from torch.export import ExportedProgram

from ..subject.arguments import Args
from .common import refusals
from .common.pipeline import Traits

AFTER = None
PROMISE = "aliasing"
KEEPS = ["gradients", "random", "layout"]


def build(module: torch.nn.Module, args: Args, kwargs: dict[str, Any], options: dict[str, Any]) -> ExportedProgram:
    torch.compiler.reset()
    return torch.export.export(module, args, kwargs, **{**options, "strict": True})


TRAITS = Traits(
    30,
    "tracing by dynamo",
    "strict",
    0.1,
    "always",
    refusals=refusals.SIZES + refusals.EXPORT + refusals.GRAPH_BREAKS,
    takes_shared_mutation=True,
    share=3,
    component="strict `torch.export`",
)
