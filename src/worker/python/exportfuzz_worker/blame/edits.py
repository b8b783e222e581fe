"""Says what a step did to a graph, in words that do not depend on the program or on the symptom."""

import collections
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg
from torch.utils import _pytree as pytree

from ..check import graphs, tensors
from .frozen import Frozen, Row, Trace, copied


@dataclass(frozen=True)
class Edit:
    words: str
    before: list[Row]
    after: list[Row]
    shows_at: Node  # This node of the new graph is the first that the edit can affect.

    @property
    def removes(self) -> bool:
        return self.words.startswith("removes ")


def _op(row: Row) -> str:
    if not row.op.startswith("call_"):
        return "an input"
    return "an in-place op" if graphs.may_write(row.target) else f"`{graphs.stem(row.name)}`"


class _Difference:
    def __init__(self, old: Frozen, new: Frozen) -> None:
        self.old = {row.node: row for row in old.all_rows()}
        self.new = {row.node: row for row in new.all_rows()}
        # A copy of a graph keeps the names of its nodes.
        by_name = {} if old.graph is new.graph else {node.name: node for node in self.old}
        self.twin = {node: twin for node in self.new if (twin := node if node in self.old else by_name.get(node.name))}

    def _rewiring(self, was: Row, now: Row) -> Edit:
        pairs = zip(was.operands(), now.operands(), strict=False)
        for old, new in ((self.old[a], self.new[b]) for a, b in pairs if self.twin.get(b) is not a):
            if new.node not in self.twin and new.name == old.name:
                break
            if new.node not in self.twin:
                inserted = old.node in self.twin.values() and old.node in map(self.twin.get, new.operands())
                words = f"inserts {_op(new)}" if inserted else f"replaces {_op(old)}"
                return Edit(words, [old, was], [new, now], now.node)
            if self.twin[new.node] in old.operands() or old.node not in self.twin.values():
                return Edit(f"removes {_op(old)}", [old, was], [now], now.node)
        return Edit("exchanges operands", [was], [now], now.node)

    def _change(self, was: Row, now: Row) -> Edit | None:
        if now.op.startswith("call_") and was.target != now.target:
            stems = graphs.stem(was.name), graphs.stem(now.name)
            words = "changes an op's variant" if stems[0] == stems[1] else "replaces `{}` by `{}`".format(*stems)
            return Edit(words, [was], [now], now.node)
        old, new = (map_arg(row.arguments(), lambda node: "") for row in (was, now))
        for name in old | new:
            if repr(old.get(name)) != repr(new.get(name)):
                words = "changes what is returned" if now.op == "output" else f"changes the argument `{name}`"
                return Edit(words, [was], [now], now.node)
        return None if was.operands() == list(map(self.twin.get, now.operands())) else self._rewiring(was, now)

    def edits(self) -> list[Edit]:
        changes = (self._change(self.old[twin], self.new[node]) for node, twin in self.twin.items())
        edits = list(filter(None, changes))
        # A write that nothing reads, or that has moved, changes no other node.
        told = {row.node for edit in edits for row in edit.before + edit.after}
        successors = {twin: node for node, twin in self.twin.items()}
        kept = [node for node in self.old if node in successors]
        for was, now in zip(kept, self.twin, strict=False):
            if was is not self.twin[now] and self.old[was].op.startswith("call_") and was.graph is self.twin[now].graph:
                edits.append(Edit("reorders nodes", [self.old[was]], [self.new[now]], now))
                break
        # A node that has only been made again is neither removed nor inserted.
        lost = collections.Counter(row.name for row in self.old.values())
        lost.subtract(row.name for row in self.new.values())
        told |= {row.node for row in [*self.old.values(), *self.new.values()] if not lost[row.name]}
        following = list(self.new)[-1]
        for node, row in reversed(self.old.items()):
            following = successors.get(node, following)
            if node not in successors and node not in told and graphs.may_have_effect(row.target):
                edits.append(Edit(f"removes {_op(row)}", [row], [], following))
        for node, row in self.new.items():
            if node not in self.twin and node not in told and graphs.may_have_effect(row.target):
                edits.append(Edit(f"inserts {_op(row)}", [], [row], node))
        return edits


def _agree(a: Any, b: Any) -> bool:
    a, b = (tensors.among(pytree.tree_leaves(value)) for value in (a, b))
    return len(a) == len(b) and all(map(tensors.same, a, b))


def wrong_edit(old: Frozen, right: Trace, new: Frozen, wrong: Trace) -> Edit | None:
    """Of a step's edits, the last one before the first node whose value has changed."""
    difference = _Difference(old, new)
    if len(difference.twin) * 2 <= len(difference.new):
        return None
    order = [row.node for row in wrong.rows]
    changed = (
        node
        for node, value in wrong.values.items()
        if (twin := difference.twin.get(node)) in right.values and not _agree(right.values[twin], value)
    )
    first = next(changed, wrong.failed or order[-1])
    position = {node: i for i, node in enumerate(order[: order.index(first) + 1])}
    edits = difference.edits()
    return max(edits, key=lambda edit: position.get(edit.shows_at, -1), default=None)


def _ignored_argument(row: Row, operands: Any, actual: torch.Tensor) -> str:
    """The argument without which PyTorch's own op gives the wrong result; empty if there is none."""
    args, kwargs = operands
    has_values = tensors.parts(actual) and not graphs.leaves_uninitialised(row.name)
    same = tensors.same if has_values else tensors.same_type
    trials = {name: (args, {key: value for key, value in kwargs.items() if key != name}) for name in kwargs}
    if len(args) > 1:
        formals = getattr(getattr(row.target, "_schema", None), "arguments", [])
        last = len(args) - 1
        trials[formals[last].name if last < len(formals) else f"argument {last}"] = args[:-1], kwargs
    # Another overload may be the one that does without the argument.
    row = row._replace(target=getattr(row.target, "overloadpacket", row.target))
    for name, without in trials.items():
        try:
            result = row.call(*copied(without))
        except Exception:
            continue
        if any(same(each, actual) for each in tensors.among(pytree.tree_leaves(result))):
            return str(name)
    return ""


def wrong_result(row: Row, operands: Any, expected: Any, actual: object, dtype: str) -> str:
    """What a handler or a converter did to its op. `actual` may be None, where only its `dtype` is known."""
    if isinstance(actual, torch.Tensor) and (ignored := _ignored_argument(row, operands, actual)):
        return f"ignores `{ignored}`"
    dtypes = [tensors.dtype_name(each) for each in tensors.among(pytree.tree_leaves(expected))]
    # One mistake gives a wrong shape where the sizes differ, and wrong values where they are equal.
    return "gives wrong elements" if dtype in dtypes else "gives a wrong dtype"
