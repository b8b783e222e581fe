"""Watches FX's editing methods, and keeps each graph as it stood after each function that worked on it.

A step is whatever function has a graph in hand while the graph changes, so no pass has to be known by name.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any
from unittest import mock

from torch._subclasses import FakeTensor
from torch.export import ExportedProgram
from torch.fx import Graph, GraphModule, Node
from torch.utils import _pytree as pytree
from torch.utils.weak import WeakIdKeyDictionary

from . import handlers, sites
from .frozen import Frozen
from .sites import Site

_EDITS = ("replace_all_uses_with", "replace_input_with", "insert_arg", "prepend", "append")
_FIELDS = ("op", "target", "args", "kwargs", "_args", "_kwargs")


@dataclass
class Step:
    is_new: bool  # It built the graph, and did not edit one.
    frame: FrameType | None  # This call of a function had the graph in hand.
    stacks: dict[Node, list[Site]] = field(default_factory=dict)  # Each node that it touched was last touched here.
    result: Frozen | None = None


def _frame_with_graph(frame: FrameType) -> FrameType | None:
    for each in sites.outward(frame):
        held = list(each.f_locals.values()) if sites.site_of(each) else ()
        if any(issubclass(type(value), Graph | GraphModule | ExportedProgram) for value in held):
            return each
    return None


class History:
    def __init__(self, of_metadata: bool) -> None:
        self.steps: list[Step] = []
        self._of_metadata = of_metadata
        self._fakes = WeakIdKeyDictionary()
        self.calls = handlers.Calls()
        self._open: dict[Graph, Step] = {}
        self._parents: dict[Graph, Frozen] = {}

    def _close(self, graph: Graph) -> None:
        step, parent = self._open.pop(graph), self._parents.get(graph)
        step.result = Frozen(graph) if parent is None else Frozen(parent.graph, parent.graph.owning_module)
        self._adopt_subgraphs(step.result)
        self.steps.append(step)

    def _adopt_subgraphs(self, whole: Frozen) -> None:
        self._parents |= {part.graph: whole for part in whole.family() if part is not whole}

    def finish(self, keep: Callable[[Step], bool] = lambda step: False) -> None:
        """Ends the edits that are under way, but for those to `keep`."""
        for graph, step in list(self._open.items()):
            if not step.is_new and not keep(step):
                self._close(graph)

    def _before_edit(self, graph: Graph, caller: FrameType) -> tuple[Step, list[Site]]:
        if graph not in self._open and not graph.find_nodes(op="output"):
            self._open[graph] = Step(True, None)
        if graph in self._open and self._open[graph].is_new:
            self.finish()
            return self._open[graph], sites.stack_from(caller)
        frame = _frame_with_graph(caller)
        self.finish(keep=lambda step: step.frame is frame)
        # A graph gets its module, and so its subgraphs, only after it has been built.
        if not self._open and self.steps and (latest := self.steps[-1].result):
            self._adopt_subgraphs(latest)
        return self._open.setdefault(graph, Step(False, frame)), sites.stack_from(frame)

    def _watch_edit(self, method: Any, node_of: Callable[..., Node | None]) -> Any:
        @functools.wraps(method)
        def edit(*args: Any, **kwargs: Any) -> Any:
            if (node := node_of(*args, **kwargs)) is not None:
                step, step.stacks[node] = self._before_edit(node.graph, sys._getframe(1))
            return method(*args, **kwargs)

        return edit

    def _watch_creation(self, method: Any) -> Any:
        @functools.wraps(method)
        def create(graph: Graph, *args: Any, **kwargs: Any) -> Node:
            step, stack = self._before_edit(graph, sys._getframe(1))
            node: Node = method(graph, *args, **kwargs)
            step.stacks[node] = stack
            if step.is_new:
                self.calls.note(node, sys._getframe(1))
                if node.op == "output":
                    self._close(graph)
            return node

        return create

    def _watch_fakes(self, method: Any) -> Any:
        def initialise(fake: FakeTensor, *args: Any, **kwargs: Any) -> None:
            is_tracing = any(step.is_new for step in self._open.values())
            if not is_tracing and (frame := _frame_with_graph(sys._getframe(1))):
                self._fakes[fake] = sites.stack_from(frame)
            method(fake, *args, **kwargs)

        return initialise

    def last_to_touch(self, node: Node) -> list[Site]:
        """The pass that made the node's recorded value or, failing that, the last that edited the node."""
        for value in pytree.tree_leaves(node.meta.get("val")):
            if isinstance(value, FakeTensor) and value in self._fakes:
                return list(self._fakes[value])
        return next((step.stacks[node] for step in reversed(self.steps) if not step.is_new and node in step.stacks), [])

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        def assigned(node: Node, name: str, value: object) -> Node | None:
            # A node that is still being made is in no graph's list.
            return node if name in _FIELDS and getattr(node, "_next", node) is not node else None

        watched: list[tuple[type, str, Callable[..., Any]]] = [
            (Node, name, lambda node, *args, **kwargs: node) for name in _EDITS
        ]
        watched += [(Node, "__setattr__", assigned), (Graph, "erase_node", lambda graph, to_erase: to_erase)]
        with contextlib.ExitStack() as stack:
            for owner, name, node_of in watched:
                stack.enter_context(mock.patch.object(owner, name, self._watch_edit(getattr(owner, name), node_of)))
            stack.enter_context(mock.patch.object(Graph, "create_node", self._watch_creation(Graph.create_node)))
            if self._of_metadata:
                stack.enter_context(mock.patch.object(FakeTensor, "__init__", self._watch_fakes(FakeTensor.__init__)))
            yield

    def whole_graphs(self) -> list[Step]:
        """The steps whose results are no part of a larger graph."""
        results = [step.result for step in self.steps if step.result]
        parts = {part.graph for result in results for part in result.family() if part is not result}
        return [step for step in self.steps if step.result and step.result.graph not in parts]
