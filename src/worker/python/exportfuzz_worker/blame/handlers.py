"""Finds the function that a tracer ran in place of an op, such as a decomposition, and checks it against the op."""

import collections
import contextlib
import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import get_proxy_slot
from torch.fx.node import map_arg
from torch.utils import _pytree as pytree

from ..check import graphs, tensors
from . import sites
from .frozen import Row, Trace, copied
from .sites import Site

_OPERAND = (
    torch.Tensor
    | torch.dtype
    | torch.device
    | torch.layout
    | torch.memory_format
    | torch.SymInt
    | torch.SymFloat
    | complex
    | float
    | int
    | str
    | None
)


@dataclass(eq=False)
class Call:
    """One op that a tracer met, with the nodes that it recorded for it."""

    origin: Node | None = None  # The tracer was running this node of an earlier graph.
    row: Row | None = None  # Or else it was dispatching this op, on nodes of the new graph.
    nodes: list[Node] = field(default_factory=list)
    handlers: collections.Counter[Site] = field(default_factory=collections.Counter)

    def handler(self, op: str) -> Site | None:
        """A decorator's helpers record nodes too, but are not named after the op."""
        return max(
            self.handlers, key=lambda site: (is_named_after(site.function, op), self.handlers[site]), default=None
        )


def is_named_after(function: str, op: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(graphs.stem(op))}(?![a-z0-9])", function))


def _positional(frame: FrameType) -> list[Any]:
    return [frame.f_locals.get(name) for name in frame.f_code.co_varnames[: frame.f_code.co_argcount]]


def is_handler(frame: FrameType) -> bool:
    """Whether it takes just what an op takes. Code that serves any op gets the op, or a function to pass on to."""
    code = frame.f_code
    if not code.co_argcount or code.co_flags & inspect.CO_VARKEYWORDS or not sites.is_step_code(code.co_filename):
        return False
    leaves = [leaf for x in _positional(frame) for leaf in (x if isinstance(x, list | tuple) else [x])]
    passes_on = any(callable(frame.f_locals.get(name)) for name in code.co_freevars)
    return all(isinstance(leaf, _OPERAND) for leaf in leaves) and not passes_on


def _dispatched(frame: FrameType) -> tuple[Any, Any, Any, Any] | None:
    """The mode, op, arguments and keywords of a frame that follows the protocol of `__torch_dispatch__`."""
    if frame.f_code.co_name != "__torch_dispatch__" or len(given := _positional(frame)) != 5:
        return None
    return given[0], given[1], given[3], given[4] or {}


def _interpreted(frame: FrameType) -> Node | None:
    nodes = _positional(frame) if frame.f_code.co_name == "run_node" else []
    return next((each for each in nodes if isinstance(each, Node)), None)


class Calls:
    def __init__(self) -> None:
        self._calls: dict[FrameType | Node, Call] = {}

    def _call_at(self, frame: FrameType, node: Node) -> Call | None:
        if (origin := _interpreted(frame)) is not None:
            # An interpreter's subclasses each have a frame for the one node.
            call = self._calls.get(origin)
            if call is None or call.nodes[0].graph is not node.graph:
                call = self._calls[origin] = Call(origin)
            return call
        if frame not in self._calls and (found := _dispatched(frame)) and hasattr(found[0], "tracer"):
            mode, op, *operands = found

            def node_of(tensor: torch.Tensor) -> Any:
                return get_proxy_slot(tensor, mode.tracer, tensor, lambda slot: slot.proxy.node)

            args, kwargs = pytree.tree_map_only(torch.Tensor, node_of, operands)
            self._calls[frame] = Call(row=Row(node, "call_function", op, args, kwargs))
        return self._calls.get(frame)

    def note(self, node: Node, caller: FrameType) -> None:
        handler = None
        for frame in sites.outward(caller):
            if call := self._call_at(frame, node):
                call.nodes.append(node)
                call.handlers.update([handler] if handler else [])
                handler = None
                if call.origin:
                    return
            elif is_handler(frame):
                handler = sites.start_of(frame.f_code)

    def of(self, trace: Trace) -> list[Call]:
        """Those that recorded the traced graph's nodes. A call comes after the calls that it made."""
        position = {row.node: i for i, row in enumerate(trace.rows)}
        calls = [call for call in self._calls.values() if call.nodes[0] in position]
        return sorted(
            calls, key=lambda call: (position.get(call.nodes[-1], len(position)), len(call.nodes), not call.row)
        )


@dataclass(frozen=True)
class Slip:
    """An op for which the tracer recorded something else."""

    call: Call
    row: Row
    operands: Any
    expected: Any
    actual: torch.Tensor | None  # With None, what was recorded raises.


def _handed_on(call: Call, rows: list[Row], trace: Trace) -> list[torch.Tensor]:
    used = {operand for row in rows if row.node not in call.nodes for operand in row.operands()}
    return tensors.among(pytree.tree_leaves([trace.values.get(node) for node in call.nodes if node in used]))


def first_slip(calls: Iterable[Call], rows: list[Row], trace: Trace, source: Trace | None) -> Slip | None:
    """`source` is a right run of the graph that the tracer was running, if there is one."""
    origins = {row.node: row for row in source.rows} if source else {}
    for call in calls:
        if source and call.origin in source.operands:
            row, operands, right = origins[call.origin], source.operands[call.origin], source.held
            expected = source.values[call.origin]
        elif call.row and call.handlers:
            try:
                row, operands = call.row, map_arg((call.row.args, call.row.kwargs), trace.values.__getitem__)
                expected = row.call(*copied(operands))
            except Exception:
                continue
            right = tensors.among(pytree.tree_leaves(expected))
        else:
            continue
        if trace.failed in call.nodes:
            return Slip(call, row, operands, expected, None)
        for actual in _handed_on(call, rows, trace):
            if not any(tensors.same(actual, each) for each in right):
                return Slip(call, row, operands, expected, actual)
    return None


def _works_in_eager(op: Any, args: Any, kwargs: Any) -> bool:
    def real(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return torch.zeros([real(size) for size in value.shape], dtype=value.dtype)
        return value.node.hint if isinstance(value, torch.SymInt) else value

    with contextlib.suppress(Exception):
        args, kwargs = pytree.tree_map(real, (args, kwargs))
        op(*args, **kwargs)
        return True
    return False


def that_raised(frames: Iterable[FrameType]) -> Site | None:
    """The handler of the innermost op which eager takes. `frames` are those of a traceback, innermost first."""
    handler = None
    for frame in frames:
        if found := _dispatched(frame):
            if _works_in_eager(*found[1:]):
                return handler
            handler = None
        elif _interpreted(frame) is not None:
            return handler
        elif is_handler(frame):
            handler = sites.start_of(frame.f_code)
    return None
