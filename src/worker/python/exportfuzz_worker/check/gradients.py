"""Runs the backward pass of a call."""

from collections.abc import Iterable
from typing import Any

import torch


def sources(named: Iterable[tuple[Any, Any]]) -> dict[Any, torch.Tensor]:
    """Call it before the module, which may make other tensors require grad."""
    with torch._C.DisableTorchFunctionSubclass():
        return {name: each for name, each in named if isinstance(each, torch.Tensor) and each.requires_grad}


def cotangent(output: torch.Tensor, position: int) -> torch.Tensor:
    """Small whole numbers keep a sum exact, and differ enough for a mix-up of elements or of outputs to show."""
    with torch.no_grad():
        numbers = torch.tensor([1, -2, 3, 2, -1])[(torch.arange(output.numel()) + position) % 5]
        return torch.ones_like(output).mul_(numbers.view(output.shape).to(output.device))


def gradients_of(outputs: list[Any], named: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """A source that no output depends on has a gradient of zero."""
    ends, named = sources(enumerate(outputs)), sources(named.items())
    if not ends or not named:
        return {}
    cotangents = [cotangent(each, i) for i, each in ends.items()]
    found = torch.autograd.grad(list(ends.values()), list(named.values()), cotangents, allow_unused=True)
    return {
        f"the gradient of {name}": torch.zeros_like(source) if gradient is None else gradient
        for (name, source), gradient in zip(named.items(), found, strict=True)
    }
