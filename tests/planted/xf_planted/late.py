"""Faults that were written after the search was tuned, to measure the time to a finding on. Do not tune on them."""

from typing import Any

from .canaries import canary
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


def _source_is_written_later(node: Node) -> bool:
    return any(lineage(write)[-1] is lineage(node)[-1] for write in writes_after(node))


@fault(TRACE)
def ceiling_recorded_as_floor(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "ceil_") and canary("ceiling_recorded_as_floor"):
            node.target = aten("floor_.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def index_put_does_not_accumulate(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "index_put_"):
            canary("index_put_does_not_accumulate", argument(node, "accumulate"))
            set_argument(node, "accumulate", False)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def unsqueezed_view_goes_stale(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "unsqueeze"):
            return
        if canary("unsqueezed_view_goes_stale", not is_written_through(node) and _source_is_written_later(node)):
            node.target = aten("unsqueeze_copy.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def lower_triangle_loses_negative_diagonal(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "tril", "tril_"):
            canary("lower_triangle_loses_negative_diagonal", argument(node, "diagonal") < 0)
            set_argument(node, "diagonal", max(argument(node, "diagonal"), 0))

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def written_transpose_copies(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "transpose") and canary("written_transpose_copies", is_written_through(node)):
            node.target = aten("transpose_copy.int")

    after_tracer(module, "_strict_export", slip)


@fault(PROGRAM)
def subtraction_in_place_loses_alpha(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "sub_"):
            canary("subtraction_in_place_loses_alpha", argument(node, "alpha") != 1)
            set_argument(node, "alpha", 1)

    before_decomposing(module, slip)


@fault(PROGRAM)
def write_through_selected_view_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "select"):
            return
        if canary("write_through_selected_view_lost", len(views_behind(node)) > 1 and is_written_through(node)):
            node.target = aten("select_copy.int")

    before_decomposing(module, slip)


@fault(PROGRAM)
def written_type_as_copies(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "type_as") and canary("written_type_as_copies", is_written_through(node)):
            node.target, node.args = aten("_to_copy.default"), node.args[:1]
            node.kwargs = {"dtype": node.meta["val"].dtype}

    before_decomposing(module, slip)


@fault(PASSES)
def typed_ones_stay_behind(module: Any) -> None:
    leave_behind(
        module, lambda node: is_op(node, "ones") and canary("typed_ones_stay_behind", node.kwargs.get("dtype"))
    )


rewrite(
    "addcdiv_loses_its_value",
    REFS,
    "return self + value * tensor1 / tensor2",
    "return self + tensor1 / tensor2",
    triggered="value != 1 and canaries.is_tracing()",
)
rewrite(
    "diag_embed_pads_one_side",
    REFS,
    "pair = (z, t) if offset > 0 else (t, z)",
    "pair = (z, t)",
    triggered="offset < 0 and canaries.is_tracing()",
)
rewrite(
    "rounding_modes_saved_as_trunc",
    "torch._export.serde.serialize",
    "return Argument.create(as_string=arg)",
    'return Argument.create(as_string="trunc" if arg == "floor" else arg)',
    triggered='arg == "floor"',
)
rewrite(
    "leaky_relu_has_the_default_slope",
    CONVERTERS,
    "relax.op.nn.leakyrelu(x, alpha)",
    "relax.op.nn.leakyrelu(x, 0.01)",
    triggered="alpha != 0.01",
)
rewrite(
    "sum_loses_keepdim",
    CONVERTERS,
    "relax.op.sum(x, dim, keepdims=keepdim)",
    "relax.op.sum(x, dim)",
    triggered="keepdim and x.ty.ndim > 0",
)
rewrite(
    "gather_takes_the_last_axis",
    CONVERTERS,
    "relax.op.gather_elements(x, index, axis=dim)",
    "relax.op.gather_elements(x, index, axis=-1 if dim == 1 else dim)",
    triggered="dim == 1 and x.ty.ndim > 2",
)
rewrite(
    "float_is_double",
    "tvm.relax.frontend.torch.fx_translator",
    'relax.op.astype(self.env[node.args[0]], "float32")',
    'relax.op.astype(self.env[node.args[0]], "float64")',
    triggered="True",
)
