"""Small helpers for FX graphs and their ops."""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from . import tensors


def leaves_uninitialised(name: str) -> bool:
    """Whether the op with this name returns memory that nothing has written."""
    return "empty" in name


def target_name(node: Node) -> str:
    if node.op == "call_module" and node.graph.owning_module is not None:
        return type(node.graph.owning_module.get_submodule(str(node.target))).__name__
    return str(getattr(node.target, "__name__", node.target))


def stem(name: str) -> str:
    """This is "add" for "add_.Tensor"."""
    return name.removeprefix("aten.").partition(".")[0].rstrip("_")


def may_write(target: Any) -> bool:
    if hasattr(target, "_schema"):
        return bool(target._schema.is_mutable)
    name = str(getattr(target, "__name__", target))
    return name.endswith("_") or name in ("setitem", "iadd", "isub", "imul")


def may_have_effect(target: Any) -> bool:
    """A higher-order op runs a subgraph, which may write."""
    return may_write(target) or isinstance(target, torch._ops.HigherOrderOperator)


def may_draw(op: Any) -> bool:
    return not hasattr(op, "tags") or torch.Tag.nondeterministic_seeded in op.tags


def reads_values(op: Any) -> bool:
    """Whether the values of its operands matter, as they do not for `empty_like`."""
    name = op.__name__.partition(".")[0]
    return not (name.endswith("_like") or name.startswith("new_"))


def written(op: Any, args: Any, kwargs: dict[str, Any]) -> list[torch.Tensor]:
    """The operands whose elements the op writes to."""
    is_writer = isinstance(op, torch._ops.OpOverload) and torch.Tag.inplace_view not in op.tags
    given = [
        args[i] if i < len(args) else kwargs.get(each.name)
        for i, each in enumerate(op._schema.arguments if is_writer else [])
        if each.alias_info and each.alias_info.is_write
    ]
    return tensors.among(pytree.tree_leaves(given))


def all_nodes(module: torch.nn.Module) -> Iterator[Node]:
    """Those of subgraphs too."""
    for part in module.modules():
        if isinstance(part, GraphModule):
            yield from part.graph.nodes


class Fingerprint:
    """Tells whether a module's graphs have been edited. FX replaces a node's arguments whenever it changes one."""

    def __init__(self, module: GraphModule) -> None:
        self._module = module
        self._parts = self._read()

    def _read(self) -> list[object]:
        nodes = all_nodes(self._module)
        return [part for n in nodes for part in (n, n.name, n.target, n.args, n.kwargs, n.meta.get("val"))]

    def matches(self) -> bool:
        return list(map(id, self._read())) == list(map(id, self._parts))


def editable_copy(module: GraphModule) -> GraphModule:
    """Has a graph of its own, with the same node names, and shares everything else."""
    graph = copy.deepcopy(module.graph)
    # Copying renames a node that shadows a built-in, but a graph signature goes by name.
    for new, old in zip(graph.nodes, module.graph.nodes, strict=True):
        new.name = old.name
    return GraphModule(module, graph)


def is_graph(value: object) -> bool:
    return isinstance(value, torch.export.ExportedProgram | GraphModule) or type(value).__name__ == "IRModule"


def text(reached: Any) -> str:
    """An exported program, an FX module or a Relax module, without the comments, which hold paths."""
    module = getattr(reached, "graph_module", reached)
    printed = module.print_readable(print_output=False) if isinstance(module, GraphModule) else module.script()
    return "".join(f"{line}\n" for line in printed.splitlines() if line.strip() and not line.lstrip().startswith("#"))
