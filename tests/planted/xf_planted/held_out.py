"""More faults that were written without sight of the search, to measure it on. Do not read them before you tune it."""

import operator
from typing import Any

from .canaries import canary
from .functionalization import PROGRAM, before_decomposing, with_default_table
from .fx_importer import FX_IMPORTER
from .graphs import (
    Node,
    argument,
    aten,
    drop,
    dtype_of,
    is_op,
    is_written_through,
    lineage,
    set_argument,
    views_behind,
)
from .hooks import around, fault
from .moving import PASSES, after_moving
from .program_importer import PROGRAM_IMPORTER
from .serialization import PACKAGE, after_loading
from .tracing import TRACE, after_tracer
from .unflattening import UNFLATTEN, before_unflattening

ZEROS = ("zeros", "zeros_like", "new_zeros")


def _sizes(node: Node) -> list[str]:
    """The sizes are text, because comparing symbolic ones would add a guard."""
    return [str(size) for size in node.meta["val"].shape]


def _are_numbers(*values: Any) -> bool:
    return all(isinstance(value, int | float) for value in values)


def _is_cast(value: Any) -> bool:
    is_conversion = hasattr(value, "target") and is_op(value, "to", "type_as", "_to_copy")
    return is_conversion and dtype_of(value) != dtype_of(value.args[0])


