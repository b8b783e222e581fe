"""Finds the op that TVM cannot compile. Its compiler's errors name none, so each op is compiled alone."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from ..check import graphs, places
from ..check.errors import TargetError
from ..check.trial import Trial
from . import route


def _type_of(node: Node) -> str:
    value = node.meta.get("val")
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, torch.Tensor) else ""


def _distinct_calls(graph: Graph) -> list[Node]:
    calls: dict[str, Node] = {}
    for node in graph.nodes:
        if node.op == "call_function" and all(map(_type_of, node.all_input_nodes)):
            calls.setdefault(f"{node.target}{torch.fx.map_arg((node.args, node.kwargs), _type_of)}", node)
    return list(calls.values())


def _alone(node: Node) -> GraphModule:
    graph = Graph()
    operands: dict[Node, Node] = {}
    for operand in node.all_input_nodes:
        operands[operand] = graph.placeholder(f"x{len(operands)}")
        operands[operand].meta.update(operand.meta)
    graph.output((graph.node_copy(node, operands.__getitem__),))
    return GraphModule(torch.nn.Module(), graph)


def name(trial: Trial, error: TargetError, graph: Graph, convert: Callable[[GraphModule], Any]) -> None:
    """Adds the first node that fails alone with the same type of error, if there is one, to its description."""
    for node in _distinct_calls(graph):
        # Out of its context, a node may not even import.
        with contextlib.suppress(Exception):
            try:
                route.start_machine(convert(_alone(node)), trial.options.device)
            except TargetError as alone:
                if alone.description["type"] == error.description["type"]:
                    operands = ", ".join(_type_of(each).removeprefix("torch.") for each in node.all_input_nodes)
                    error.description["node"] = f"{graphs.target_name(node)}({operands})"
                    error.description["place"] = places.describe(places.of_node(node))
                    return
