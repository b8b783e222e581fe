"""The dynamic dimensions of a model's inputs, and the sizes at which to try them."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.utils import _pytree as pytree

from . import arguments, promise
from .arguments import Args

# Memory may grow with the square of a size, as in attention. A maximum up to the first is tried as it is, and the
# second stands in for one that is larger.
_LARGEST_MAXIMUM, _LARGE = 4096, 1024
_MOST_ELEMENTS = 1 << 20  # This counts a call's inputs and outputs.


@dataclass(eq=False)
class Dimension:
    name: str  # It is empty unless the model's file names it.
    example: int
    least: int
    most: int
    # Each has a position among the leaves of the arguments, an axis, and the axis's growth for each step of this.
    uses: list[tuple[int, int, int]] = field(default_factory=list)


Sizes = Mapping[Dimension, int]


def _bound(value: Any) -> int:
    return int(min(value, sys.maxsize))


def declared(module: torch.nn.Module, dynamic: Any, args: Args) -> list[Dimension]:
    """Reads `dynamic_shapes` and not what export made of it, since export may wrongly narrow a range."""
    found: dict[object, Dimension] = {}
    # A `ShapesCollection` or `AdditionalInputs` stands for what it makes.
    if hasattr(dynamic, "dynamic_shapes"):
        dynamic = dynamic.dynamic_shapes(module, *arguments.split(args))
    specs = {id(leaf): spec for leaf, spec in promise.leaves_with_specs(module, dynamic, args) if spec}
    for position, leaf in enumerate(pytree.tree_leaves(args)):
        spec = specs.get(id(leaf), ())
        for axis, dim in spec.items() if isinstance(spec, Mapping) else enumerate(spec):
            size, step = leaf.shape[axis], 1
            if hasattr(dim, "__name__"):
                root, derive = (dim.root, dim.fn) if hasattr(dim, "root") else (dim, lambda size: size)
                step = derive(1) - derive(0)
                key, new = (
                    root.__name__,
                    Dimension(root.__name__, (size - derive(0)) // step, root.min, _bound(root.max)),
                )
            elif hasattr(dim, "type") and dim.type.name != "STATIC" and size > 1:
                # `Dim.AUTO` and `Dim.DYNAMIC` do not say which axes go together. Those of one size most likely do.
                least, most = getattr(dim, "min", None), getattr(dim, "max", None)
                key, new = size, Dimension("", size, 2 if least is None else least, most or sys.maxsize)
            else:
                continue
            found.setdefault(key, new).uses.append((position, axis, step))
    return list(found.values())


def of_program(program: ExportedProgram) -> list[Dimension]:
    """A saved program has only the symbolic shapes of its inputs, and their ranges."""
    found: dict[object, Dimension] = {}
    nodes = zip(program.graph.find_nodes(op="placeholder"), program.graph_signature.input_specs, strict=True)
    traced = [node.meta.get("val") for node, spec in nodes if spec.kind == InputKind.USER_INPUT]
    for position, (fake, leaf) in enumerate(zip(traced, pytree.tree_leaves(program.example_inputs), strict=True)):
        for axis, size in enumerate(fake.shape if isinstance(fake, torch.Tensor) else ()):
            if not isinstance(size, torch.SymInt) or len(size.node.expr.free_symbols) != 1:
                continue
            (symbol,) = size.node.expr.free_symbols
            offset, step = int(size.node.expr.subs(symbol, 0)), size.node.expr.diff(symbol)
            if step.is_Integer and step > 0 and (bounds := program.range_constraints.get(symbol)) is not None:
                example = (leaf.shape[axis] - offset) // int(step)
                new = Dimension("", example, int(max(bounds.lower, 0)), _bound(bounds.upper))
                found.setdefault(symbol, new).uses.append((position, axis, int(step)))
    return list(found.values())


def _largest(dimension: Dimension, elements: int) -> int:
    wanted = dimension.most if dimension.most <= _LARGEST_MAXIMUM else _LARGE
    affordable = dimension.example * _MOST_ELEMENTS // max(elements, 1)
    return min(dimension.most, max(min(wanted, affordable), 2 * dimension.example))


def _candidates(dimensions: list[Dimension], elements: int) -> Iterator[Sizes]:
    # A `Dim` starts at 0 unless it says otherwise, so that is no sign that the model is meant for empty tensors.
    smallest = {each: max(each.least, 1) for each in dimensions}
    # One changes at a time, so that a size which eager rejects takes no other with it.
    for each in dimensions:
        yield {each: smallest[each]}
        yield {each: _largest(each, elements)}
    # The ends and the example are often all powers of two, which leave no remainder in a tiled loop.
    yield {
        each: each.example + 1 if each.example + 1 < each.most else max(each.example - 1, smallest[each])
        for each in dimensions
    }
    yield smallest


def sizes_to_try(dimensions: list[Dimension], elements: int) -> list[Sizes]:
    """`elements` is the number in the inputs and outputs of the example. What stays as it is there is left out."""
    found: list[Sizes] = []
    for candidate in _candidates([each for each in dimensions if each.example > 0], elements):
        sizes = {each: size for each, size in candidate.items() if size != each.example}
        if sizes and sizes not in found:
            found.append(sizes)
    return found


def shapes_at(sizes: Sizes, leaves: list[Any]) -> dict[int, list[int]]:
    """The shapes that change, by the position of the leaf."""
    shapes: dict[int, list[int]] = {}
    for dimension, size in sizes.items():
        for position, axis, step in dimension.uses:
            shapes.setdefault(position, list(leaves[position].shape))[axis] += step * (size - dimension.example)
    return shapes
