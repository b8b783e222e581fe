"""Faults that each need one part of real models, such as control flow or a custom op."""

import operator
from typing import Any

from .graphs import Node, argument, aten, is_op, is_write, lineage, set_argument, views_behind
from .hooks import fault, rewrite
from .tracing import TRACE, after_tracer


def _on_a_copy(node: Node) -> None:
    with node.graph.inserting_before(node):
        copy = node.graph.call_function(aten("clone.default"), (node.args[0],))
    copy.meta.update(node.args[0].meta)
    node.update_arg(0, copy)


def _is_higher_order(node: Node, name: str) -> bool:
    return getattr(node.target, "namespace", "") == "higher_order" and node.target.name() == name


rewrite(
    "rebinding_is_lost",
    TRACE,
    "args=(buf_node, name_node),",
    "args=(buf_node, buf_node),",
)


@fault(TRACE)
def write_to_container_item_is_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_write(node) and lineage(node)[-1].name.startswith(("batch_", "items_")):
            _on_a_copy(node)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def branches_are_swapped(module: Any) -> None:
    def slip(node: Node) -> None:
        if _is_higher_order(node, "cond"):
            node.args = (node.args[0], node.args[2], node.args[1], *node.args[3:])

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def second_call_of_submodule_writes_nothing(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_write(node) and any("@" in key for key in node.meta.get("nn_module_stack", ())):
            _on_a_copy(node)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def position_from_data_is_zero(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "select") and not isinstance(node.args[2], int):
            node.update_arg(2, 0)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def custom_op_misses_a_view(module: Any) -> None:
    def slip(node: Node) -> None:
        is_custom = getattr(node.target, "namespace", "") == "xf"
        if is_custom and not isinstance(node.args[0], list) and views_behind(node.args[0]):
            _on_a_copy(node)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def autocast_is_switched_off(module: Any) -> None:
    def slip(node: Node) -> None:
        if _is_higher_order(node, "wrap_with_autocast"):
            node.update_arg(2, False)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def momentum_is_the_default(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "batch_norm") and argument(node, "training"):
            set_argument(node, "momentum", 0.1)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def conjugate_is_an_alias(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "_conj", "conj"):
            node.target = aten("alias.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def unsigned_cast_is_signed(module: Any) -> None:
    import torch

    signed = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}

    def slip(node: Node) -> None:
        if is_op(node, "to"):
            node.args = tuple(signed.get(each, each) if isinstance(each, torch.dtype) else each for each in node.args)

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def bounded_size_is_its_example(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "sym_size"):
            return
        size = node.meta["val"].node
        if size.shape_env.bound_sympy(size.expr).upper < 1000:
            node.target, node.args = operator.add, (size.hint, 0)

    after_tracer(module, "_non_strict_export", slip)
