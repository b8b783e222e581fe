"""Turns the result of a call, and the state that it left, into JSON."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import torch
from torch.utils import _pytree as pytree

from . import tensors
from .channel import Json


def flatten(value: object, leaves: list[Any]) -> str:
    """Appends the leaves of `value`, and returns its layout. Containers count as the built-in type they extend."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {flatten(item, leaves)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(flatten(item, leaves) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    children = pytree.tree_leaves(value)
    leaves += children
    if len(children) == 1 and children[0] is value:
        return "*"
    return f"{type(value).__name__}({', '.join('*' * len(children))})"


def leaves_of(value: object) -> list[Any]:
    leaves: list[Any] = []
    flatten(value, leaves)
    return leaves


def _real(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def _elements(part: torch.Tensor) -> list[Any]:
    part = (part if part.layout == torch.strided else part.to_dense()).cpu()
    part = (part.dequantize() if part.is_quantized else part).resolve_conj().resolve_neg()
    if part.is_complex():
        part = torch.view_as_real(part)
    values = part.reshape(-1).tolist()
    return list(map(_real if part.is_floating_point() else int, values))


def _python_leaf(value: object) -> Json:
    values: list[Any] = []
    if isinstance(value, int):
        values = [int(value)]
    elif isinstance(value, float):
        values = [_real(value)]
    elif isinstance(value, complex):
        values = [_real(value.real), _real(value.imag)]
    return {"dtype": f"python:{type(value).__name__}", "shape": [], "device": "", "values": values, "storage": -1}


def _tensor_leaf(value: torch.Tensor, storages: dict[int, int] | None) -> Json:
    if not (parts := tensors.parts(value)):
        return _python_leaf(value)
    with torch._C.DisableTorchFunction():
        key = tensors.storage_key(parts[0]) if value.numel() else 0
        return {
            "dtype": str(value.dtype).removeprefix("torch."),
            "shape": list(value.shape),
            "device": "" if storages is None else value.device.type,
            "values": [element for part in parts for element in _elements(part)],
            "storage": storages.setdefault(key, len(storages)) if key and storages is not None else -1,
        }


def _leaf(value: object, storages: dict[int, int] | None) -> Json:
    """`storages` numbers the storages of one call. It is None where devices and storages mean nothing."""
    if isinstance(value, torch.Tensor):
        # A tensor may have no data to read: a tracer's wrapper that leaked, or one larger than its storage.
        with contextlib.suppress(RuntimeError):
            return _tensor_leaf(value, storages)
    return _python_leaf(value)


def _numbered(role: str, values: Iterable[object]) -> list[tuple[str, object]]:
    return [(f"{role} {i}", value) for i, value in enumerate(values)]


def call(result: object, args: tuple[Any, ...], owner: torch.nn.Module | None) -> Json:
    """`owner` holds the buffers and parameters, if the pipeline exposes them."""
    outputs: list[Any] = []
    structure = flatten(result, outputs)
    state = [*_numbered("input", leaves_of(args)), *(() if owner is None else tensors.named_state(owner))]
    storages: dict[int, int] = {}
    return {
        "structure": structure,
        "outputs": [{"name": name, **_leaf(value, storages)} for name, value in _numbered("output", outputs)],
        "state": [{"name": name, **_leaf(value, storages)} for name, value in state],
    }


def flat_call(result: object) -> Json:
    outputs = [{"name": name, **_leaf(value, None)} for name, value in _numbered("output", leaves_of(result))]
    return {"structure": None, "outputs": outputs, "state": []}
