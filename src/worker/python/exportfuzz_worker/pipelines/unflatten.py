"""The exported program, with its hierarchy of modules rebuilt."""

import torch
from torch.export import ExportedProgram

from .common.pipeline import Traits

PROMISE = "state"
KEEPS = ["gradients", "random", "layout"]


def build(program: ExportedProgram) -> torch.nn.Module:
    return torch.export.unflatten(program)


TRAITS = Traits(
    60,
    "unflattening",
    "unflatten",
    0.02,
    takes_shared_mutation=True,
    share=0.7,
    component="`torch.export.unflatten`",
    shipped=False,
)
