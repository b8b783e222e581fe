"""The module as it is. A valid program that the target's own eager raises or dies on is a fault of this pipeline."""

import torch

from .common.pipeline import Traits

AFTER = None
PROMISE = "aliasing"
KEEPS = ["gradients", "random", "layout"]


def build(module: torch.nn.Module) -> torch.nn.Module:
    return module


TRAITS = Traits(
    0,
    "eager",
    "eager",
    0.002,
    "request",
    takes_shared_mutation=True,
    takes_new_layouts=True,
    warm_up=False,
    component="eager PyTorch",
)
