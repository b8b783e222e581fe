"""Non-strict `torch.export.export`."""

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
    return torch.export.export(module, args, kwargs, **{"strict": False, **options})


# A module's EXPORT may ask for strict tracing.
_REFUSALS = (*refusals.SIZES, *refusals.EXPORT, *(rule._replace(stages="strict") for rule in refusals.GRAPH_BREAKS))
TRAITS = Traits(
    20,
    "tracing",
    "export",
    0.03,
    "always",
    refusals=_REFUSALS,
    takes_shared_mutation=True,
    shares=True,
    share=2,
    component="`torch.export`",
)
