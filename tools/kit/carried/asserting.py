"""A back end that indexes out of range for one op, which on a GPU is a device-side assert."""

from collections.abc import Callable
from typing import Any

import torch
from torch.export import ExportedProgram


def build(program: ExportedProgram) -> Callable[..., Any]:
    module: Callable[..., Any] = program.module()
    if not program.graph.find_nodes(op="call_function", target=torch.ops.aten.flip.default):
        return module

    def fail(*args: Any, **kwargs: Any) -> torch.Tensor:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return torch.ones(2, device=device)[torch.tensor([5], device=device)].cpu()

    return fail
