"""Turns the result of a call, and the state that it left, into JSON."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..runtime.channel import Json
from ..subject import arguments
from ..subject.arguments import Args
from . import tensors
from .spool import MIN_ELEMENTS, Spool

# From the key of a value, as `by_key` has it, this gives the tensor whose elements are sent in place of its own.
StandIn = Callable[[str, Any], Any]
# It gives a tensor's elements as evaluated in float64, if it knows them.
Widen = Callable[[torch.Tensor], torch.Tensor | None]


def _fields(value: Any) -> dict[str, object] | None:
    """Those of a dataclass that PyTorch has not been told how to flatten."""
    if not dataclasses.is_dataclass(value) or isinstance(value, type) or type(value) in pytree.SUPPORTED_NODES:
        return None
    return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}


def flatten(value: object, leaves: list[Any]) -> str:
    """Appends the leaves of `value`, and returns its layout. Containers count as the built-in type they extend."""
    if isinstance(value, torch.Tensor | str):
        leaves.append(value)
        return repr(value) if isinstance(value, str) else "*"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {flatten(item, leaves)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(flatten(item, leaves) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if (fields := _fields(value)) is not None:
        return type(value).__name__ + flatten(fields, leaves)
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


def _reals(part: torch.Tensor) -> torch.Tensor:
    part = (part if part.layout == torch.strided else part.to_dense()).cpu()
    part = (part.dequantize() if part.is_quantized else part).resolve_conj().resolve_neg()
    return (torch.view_as_real(part) if part.is_complex() else part).reshape(-1)


def _contents(parts: list[torch.Tensor], spool: Spool | None) -> Json:
    flat = list(map(_reals, parts))
    if spool is not None and sum(map(len, flat)) >= MIN_ELEMENTS:
        return {"bulk": spool.store(flat[0] if len(flat) == 1 else torch.cat(flat))}
    return {"values": [x for part in flat for x in map(_real if part.is_floating_point() else int, part.tolist())]}


def _python_leaf(value: object) -> Json:
    values: list[Any] = []
    if isinstance(value, int):
        values = [int(value)]
    elif isinstance(value, float):
        values = [_real(value)]
    elif isinstance(value, complex):
        values = [_real(value.real), _real(value.imag)]
    return {"dtype": f"python:{type(value).__name__}", "shape": [], "device": "", "values": values, "storage": -1}


def _tensor_leaf(value: torch.Tensor, storages: dict[int, int] | None, spool: Spool | None, shown: Any) -> Json:
    if not (pieces := tensors.parts(value)):
        return _python_leaf(value)
    with torch._C.DisableTorchFunction():
        key = tensors.storage_key(pieces[0]) if value.numel() else 0
        return {
            "dtype": tensors.dtype_name(value),
            "shape": list(value.shape),
            "device": "" if storages is None else value.device.type,
            **_contents(pieces if shown is value else [shown], spool),
            **({"strides": layout} if (layout := tensors.strides(value)) else {}),
            **({"requires_grad": True} if value.requires_grad else {}),
            "storage": storages.setdefault(key, len(storages)) if key and storages is not None else -1,
        }


def _leaf(value: object, storages: dict[int, int] | None, spool: Spool | None, shown: object) -> Json:
    """`storages` numbers the storages of one call, unless they and devices mean nothing. `shown` has the elements."""
    if isinstance(value, torch.Tensor):
        # A tensor may have no data to read: a tracer's wrapper that leaked, or one larger than its storage.
        with contextlib.suppress(RuntimeError):
            return _tensor_leaf(value, storages, spool, shown)
    return _python_leaf(value)


def _numbered(role: str, values: Iterable[object]) -> list[tuple[str, object]]:
    return [(f"{role} {i}", value) for i, value in enumerate(values)]


def paths(value: Any, path: str) -> Iterator[str]:
    """How a person would reach each leaf."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        children = [(f".{key}", item) for key, item in zip(value._fields, value, strict=True)]
    elif isinstance(value, dict | list | tuple):
        children = [(f"[{key!r}]", x) for key, x in (value.items() if isinstance(value, dict) else enumerate(value))]
    elif (fields := _fields(value)) is not None:
        children = [(f".{key}", item) for key, item in fields.items()]
    else:
        count = len(leaves_of(value))
        yield from [path] if count == 1 else (f"leaf {i} of {path}" for i in range(count))
        return
    for step, item in children:
        yield from paths(item, path + step)


def named_inputs(args: Args) -> list[tuple[str, object]]:
    """Names go by path, so that an entry which `forward` adds to a container does not rename those after it."""
    positional, keywords = arguments.split(args)
    given = [*_numbered("input", positional), *((f"input {name}", value) for name, value in keywords.items())]
    return [named for name, value in given for named in zip(paths(value, name), leaves_of(value), strict=True)]


def named_state(args: Args, owner: torch.nn.Module | None) -> list[tuple[str, Any]]:
    """`owner` holds the buffers and parameters, if the pipeline exposes them."""
    return [*named_inputs(args), *(() if owner is None else tensors.named_state(owner))]


def by_key(result: object, args: Args, owner: torch.nn.Module | None) -> dict[str, Any]:
    """Outputs go by their positions, whatever holds them."""
    return dict(_numbered("output", leaves_of(result)) + named_state(args, owner))


def _as_it_is(key: str, value: object) -> object:
    return value


def described(
    named: Iterable[tuple[str, object]],
    spool: Spool | None,
    storages: dict[int, int] | None = None,
    stand_in: StandIn = _as_it_is,
    in_float64: Widen = lambda tensor: None,
) -> list[Json]:
    leaves = []
    for name, value in named:
        leaves.append({"name": name, **_leaf(value, storages, spool, stand_in(name, value))})
        with torch._C.DisableTorchFunction():
            wide = in_float64(value) if isinstance(value, torch.Tensor) else None
        if wide is not None:
            leaves[-1]["float64"] = _contents([wide], spool)
    return leaves


def call(
    result: object,
    args: Args,
    owner: torch.nn.Module | None,
    spool: Spool | None = None,
    by_path: bool = False,
    **hooks: Any,
) -> Json:
    """The `hooks` are those of `described`. With `by_path`, outputs are named as a person would reach them."""
    leaves: list[Any] = []
    structure = flatten(result, leaves)
    storages: dict[int, int] = {}
    outputs = described(_numbered("output", leaves), spool, storages, **hooks)
    for leaf, path in zip(outputs, paths(result, "output") if by_path else (), strict=False):
        leaf["name"] = path
    state = described(named_state(args, owner), spool, storages, **hooks)
    return {"structure": structure, "outputs": outputs, "state": state}


def flat_call(result: object, spool: Spool | None = None, **hooks: Any) -> Json:
    outputs = described(_numbered("output", leaves_of(result)), spool, **hooks)
    return {"structure": None, "outputs": outputs, "state": []}
