"""Faults of strict export."""

from typing import Any

from .canaries import canary
from .graphs import Node, argument, aten, is_op, is_written_through, set_argument
from .hooks import fault
from .tracing import TRACE, after_tracer


@fault(TRACE)
def moveaxis_has_no_rule(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "moveaxis") and canary("moveaxis_has_no_rule"):
            raise KeyError("moveaxis")

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def to_ignores_copy_flag(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "to") and canary("to_ignores_copy_flag", argument(node, "copy")):
            set_argument(node, "copy", False)

    after_tracer(module, "_strict_export", slip)


@fault(TRACE)
def unbind_write_lost(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "unbind") and canary("unbind_write_lost", is_written_through(node)):
            node.target = aten("unbind_copy.int")

    after_tracer(module, "_strict_export", slip)
