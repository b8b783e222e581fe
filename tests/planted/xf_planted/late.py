"""Faults that were written after the search was tuned, to measure the time to a finding on. Do not tune on them."""

from typing import Any

from .functionalization import PROGRAM, before_decomposing
from .graphs import (
    Node,
    argument,
    aten,
    is_op,
    is_written_through,
    lineage,
    set_argument,
    views_behind,
    writes_after,
)
from .hooks import fault, rewrite
from .moving import PASSES, leave_behind
from .steps import CONVERTERS, REFS
from .tracing import TRACE, after_tracer


@fault(TRACE)
def at_least_recorded_as_above(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("ge_.Scalar"):
            node.target = aten("gt_.Scalar")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def scatter_reduce_includes_self(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "scatter_reduce_"):
            set_argument(node, "include_self", True)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def narrow_copied_before_fill(module: Any) -> None:
    def slip(node: Node) -> None:
        fills = (write for write in writes_after(node) if is_op(write, "zero_", "fill_"))
        if node.target is aten("narrow.default") and any(node in lineage(write) for write in fills):
            node.target = aten("narrow_copy.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def sum_over_several_loses_keepdim(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("sum.dim_IntList") and len(argument(node, "dim") or ()) > 1:
            set_argument(node, "keepdim", False)

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def written_flatten_copies(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "flatten") and is_written_through(node):
            node.update_arg(0, _cloned(node.args[0], node))

    after_tracer(module, "_strict_export", slip)


def _cloned(value: Node, user: Node) -> Node:
    with user.graph.inserting_before(user):
        clone = user.graph.call_function(aten("clone.default"), (value,))
    clone.meta.update(value.meta | user.meta | {"val": value.meta["val"]})
    return clone


@fault(PROGRAM)
def lone_upper_bound_taken_for_lower(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("clamp_.default") and argument(node, "min") is None:
            node.args, node.kwargs = (node.args[0], argument(node, "max")), {}

    before_decomposing(module, slip)


@fault(PROGRAM)
def write_through_permuted_view_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "permute") and len(views_behind(node)) > 1 and is_written_through(node):
            node.target = aten("permute_copy.default")

    before_decomposing(module, slip)


@fault(PROGRAM)
def casting_copy_into_view_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "copy_") or not isinstance(node.args[1], type(node)) or not views_behind(node):
            return
        if len({getattr(each.meta.get("val"), "dtype", None) for each in node.args[:2]}) > 1:
            node.target = aten("copy.default")

    before_decomposing(module, slip)


@fault(PASSES)
def typed_range_stays_behind(module: Any) -> None:
    leave_behind(module, lambda node: is_op(node, "arange") and bool(node.kwargs.get("dtype")))


rewrite(
    "addr_loses_beta",
    REFS,
    "return beta * self + alpha * torch.outer(vec1, vec2)",
    "return self + alpha * torch.outer(vec1, vec2)",
)
rewrite("triu_stops_at_the_first_diagonal", REFS, "    ) >= diagonal\n", "    ) >= min(diagonal, 1)\n")
rewrite(
    "floats_saved_rounded",
    "torch._export.serde.serialize",
    "return Argument.create(as_float=arg)",
    "return Argument.create(as_float=round(arg, 1))",
)
rewrite("integer_cube_is_a_square", CONVERTERS, "for _ in range(rhs - 1):", "for _ in range(min(rhs, 2) - 1):")
rewrite(
    "repeats_reversed",
    CONVERTERS,
    "relax.op.tile(x, dims))\n\n    def _roll",
    "relax.op.tile(x, dims[::-1]))\n\n    def _roll",
)
rewrite(
    "slice_steps_at_most_two",
    "tvm.relax.frontend.torch.exported_program_translator",
    "stride = [step]",
    "stride = [2 if step == 3 else step]",
)
rewrite(
    "half_is_bfloat",
    "tvm.relax.frontend.torch.fx_translator",
    'relax.op.astype(self.env[node.args[0]], "float16")',
    'relax.op.astype(self.env[node.args[0]], "bfloat16")',
)
