"""Whether an exported program has promised to take a call's arguments. It goes by what export was asked for."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from ..check import observe
from . import arguments
from .arguments import Args

# Export specialises on the sizes 0 and 1, whatever range it is given.
_LEAST_DYNAMIC = 2


def _with_specs(value: object, spec: Any) -> Iterator[tuple[object, Any]]:
    """Each leaf with its part of `dynamic_shapes`, or with None if it has none."""
    if isinstance(value, torch.Tensor):
        yield value, spec
    elif isinstance(value, dict) and isinstance(spec, Mapping):
        for key, item in value.items():
            yield from _with_specs(item, spec.get(key))
    elif isinstance(value, dict | list | tuple) and isinstance(spec, list | tuple) and len(spec) == len(value):
        for item, part in zip(value.values() if isinstance(value, dict) else value, spec, strict=True):
            yield from _with_specs(item, part)
    else:
        yield from ((leaf, None) for leaf in observe.leaves_of(value))


def leaves_with_specs(module: torch.nn.Module, dynamic: Any, args: Args) -> Iterator[tuple[object, Any]]:
    if dynamic is None:
        return _with_specs(args, None)
    positional, keywords = arguments.split(args)
    return _with_specs(dict(inspect.signature(module.forward).bind(*positional, **keywords).arguments), dynamic)


def _named_dims(spec: Any) -> dict[int, Any]:
    """`Dim.AUTO` and `Dim.DYNAMIC` have no name. They let export add guards, and so they promise no other size."""
    dims = spec if isinstance(spec, Mapping) else dict(enumerate(spec)) if isinstance(spec, list | tuple) else {}
    return {position: dim for position, dim in dims.items() if hasattr(dim, "__name__")}


def _fit(sizes: list[tuple[Any, int]]) -> bool:
    """Whether each named dimension is in its range, has one size, and agrees with those derived from it."""
    by_name = {dim.__name__: size for dim, size in sizes}

    def fits(dim: Any, size: int) -> bool:
        root = getattr(dim, "root", None)
        derived = root is None or (root.__name__ in by_name and dim.fn(by_name[root.__name__]) == size)
        return derived and by_name[dim.__name__] == size and bool(max(dim.min, _LEAST_DYNAMIC) <= size <= dim.max)

    return all(fits(dim, size) for dim, size in sizes)


def covers(module: torch.nn.Module, dynamic: Any, example: Args, given: Args) -> bool:
    """Whether exporting `module` on `example`, with these `dynamic_shapes`, promises to take `given`."""
    if observe.flatten(example, []) != observe.flatten(given, []):
        return False
    sizes = []
    pairs = zip(leaves_with_specs(module, dynamic, example), leaves_with_specs(module, dynamic, given), strict=True)
    for (first, spec), (second, _) in pairs:
        if not isinstance(first, torch.Tensor) or not isinstance(second, torch.Tensor):
            if type(first) is not type(second) or repr(first) != repr(second):
                return False
        elif (first.dtype, first.device, first.dim()) != (second.dtype, second.device, second.dim()):
            return False
        else:
            dims = _named_dims(spec)
            if any(first.shape[i] != size and i not in dims for i, size in enumerate(second.shape)):
                return False
            sizes += [(dim, second.shape[i]) for i, dim in dims.items()]
    return _fit(sizes)
