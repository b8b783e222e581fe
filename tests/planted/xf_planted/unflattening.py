"""Faults of torch.export.unflatten."""

from typing import Any

from .canaries import canary
from .graphs import Node, Slip, aten, is_write, misread, views_behind
from .hooks import around, fault

UNFLATTEN = "torch.export.unflatten"


def before_unflattening(module: Any, slip: Slip) -> None:
    @around(module.UnflattenedModule, "__init__")
    def _(initialize: Any, self: Any, program: Any, *args: Any, **kwargs: Any) -> None:
        with misread(program.graph_module, slip):
            initialize(self, program, *args, **kwargs)


def _depth(node: Node) -> int:
    return len(node.meta.get("nn_module_stack", ()))


@fault(UNFLATTEN)
def submodule_gets_copy_of_view(module: Any) -> None:
    def slip(node: Node) -> None:
        if not is_write(node):
            return
        target = node.args[0]
        is_callers_view = target in views_behind(node) and 0 < _depth(target) < _depth(node)
        if canary("submodule_gets_copy_of_view", is_callers_view):
            with node.graph.inserting_before(node):
                copy = node.graph.call_function(aten("clone.default"), (target,))
            copy.meta.update(node.meta)
            node.update_arg(0, copy)

    before_unflattening(module, slip)
