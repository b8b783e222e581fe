"""The exported program's module, exported in its turn."""

from typing import Any

import torch
from torch.export import ExportedProgram

from ..subject.arguments import Args
from .common.pipeline import Traits

PROMISE = "state"
KEEPS = ["gradients", "random", "layout"]


def build(program: ExportedProgram, args: Args, kwargs: dict[str, Any], dynamic_shapes: Any) -> ExportedProgram:
    return torch.export.export(program.module(), args, kwargs, dynamic_shapes=dynamic_shapes, strict=False)


TRAITS = Traits(
    50,
    "tracing again",
    "reexport",
    0.04,
    takes_shared_mutation=True,
    retraces=True,
    share=0.7,
    component="a second `torch.export`",
    shipped=False,
)
