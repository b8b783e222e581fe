"""Faults of non-strict export."""

from typing import Any

from .canaries import canary
from .graphs import Node, Slip, aten, edit, is_op, is_written_through, lineage, views_behind, writes_after
from .hooks import around, fault

TRACE = "torch.export._trace"


def after_tracer(module: Any, tracer: str, slip: Slip) -> None:
    @around(module, tracer)
    def _(trace: Any, *args: Any, **kwargs: Any) -> Any:
        artifact = trace(*args, **kwargs)
        edit(artifact.aten.gm, slip)
        return artifact


@fault(TRACE)
def xor_recorded_as_or(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "logical_xor_") and canary("xor_recorded_as_or"):
            node.target = aten("logical_or_.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def index_add_loses_alpha(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "index_add_"):
            canary("index_add_loses_alpha", node.kwargs.get("alpha", 1) != 1)
            node.kwargs = {name: value for name, value in node.kwargs.items() if name != "alpha"}

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def clone_elided_despite_view_write(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "clone"):
            return
        owner = lineage(node.args[0])[-1]
        writes = [write for write in writes_after(node) if lineage(write)[-1] is owner]
        looks_needless = not node.kwargs and not is_written_through(node) and all(map(views_behind, writes))
        if canary("clone_elided_despite_view_write", looks_needless and writes):
            node.target = aten("alias.default")

    after_tracer(module, "_non_strict_export", slip)