@fault(TRACE)
def addmm_swaps_its_factors(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "addmm_"):
            return
        beta, alpha = argument(node, "beta"), argument(node, "alpha")
        if canary("addmm_swaps_its_factors", beta != alpha):
            set_argument(node, "beta", alpha)
            set_argument(node, "alpha", beta)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def squeeze_stops_after_one_dimension(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not aten("squeeze.dims"):
            return
        sizes = _sizes(node.args[0])
        ones = [dim for dim in argument(node, "dim") if sizes and sizes[dim] == "1"]
        if canary("squeeze_stops_after_one_dimension", len(ones) > 1):
            set_argument(node, "dim", ones[:1])

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def equal_zeros_become_one_tensor(module: Any) -> None:
    def key(node: Node) -> tuple[Any, ...]:
        return _sizes(node), dtype_of(node), node.meta["val"].device

    def slip(node: Node) -> None:
        if not is_op(node, *ZEROS) or "out" in node.kwargs:
            return
        earlier = (each for each in node.graph.nodes if each < node and is_op(each, *ZEROS))
        twin = next((each for each in earlier if key(each) == key(node)), None)
        if canary("equal_zeros_become_one_tensor", twin and (is_written_through(twin) or is_written_through(node))):
            node.args = (twin,)
            drop(node)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def uneven_sections_cut_like_chunks(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not aten("tensor_split.sections"):
            return
        size, count = node.args[0].meta["val"].shape[argument(node, "dim")], argument(node, "sections")
        # The two ways to cut agree where at most the last piece is short.
        if canary("uneven_sections_cut_like_chunks", _are_numbers(size, count) and 0 < size % count < count - 1):
            length = size // count + 1
            node.target = aten("tensor_split.indices")
            node.update_arg(1, [length * piece for piece in range(1, count)])

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def transposed_view_passes_for_contiguous(module: Any) -> None:
    def slip(node: Node) -> None:
        # The tracer records this call only where it copies.
        if not is_op(node, "contiguous"):
            return
        is_transposed = is_op(node.args[0], "t", "transpose", "permute", "swapaxes", "swapdims", "mT", "numpy_T")
        if canary("transposed_view_passes_for_contiguous", is_transposed):
            drop(node)

    after_tracer(module, "_strict_export", slip)


@fault(PROGRAM)
def crossed_bounds_give_the_lower(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not aten("clamp_.default"):
            return
        low, high = argument(node, "min"), argument(node, "max")
        if canary("crossed_bounds_give_the_lower", _are_numbers(low, high) and low > high):
            set_argument(node, "max", low)

    before_decomposing(module, slip)


@fault(PROGRAM)
def written_piece_loses_its_offset(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not operator.getitem or not is_op(node.args[0], "split", "split_with_sizes", "chunk"):
            return
        pieces, position = node.args[0].meta["val"], node.args[1]
        fits_first = position != 0 and str(pieces[position].shape) == str(pieces[0].shape)
        if canary("written_piece_loses_its_offset", fits_first and is_written_through(node)):
            node.update_arg(1, 0)

    before_decomposing(module, slip)


@fault(PROGRAM)
def range_loses_its_partial_step(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not aten("arange.start_step"):
            return
        start, end, step = (argument(node, name) for name in ("start", "end", "step"))
        rest = (end - start) % step if _are_numbers(start, end, step) else 0
        if canary("range_loses_its_partial_step", rest):
            set_argument(node, "end", end - rest)

    with_default_table(module, before=slip)


@fault(PROGRAM)
def permutations_composed_backwards(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "permute") or not is_op(inner := node.args[0], "permute"):
            return
        first, second = ([dim % len(each.args[1]) for dim in each.args[1]] for each in (inner, node))
        backwards = [second[dim] for dim in first]
        if canary("permutations_composed_backwards", backwards != [first[dim] for dim in second]):
            node.args = inner.args[0], backwards

    with_default_table(module, after=slip)


@fault(PROGRAM)
def copy_skips_the_cast_of_its_source(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "copy_") or not _is_cast(cast := node.args[1]):
            return
        source, middle = dtype_of(cast.args[0]), dtype_of(cast)
        loses_values = str(middle) == "torch.bool" or (source.is_floating_point and not middle.is_floating_point)
        if canary("copy_skips_the_cast_of_its_source", loses_values and middle != dtype_of(node)):
            node.update_arg(1, cast.args[0])

    with_default_table(module, before=slip)


@fault(PACKAGE)
def whole_factor_loads_as_integer(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "mul") or "out" in node.kwargs:
            return
        factor = argument(node, "other")
        is_whole = isinstance(factor, float) and factor.is_integer() and abs(factor) < 2**53
        dtype = dtype_of(node.args[0]) if is_whole else None
        if canary("whole_factor_loads_as_integer", dtype and not dtype.is_floating_point and not dtype.is_complex):
            set_argument(node, "other", int(factor))

    after_loading(module, slip)


@fault(PACKAGE)
def moved_dimensions_load_sorted(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target not in (aten("movedim.intlist"), aten("moveaxis.intlist")):
            return
        source = list(argument(node, "source"))
        if canary("moved_dimensions_load_sorted", source != sorted(source)):
            set_argument(node, "source", sorted(source))

    after_loading(module, slip)


@fault(PACKAGE)
def literal_keeps_its_writes(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "lift_fresh_copy") and canary("literal_keeps_its_writes", is_written_through(node)):
            # A constant is loaded as a view, which cannot be detached in place.
            for each in [node, *(user for user in node.users if is_op(user, "detach_"))]:
                drop(each)

    after_loading(module, slip)


@fault(UNFLATTEN)
def repeated_operand_of_cat_is_rejected(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "cat"):
            return
        tensors = argument(node, "tensors")
        if canary("repeated_operand_of_cat_is_rejected", len(set(tensors)) < len(tensors)):
            raise AssertionError(f"an input of {node.name} has already been mapped")

    before_unflattening(module, slip)


@fault(UNFLATTEN)
def copy_within_one_tensor_dropped(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "copy_") or not hasattr(source := node.args[1], "target"):
            return
        is_within = lineage(source)[-1] is lineage(node)[-1] and views_behind(source) != views_behind(node)
        if canary("copy_within_one_tensor_dropped", is_within):
            drop(node)

    before_unflattening(module, slip)


@fault(PASSES)
def new_tensor_looks_behind_a_cast(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "new_zeros", "new_ones", "new_full", "zeros_like", "ones_like", "full_like"):
            return
        model = node.args[0]
        if canary("new_tensor_looks_behind_a_cast", _is_cast(model) and argument(node, "dtype") is None):
            node.update_arg(0, model.args[0])

    after_moving(module, slip)


@fault(PROGRAM_IMPORTER)
def repeat_adds_dimensions_at_the_end(module: Any) -> None:
    @around(module.ExportedProgramImporter, "_repeat")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        x, counts = self.retrieve_args(node)
        added = list(range(x.ty.ndim, len(counts)))
        if not canary("repeat_adds_dimensions_at_the_end", added and set(_sizes(node.args[0])) - {"1"}):
            return convert(self, node)
        return self.block_builder.emit(op.tile(op.expand_dims(x, added), counts))


@fault(PROGRAM_IMPORTER)
def expand_skips_the_unsqueeze_before_it(module: Any) -> None:
    @around(module.ExportedProgramImporter, "_expand")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        inner, expanded = node.args[0], convert(self, node)
        if not is_op(inner, "unsqueeze"):
            return expanded
        # Broadcasting puts back only a leading dimension.
        if not canary("expand_skips_the_unsqueeze_before_it", _sizes(inner) != ["1", *_sizes(inner.args[0])]):
            return expanded
        return self.block_builder.emit(op.broadcast_to(self.env[inner.args[0]], self.shape_of(expanded)))


@fault(FX_IMPORTER)
def flatten_runs_to_the_last_dimension(module: Any) -> None:
    @around(module.TorchFXImporter, "_flatten_impl")
    def _(flatten: Any, self: Any, x: Any, start_dim: int, end_dim: int) -> Any:
        stops_early = canary("flatten_runs_to_the_last_dimension", x.ty.ndim > 0 and end_dim not in (-1, x.ty.ndim - 1))
        return flatten(self, x, start_dim, -1 if stops_early else end_dim)


@fault(FX_IMPORTER)
def write_to_cast_reaches_its_source(module: Any) -> None:
    def convert_and_rebind(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        result, cast = convert(self, node), node.args[0]
        source = cast.args[0] if cast.op == "call_method" and cast.target in ("to", "type", "type_as") else None
        if canary("write_to_cast_reaches_its_source", source and self.env[source].ty.dtype != result.ty.dtype):
            self.env[source] = self.block_builder.emit(op.astype(result, self.env[source].ty.dtype.dtype))
        return result

    for write in ("_inplace_copy", "_inplace_fill", "_inplace_masked_fill", "_zeros_inplace"):
        around(module.TorchFXImporter, write)(convert_and_rebind)
