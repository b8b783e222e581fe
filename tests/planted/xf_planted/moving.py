"""Faults of move_to_device_pass."""

from collections.abc import Callable
from typing import Any

from .canaries import canary
from .graphs import Node, Slip, aten, calls, edit, is_op, is_written_through, set_argument
from .hooks import around, fault

PASSES = "torch.export.passes"


def leave_behind(module: Any, stays: Callable[[Node], bool]) -> None:
    @around(module, "move_to_device_pass")
    def _(move: Any, program: Any, location: Any) -> Any:
        skipped = {node: node.kwargs for node in calls(program.graph_module) if stays(node)}

        def slip(node: Node) -> None:
            if node in skipped:
                node.kwargs = skipped[node]

        moved = move(program, location)
        edit(moved.graph_module, slip)
        return moved


def after_moving(module: Any, slip: Slip) -> None:
    @around(module, "move_to_device_pass")
    def _(move: Any, program: Any, location: Any) -> Any:
        moved = move(program, location)
        edit(moved.graph_module, slip)
        return moved


@fault(PASSES)
def eye_stays_behind(module: Any) -> None:
    leave_behind(module, lambda node: is_op(node, "eye") and canary("eye_stays_behind"))


@fault(PASSES)
def idle_cast_becomes_copy(module: Any) -> None:
    def slip(node: Node) -> None:
        if node.target is aten("to.dtype") and canary("idle_cast_becomes_copy", is_written_through(node)):
            set_argument(node, "copy", True)

    after_moving(module, slip)
