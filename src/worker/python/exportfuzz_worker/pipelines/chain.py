"""The exported program, saved, loaded, unflattened and exported again."""

import functools
import io
from typing import Any

import torch
from torch.export import ExportedProgram

from ..subject.arguments import Args
from .common.pipeline import Traits

PARENT = ["saveload", "reexport", "unflatten"]
PROMISE = "state"
KEEPS = ["gradients", "random", "layout"]


def build(program: ExportedProgram, args: Args, kwargs: dict[str, Any], dynamic_shapes: Any) -> ExportedProgram:
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    module: Any = torch.export.unflatten(torch.export.load(file))
    # `dynamic_shapes` follows the model's signature, and an unflattened module takes any arguments.
    module.forward = functools.update_wrapper(functools.partial(module.forward), program.module().forward)
    return torch.export.export(module, args, kwargs, dynamic_shapes=dynamic_shapes, strict=False)


TRAITS = Traits(
    65,
    "routes in a chain",
    "reexport",
    0.09,
    "request",
    takes_shared_mutation=True,
    component="a chain of saving, loading and exporting",
    shipped=False,
)
