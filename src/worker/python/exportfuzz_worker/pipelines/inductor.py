"""`torch.compile` with Inductor."""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from . import aot_eager
from .common import compiling

AFTER = None
PARENT = "aot-eager"
PROMISE = "aliasing"
KEEPS = ["gradients", "layout"]


def build(module: torch.nn.Module) -> Callable[..., Any]:
    torch.compiler.reset()
    return torch.compile(module)


TRAITS = dataclasses.replace(
    aot_eager.TRAITS,
    position=150,
    blame="Inductor",
    seconds=3,
    warm_up=False,
    prepare=compiling.prepare,
    component="Inductor",
)
