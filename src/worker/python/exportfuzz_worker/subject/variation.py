"""Makes other arguments from a model's example. They stay close to it, since the model may take nothing else."""

import enum
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..check import tensors
from . import dimensions
from .arguments import Args


class Change(enum.IntEnum):
    """How far the data departs from the example's."""

    NONE = 0
    FLOATS = 1  # Floats shrink, each in its place.
    ALL = 2  # The elements of each row are shuffled too, and integers change within their range.


def _causal(values: torch.Tensor, shape: list[int]) -> torch.Tensor:
    """Matrices that repeat the first's diagonal, and its corners on either side of that."""
    first = values[(0,) * (values.dim() - 2)]
    ahead = torch.arange(shape[-1]) - torch.arange(shape[-2])[:, None]
    return torch.where(ahead == 0, first[0, 0], torch.where(ahead > 0, first[0, -1], first[-1, 0])).expand(shape)


def _is_causal_mask(values: torch.Tensor) -> bool:
    """Attention may be told that its mask is causal, and then need not read it."""
    if values.dim() < 2 or min(values.shape[-2:]) < 2 or values.unique().numel() != 2:
        return False
    return torch.equal(values, _causal(values, list(values.shape)))


def _tiled(values: torch.Tensor, shape: list[int]) -> torch.Tensor:
    for axis, size in enumerate(shape):
        values = values.index_select(axis, torch.arange(size) % values.shape[axis])
    return values


def _shuffled(values: torch.Tensor, random: torch.Generator) -> torch.Tensor:
    """Each row keeps its elements, so a mask hides as many as it did. A row that comes out the same is rotated."""
    if values.dim() == 0:
        return values
    moved = values.gather(-1, torch.rand(values.shape, generator=random).argsort(-1))
    return values.roll(1, -1) if torch.equal(moved, values) else moved


def _other_floats(values: torch.Tensor, change: Change, random: torch.Generator) -> torch.Tensor:
    """Each keeps its sign and none grows, so probabilities, variances and what is cast to an integer stay valid."""
    factors = 1 - torch.rand(values.shape, generator=random, dtype=torch.float64) / 2
    if change < Change.ALL:
        return values * factors
    return _shuffled(values, random) * factors if values.any() else factors.to(values.dtype)


def _other_integers(values: torch.Tensor, random: torch.Generator) -> torch.Tensor:
    least, most = int(values.min()), int(values.max())
    if least == most:
        # The first of a row stays, so that a mask of ones never hides a whole row.
        moves = torch.randint(2, values.shape, generator=random)
        rows = torch.atleast_1d(moves)
        rows[..., 0], rows[..., -1] = 0, 1
        return values - moves if least > 0 else values + moves
    if 1 < most - least < 1 << 62:
        # A rotation of the range keeps distinct indices distinct.
        shift = 1 + int(torch.randint(most - least, (), generator=random))
        values = least + (values - least + shift) % (most - least + 1)
    return _shuffled(values, random)


def _other_values(
    tensor: torch.Tensor, shape: list[int], change: Change, shrunk: dict[int, int], random: torch.Generator
) -> torch.Tensor:
    """`shrunk` maps sizes of the example to the smaller ones that they have become."""
    is_float = tensor.is_floating_point() or tensor.is_complex()
    values = tensor.cpu().to(torch.complex128 if tensor.is_complex() else torch.float64 if is_float else torch.int64)
    if not tensor.is_complex() and _is_causal_mask(values):
        return _causal(values, shape)
    values = _tiled(values, shape)
    if is_float:
        return _other_floats(values, change, random) if change else values
    if change == Change.ALL:
        return _other_integers(values, random)
    # Eager has rejected the bolder change, so these may be indices into an axis that has shrunk, or its lengths.
    for old, new in shrunk.items() if tensor.dtype != torch.bool else ():
        if (most := int(values.max())) <= old:
            values = values.clamp(max=new if most == old else new - 1)
    return values


def _empty_in_order(tensor: torch.Tensor, shape: list[int]) -> torch.Tensor:
    """It has the tensor's order of axes in memory, and is expanded along the same ones."""
    order = sorted(range(tensor.dim()), key=tensor.stride().__getitem__, reverse=True)
    stored = [1 if tensor.stride(axis) == 0 and tensor.shape[axis] > 1 else size for axis, size in enumerate(shape)]
    return torch.empty_permuted(stored, order, dtype=tensor.dtype, device=tensor.device).expand(shape)


def vary(args: Args, sizes: dimensions.Sizes, change: Change, seed: int) -> Args:
    """Leaves `args` as they are. Tensors that keep their shape keep their strides, offsets and shared storage."""
    leaves, structure = pytree.tree_flatten(args)
    random = torch.Generator().manual_seed(seed)
    shrunk = {each.example: size for each, size in sizes.items() if size < each.example}
    storages: dict[tuple[int, torch.dtype], torch.Tensor] = {}
    made: dict[int, torch.Tensor] = {}

    def remake(leaf: torch.Tensor, shape: list[int]) -> torch.Tensor:
        old = leaf.detach()
        if shape == list(old.shape):
            if (key := (tensors.storage_key(old), old.dtype)) not in storages:
                storages[key] = tensors.whole_storage(old).clone()
            new = storages[key].as_strided(shape, old.stride(), old.storage_offset())
        else:
            new = _empty_in_order(old, shape)
        if new.numel():
            tensors.fill(new, _other_values(old, shape, change, shrunk, random))
        result: Any = torch.Tensor._make_subclass(type(leaf), new, leaf.requires_grad)
        vars(result).update(vars(leaf))
        return result  # type: ignore[no-any-return]

    with torch._C.DisableTorchFunction():
        shapes = dimensions.shapes_at(sizes, leaves)
        for position, leaf in enumerate(leaves):
            if isinstance(leaf, torch.Tensor) and tensors.is_ordinary(leaf) and leaf.numel() and id(leaf) not in made:
                made[id(leaf)] = remake(leaf, shapes.get(position, list(leaf.shape)))
    varied: Args = pytree.tree_unflatten([made.get(id(leaf), leaf) for leaf in leaves], structure)
    return varied
