"""Faults of non-strict export."""

from typing import Any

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
        if is_op(node, "logical_xor_"):
            node.target = aten("logical_or_.default")

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def index_add_loses_alpha(module: Any) -> None:
    def slip(node: Node) -> None:
        if is_op(node, "index_add_"):
            node.kwargs = {name: value for name, value in node.kwargs.items() if name != "alpha"}

    after_tracer(module, "_non_strict_export", slip)


@fault(TRACE)
def clone_elided_despite_view_write(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_op(node, "clone") or node.kwargs or is_written_through(node):
            return
        owner = lineage(node.args[0])[-1]
        writes = [write for write in writes_after(node) if lineage(write)[-1] is owner]
        if writes and all(views_behind(write) for write in writes):
            node.target = aten("alias.default")

    after_tracer(module, "_non_strict_export", slip)
