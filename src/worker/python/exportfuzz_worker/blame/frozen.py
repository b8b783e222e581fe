"""An FX graph as it stood at one moment, which can be run whatever has been done to it since."""

import contextlib
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, Node
from torch.fx.node import map_arg
from torch.utils import _pytree as pytree

from ..check import graphs, tensors


class Row(NamedTuple):
    """FX replaces a node's arguments whenever it changes one, so these stay as they were."""

    node: Node
    op: str
    target: Any
    args: Any
    kwargs: Any

    @staticmethod
    def of(node: Node) -> "Row":
        return Row(node, node.op, node.target, node.args, node.kwargs)

    @property
    def name(self) -> str:
        return str(getattr(self.target, "__name__", self.target))

    def operands(self) -> list[Node]:
        found: list[Node] = []
        map_arg((self.args, self.kwargs), found.append)
        return found

    def arguments(self) -> dict[str, Any]:
        """Those that have their default value are left out."""
        formals = getattr(getattr(self.target, "_schema", None), "arguments", [])
        named = {formals[i].name if i < len(formals) else f"argument {i}": x for i, x in enumerate(self.args)}
        defaults = {formal.name: repr(formal.default_value) for formal in formals if formal.has_default_value()}
        return {name: x for name, x in (named | dict(self.kwargs)).items() if defaults.get(name) != repr(x)}

    def call(self, args: Any, kwargs: Any) -> Any:
        if self.op == "call_method":
            return getattr(args[0], self.target)(*args[1:], **kwargs)
        return self.target(*args, **kwargs)

    def __str__(self) -> str:
        items = ", ".join([*map(repr, self.args), *(f"{key}={value!r}" for key, value in self.kwargs.items())])
        if self.op == "output":
            return f"return {items}"
        return f"{self.node.name} = " + (f"{self.name}({items})" if self.op.startswith("call_") else self.name)


def copied(value: Any) -> Any:
    return pytree.tree_map_only(torch.Tensor, tensors.host_copy, value)


@dataclass
class Trace:
    """What one run of a graph computed."""

    values: dict[Node, Any] = field(default_factory=dict)  # Each is a copy, taken as soon as its node had run.
    held: list[torch.Tensor] = field(default_factory=list)  # These are all the contents that any tensor had.
    rows: list[Row] = field(default_factory=list)  # They are in the order in which they began, subgraphs' too.
    operands: dict[Node, Any] = field(default_factory=dict)  # Each is a copy of the node's `args` and `kwargs`.
    failed: Node | None = None


class Unrunnable(Exception):
    """Something that the graph needs is not at hand, which says nothing against the graph."""


class Frozen:
    def __init__(self, graph: Graph, owner: Any = None) -> None:
        self.graph = graph
        self.rows = list(map(Row.of, graph.nodes))
        self._owner = owner
        self._attributes: dict[str, Any] = {}
        self._fetch_attributes()

    def _fetch_attributes(self) -> None:
        for row in self.rows:
            if row.op in ("get_attr", "call_module") and row.target not in self._attributes:
                with contextlib.suppress(AttributeError):
                    value = operator.attrgetter(row.target)(self.graph.owning_module or self._owner)
                    inner = getattr(value, "graph", None) if isinstance(value, torch.nn.Module) else None
                    self._attributes[row.target] = Frozen(inner, value) if isinstance(inner, Graph) else value

    def family(self) -> Iterator["Frozen"]:
        """It and all its subgraphs. A graph may have been given its module only after it was frozen."""
        self._fetch_attributes()
        yield self
        for value in self._attributes.values():
            if isinstance(value, Frozen):
                yield from value.family()

    def all_rows(self) -> list[Row]:
        return [row for part in self.family() for row in part.rows]

    def constants(self) -> list[torch.Tensor]:
        held = tensors.among(value for part in self.family() for value in part._attributes.values())
        return [tensor for tensor in held if tensors.parts(tensor)]

    def run(self, args: Sequence[Any], state: Callable[[str], Any], trace: Trace) -> Any:
        """`state` gives the tensor that stands in for an attribute, or None."""
        env: dict[Node, Any] = {}
        given = iter(args)
        for row in self.rows:
            trace.rows.append(row)
            trace.failed = row.node
            args, kwargs = map_arg((row.args, row.kwargs), env.__getitem__)
            if row.op == "output":
                trace.values[row.node], trace.failed = copied(args[0]), None
                return args[0]
            if row.op == "placeholder":
                env[row.node] = next(given)
            elif row.op == "get_attr":
                env[row.node] = self._attribute(row, state, trace)
            elif row.op == "call_module":
                env[row.node] = self._attribute(row, state, trace)(*args, **kwargs)
            else:
                trace.operands[row.node] = copied((args, kwargs))
                env[row.node] = row.call(args, kwargs)
            trace.values[row.node] = copied(env[row.node])
            # A write changes every view of its tensor.
            changed = list(env.values()) if graphs.may_write(row.target) else env[row.node]
            trace.held += copied(tensors.among(pytree.tree_leaves(changed)))
        raise Unrunnable

    def _attribute(self, row: Row, state: Callable[[str], Any], trace: Trace) -> Any:
        value = self._attributes.get(row.target)
        if isinstance(value, Frozen):
            return lambda *args: value.run(args, state, trace)
        if (stand_in := state(row.target)) is not None and row.op == "get_attr":
            return stand_in
        if value is None or (isinstance(value, torch.Tensor) and not tensors.parts(value)):
            raise Unrunnable
        return value.clone() if isinstance(value, torch.Tensor) else value
