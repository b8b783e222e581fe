"""Faults that were written without sight of the search, to measure it on. Do not read them before you tune it."""

from typing import Any

from .canaries import canary
from .functionalization import DECOMPOSE, PROGRAM, before_decomposing, with_default_table
from .fx_importer import FX_IMPORTER
from .graphs import Node, argument, aten, calls, drop, dtype_of, is_op, is_write, lineage, set_argument, writes_after
from .hooks import around, fault
from .moving import PASSES, after_moving
from .program_importer import PROGRAM_IMPORTER
from .serialization import PACKAGE, after_loading
from .tracing import TRACE, after_tracer
from .unflattening import UNFLATTEN, before_unflattening


@fault(TRACE)
def fraction_recorded_as_whole_part(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "frac_") and canary("fraction_recorded_as_whole_part"):
            node.target = aten("trunc_.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def full_like_loses_its_dtype(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "full_like") and canary("full_like_loses_its_dtype", dtype_of(node) != dtype_of(node.args[0])):
            node.update_kwarg("dtype", None)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def chain_of_casts_folded(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is not aten("to.dtype"):
            return
        middle = node.args[0]
        # Both casts copy, and so does the one that is left, which keeps the aliasing as it was.
        is_chain = is_op(middle, "to") and dtype_of(middle.args[0]) != dtype_of(middle) != dtype_of(node)
        if canary("chain_of_casts_folded", is_chain):
            node.update_arg(0, middle.args[0])
            set_argument(node, "copy", True)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def swapdims_swaps_nothing(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "swapdims"):
            return
        rank = max(node.meta["val"].dim(), 1)
        if canary("swapdims_swaps_nothing", argument(node, "dim0") % rank != argument(node, "dim1") % rank):
            drop(node)

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def scatter_reduce_includes_self(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "scatter_reduce_") and canary(
            "scatter_reduce_includes_self", not argument(node, "include_self")
        ):
            set_argument(node, "include_self", True)

    after_tracer(module, "_strict_export", slip)


@fault(PROGRAM)
def running_product_is_a_sum(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "cumprod_") and canary("running_product_is_a_sum"):
            node.target = aten("cumsum_.default")

    before_decomposing(module, slip)


@fault(PROGRAM)
def write_after_transpose_in_place_fails(module: Any) -> None:
    @around(module, DECOMPOSE)
    def _(decompose: Any, program: Any, **options: Any) -> Any:
        for node in filter(is_write, calls(program.graph_module)):
            is_transposed = any(is_op(each, "t_", "transpose_", "swapaxes_", "swapdims_") for each in lineage(node))
            if canary("write_after_transpose_in_place_fails", is_transposed):
                raise AssertionError("the strides of a mutated tensor no longer match those that were recorded")
        return decompose(program, **options)


@fault(PROGRAM)
def linspace_runs_backwards(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("linspace.default"):
            start, end, steps = node.args
            canary("linspace_runs_backwards", start != end and steps != 0)
            node.args = end, start, steps

    with_default_table(module, before=slip)


@fault(PROGRAM)
def large_lerp_weight_mirrored(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "lerp", "lerp_"):
            return
        weight = argument(node, "weight")
        if canary("large_lerp_weight_mirrored", isinstance(weight, int | float) and weight > 0.5):
            set_argument(node, "weight", 1 - weight)

    with_default_table(module, before=slip)


@fault(PROGRAM)
def select_of_slice_forgets_the_start(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "select"):
            return
        source = node.args[0]
        rank = source.meta["val"].dim()
        is_same_dim = is_op(source, "slice") and argument(source, "dim") % rank == argument(node, "dim") % rank
        if canary("select_of_slice_forgets_the_start", is_same_dim and argument(source, "start")):
            node.update_arg(0, source.args[0])

    with_default_table(module, after=slip)


@fault(PACKAGE)
def foreach_maximum_loads_as_minimum(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("_foreach_maximum_.List") and canary("foreach_maximum_loads_as_minimum"):
            node.target = aten("_foreach_minimum_.List")

    after_loading(module, slip)


@fault(PACKAGE)
def as_strided_loads_at_offset_zero(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "as_strided") and canary("as_strided_loads_at_offset_zero", argument(node, "storage_offset")):
            set_argument(node, "storage_offset", 0)

    after_loading(module, slip)


@fault(PACKAGE)
def copy_sinks_below_write_to_its_source(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "copy_") or not hasattr(node.args[1], "target"):
            return
        source = lineage(node.args[1])[-1]
        write = next((each for each in writes_after(node) if lineage(each)[-1] is source), None)
        can_sink = write is not None and all(user > write for user in node.users)
        if canary("copy_sinks_below_write_to_its_source", can_sink):
            with node.graph.inserting_after(write):
                late = node.graph.node_copy(node)
            node.replace_all_uses_with(late)
            drop(node)

    after_loading(module, slip)


@fault(UNFLATTEN)
def amax_has_no_module(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "amax") and canary("amax_has_no_module"):
            raise RuntimeError(f"could not find the module that owns {node.name}")

    before_unflattening(module, slip)


@fault(UNFLATTEN)
def earlier_write_to_buffer_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_write(node):
            return
        owner = lineage(node)[-1]
        if owner.op != "placeholder" or not owner.name.startswith("b_"):
            return
        if canary("earlier_write_to_buffer_lost", any(lineage(each)[-1] is owner for each in writes_after(node))):
            drop(node)

    before_unflattening(module, slip)


@fault(PASSES)
def non_blocking_copy_never_lands(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "copy_") and canary("non_blocking_copy_never_lands", argument(node, "non_blocking")):
            drop(node)

    after_moving(module, slip)


@fault(PROGRAM_IMPORTER)
def any_imported_as_all(module: Any) -> None:
    @around(module.ExportedProgramImporter, "_any")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        canary("any_imported_as_all")
        flags = op.astype(op.astype(self.env[node.args[0]], "bool"), "int8")
        least = op.min(flags, argument(node, "dim"), keepdims=argument(node, "keepdim"))
        return self.block_builder.emit(op.astype(least, "bool"))


@fault(PROGRAM_IMPORTER)
def cast_to_integer_rounds_down(module: Any) -> None:
    @around(module.ExportedProgramImporter, "_to_copy")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        x, dtype = self.env[node.args[0]], str(node.kwargs.get("dtype")).removeprefix("torch.")
        if not canary("cast_to_integer_rounds_down", dtype.startswith("int") and str(x.ty.dtype).startswith("float")):
            return convert(self, node)
        return self.block_builder.emit(op.astype(op.floor(x), dtype))


@fault(FX_IMPORTER)
def relu_imported_as_abs(module: Any) -> None:
    @around(module.TorchFXImporter, "create_convert_map")
    def _(create: Any, self: Any) -> Any:
        conversions = create(self)

        def convert(node: Node) -> Any:
            canary("relu_imported_as_abs")
            return conversions["abs"](node)

        return conversions | {"relu": convert}


@fault(FX_IMPORTER)
def permutation_inverted(module: Any) -> None:
    @around(module.TorchFXImporter, "_permute")
    def _(convert: Any, self: Any, node: Node) -> Any:
        from tvm.relax import op

        x, *dims = self.retrieve_args(node)
        if len(dims) == 1 and isinstance(dims[0], list | tuple):
            dims = list(dims[0])
        order = [dim % len(dims) for dim in dims]
        inverse = sorted(range(len(order)), key=order.__getitem__)
        if not canary("permutation_inverted", inverse != order):
            return convert(self, node)
        return self.block_builder.emit(op.permute_dims(x, inverse))
