"""Holds the shape, dtype and strides that each node of an exported program records against the node's real value."""

import copy
import operator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from . import graphs


def misrecorded(recorded: Any, real: Any) -> str:
    """Says what is wrong, if anything is. A symbolic size counts as that of the example, if it has one."""
    if not isinstance(recorded, torch.Tensor) or not isinstance(real, torch.Tensor) or real.layout != torch.strided:
        return ""
    if recorded.dtype != real.dtype:
        return f"the dtype {recorded.dtype}, and has {real.dtype}"
    shape, strides = (
        [each.node.hint if isinstance(each, torch.SymInt) else each for each in numbers]
        for numbers in (recorded.shape, recorded.stride())
    )
    if len(shape) != real.dim() or any(ours not in (None, size) for ours, size in zip(shape, real.shape, strict=True)):
        return f"the shape {shape}, and has {list(real.shape)}"
    matter = [dim for dim, size in enumerate(real.shape) if size > 1 and real.numel()]
    if any(strides[dim] not in (None, real.stride(dim)) for dim in matter):
        return f"the strides {strides}, and has {list(real.stride())}"
    return ""


def own_state(program: ExportedProgram) -> dict[str, Any]:
    """What the graph may write to is a copy, with the same layout. Batch norm's schema hides its writes to buffers."""
    state = {**program.state_dict, **program.constants}
    writes = any(graphs.may_have_effect(node.target) for node in program.graph.nodes if node.op == "call_function")
    held = {name: each for name, each in state.items() if isinstance(each, torch.Tensor)}
    copies = copy.deepcopy({name: each.detach() for name, each in held.items() if writes or not each.requires_grad})
    return state | {name: each.requires_grad_(state[name].requires_grad) for name, each in copies.items()}


def first_misrecorded(program: ExportedProgram, args: Any) -> tuple[torch.fx.Node, str] | None:
    """Runs the graph on the example's arguments, and returns the first wrong node with a sentence about it."""
    given, state = iter(pytree.tree_leaves(args)), own_state(program)
    specs = iter(program.graph_signature.input_specs)
    values: dict[torch.fx.Node, Any] = {}
    for node in program.graph.nodes:
        if node.op == "placeholder":
            values[node] = next(given) if (spec := next(specs)).kind.name == "USER_INPUT" else state[str(spec.target)]
        elif node.op == "get_attr":
            values[node] = operator.attrgetter(node.target)(program.graph_module)
        elif node.op == "call_function":
            operands, keywords = torch.fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
            values[node] = node.target(*operands, **keywords)
        pairs: list[Any] = [(node.meta.get("val"), values.get(node))]
        if all(isinstance(each, list | tuple) for each in pairs[0]):
            pairs = list(zip(*pairs[0], strict=False))
        for recorded, real in pairs:
            if wrong := misrecorded(recorded, real):
                what = graphs.target_name(node) if node.op == "call_function" else "an input"
                return node, f"the node {node.name} ({what}) records {wrong}"
    return None
