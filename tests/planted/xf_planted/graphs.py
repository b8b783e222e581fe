"""Reads and edits the ATen graphs that pass between stages."""

import contextlib
import operator
from collections.abc import Callable, Iterator
from typing import Any

Node = Any
# Looks at one call, and may change it or insert nodes before it.
Slip = Callable[[Node], None]


def aten(name: str) -> Any:
    import torch

    return operator.attrgetter(name)(torch.ops.aten)


def is_op(node: Node, *stems: str) -> bool:
    """Whether the node calls any overload of one of these ATen ops."""
    return hasattr(node.target, "_schema") and node.target._schema.name.removeprefix("aten::") in stems


def argument(node: Node, name: str) -> Any:
    position, formal = _formal(node, name)
    return node.args[position] if position < len(node.args) else node.kwargs.get(name, formal.default_value)


def set_argument(node: Node, name: str, value: Any) -> None:
    position, _ = _formal(node, name)
    if position < len(node.args):
        node.update_arg(position, value)
    else:
        node.update_kwarg(name, value)


def _formal(node: Node, name: str) -> tuple[int, Any]:
    return next((i, formal) for i, formal in enumerate(node.target._schema.arguments) if formal.name == name)


def dtype_of(node: Node) -> Any:
    return node.meta["val"].dtype


def drop(node: Node) -> None:
    """The call then returns its first argument, and does nothing else."""
    node.target, node.args, node.kwargs = aten("alias.default"), node.args[:1], {}


def lineage(node: Node) -> list[Node]:
    """The node, then the views and in-place calls that lead back to the owner of its storage, then that owner."""
    nodes = [node]
    while _returns_alias(nodes[-1]):
        nodes.append(nodes[-1].args[0])
    return nodes


def _returns_alias(node: Node) -> bool:
    schema = getattr(node.target, "_schema", None)
    if schema is None:
        return node.target is operator.getitem
    return bool(schema.returns) and schema.returns[0].alias_info is not None and "out" not in node.kwargs


def is_write(node: Node) -> bool:
    """Whether the node changes the elements of its first argument, a single tensor."""
    import torch

    return _is_in_place(node) and torch.Tag.inplace_view not in node.target.tags


def _is_in_place(node: Node) -> bool:
    return hasattr(node.target, "_schema") and node.target._schema.is_mutable and _returns_alias(node)


def views_behind(node: Node) -> list[Node]:
    return [each for each in lineage(node)[:-1] if not _is_in_place(each)]


def writes_after(node: Node) -> Iterator[Node]:
    while (node := node.next).op != "output":
        if is_write(node):
            yield node


def is_written_through(node: Node) -> bool:
    return any(node in lineage(write) for write in writes_after(node))


def calls(root: Any) -> list[Node]:
    """The calls of a graph module, with those of its subgraphs, such as a no_grad block's."""
    graphs = [module.graph for module in root.modules() if hasattr(module, "graph")]
    return [node for graph in graphs for node in graph.nodes if node.op == "call_function"]


def _snapshot(root: Any) -> dict[Node, tuple[Any, Any, Any]]:
    return {node: (node.target, node.args, node.kwargs) for node in calls(root)}


def _recompile_if_changed(root: Any, before: dict[Node, tuple[Any, Any, Any]]) -> None:
    if _snapshot(root) != before:
        for module in root.modules():
            if hasattr(module, "recompile"):
                module.recompile()


def edit(root: Any, slip: Slip) -> None:
    before = _snapshot(root)
    for node in before:
        slip(node)
    _recompile_if_changed(root, before)


@contextlib.contextmanager
def misread(root: Any, slip: Slip) -> Iterator[None]:
    """Edits a stage's input while that stage runs. Other stages share the graph, and must see it unchanged."""
    original = _snapshot(root)
    edit(root, slip)
    try:
        yield
    finally:
        edited = _snapshot(root)
        for node in reversed(edited):
            if node not in original:
                node.graph.erase_node(node)
            elif edited[node] != original[node]:
                node.target, node.args, node.kwargs = original[node]
        _recompile_if_changed(root, edited)
