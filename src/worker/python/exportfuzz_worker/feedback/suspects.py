"""Tells which results of a module are tied to the nodes that a target stopped at, so that a pack is split there."""

import re
from typing import Any

from torch.export import ExportedProgram
from torch.fx import GraphModule, Node
from torch.utils import _pytree as pytree

from ..check import graphs
from ..check.errors import TargetError, node_being_converted


def tied_to(nodes: list[Node]) -> set[Node]:
    """An op that writes in place may reach a result only through its operand, so edges count both ways."""
    tied: set[Node] = set()
    while nodes:
        if (node := nodes.pop()) not in tied and node.op != "output":
            tied.add(node)
            nodes += [*node.users, *node.all_input_nodes]
    return tied


def outputs(reached: object, error: TargetError) -> list[int]:
    """`reached` is the last graph that the pipeline got to. Its nodes count if the message names their ops."""
    module = reached.graph_module if isinstance(reached, ExportedProgram) else reached
    if not isinstance(module, GraphModule):
        return []
    calls = [node for node in module.graph.nodes if node.op.startswith("call_")]
    if converted := node_being_converted(error.raised):
        named = [node for node in calls if node.name == converted.name]
    else:
        words = re.findall(r"\w+(?:\.\w+)*", error.description["message"].partition("\n")[0])
        names = {word.rpartition("aten.")[2] for word in words}
        named = [node for node in calls if graphs.target_name(node) in names]
    return tied_outputs(reached, named)


def tied_outputs(reached: Any, nodes: list[Node]) -> list[int]:
    tied = tied_to(nodes)
    results = pytree.tree_leaves([node.args[0] for node in reached.graph.find_nodes(op="output")])
    if isinstance(reached, ExportedProgram):
        # Mutated tensors come first.
        results = results[len(results) - len(reached.graph_signature.user_outputs) :]
    return [position for position, result in enumerate(results) if isinstance(result, Node) and result in tied]
