"""Holds a graph from the middle of a stage against eager.

Such a graph has no signature yet. It may take state as placeholders or as attributes, and write to it or return its
new value, so it counts as right if any reading of its placeholders and outputs gives what eager gave.
"""

import inspect
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node

from ..check import gradients, observe, tensors
from ..check.trial import Trial
from ..subject import arguments
from ..subject.arguments import Args
from .frozen import Frozen, Trace, Unrunnable

_MOST_READINGS = 24

Sources = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Outcome:
    right: bool
    trace: Trace


def _sharing(values: list[torch.Tensor]) -> list[int]:
    keys = [tensors.storage_key(value) if value.numel() else -i for i, value in enumerate(values)]
    return [keys.index(key) for key in keys]


def _fits(written: torch.Tensor, expected: torch.Tensor) -> bool:
    """Whether copying it into the state gives the expected contents."""
    try:
        return tensors.same(tensors.host_copy(expected).copy_(tensors.host_copy(written)), expected)
    except RuntimeError:
        return False


def _sources(module: torch.nn.Module, args: Args) -> Sources:
    """The module's state and the call's tensors, by the names that tracers build on."""
    named = {key: table[key] for table, key in tensors.slots(module)}
    for name, value in arguments.apply(inspect.signature(module.forward).bind, args).arguments.items():
        items = {f"{name}_{i}": item for i, item in enumerate(value)} if isinstance(value, list) else {name: value}
        named |= value if isinstance(value, dict) else items
    return {name: value for name, value in named.items() if isinstance(value, torch.Tensor)}


class Reference:
    """One call of the module in eager."""

    def __init__(self, trial: Trial, call: int, in_order: bool) -> None:
        self._trial, self._call, self._in_order = trial, call, in_order
        self._keeps_state = trial.pipeline.promise != "outputs"
        module, args, self._after = self._start()
        self._before = {name: tensors.host_copy(tensor) for name, tensor in self._after.items()}
        self._outputs = tensors.among(observe.leaves_of(trial.subject.run_eagerly(module, args)))
        self._gradients = gradients.gradients_of(self._outputs, self._after) if trial.symptom == "gradient" else {}
        # The call may have rebound a name.
        self._after |= {name: tensor for name, tensor in _sources(module, args).items() if name in self._before}

    def _start(self) -> tuple[torch.nn.Module, Any, Sources]:
        subject = self._trial.subject
        module, args = subject.module(), subject.inputs(self._call)
        for earlier in range(self._call if self._keeps_state else 0):
            subject.run_eagerly(module, subject.inputs(earlier))
        subject.seed(0)
        return module, args, _sources(module, args)

    def _named(self, text: str) -> str | None:
        """Every tracer keeps a tensor's own name somewhere in the name that it gives it."""
        return next((name for name in self._before if re.search(rf"(?<![a-z0-9]){name}(?![0-9])", text)), None)

    def _candidates(self, node: Node, constants: list[torch.Tensor]) -> list[Any]:
        if name := self._named(node.name):
            return [name]
        value = node.meta.get("val", node.meta.get("example_value"))
        if not isinstance(value, torch.Tensor):
            return [value] if isinstance(value, torch.SymInt | int | float) else []

        def is_like(tensor: torch.Tensor) -> bool:
            sizes = zip(value.shape, tensor.shape, strict=False)
            fixed = all(isinstance(ours, torch.SymInt) or ours == theirs for ours, theirs in sizes)
            return tensor.dtype == value.dtype and tensor.dim() == value.dim() and fixed

        return [name for name, tensor in self._before.items() if is_like(tensor)] + list(filter(is_like, constants))

    def _readings(self, nodes: list[Node], constants: list[torch.Tensor]) -> Iterator[tuple[Any, ...]]:
        for reading in itertools.product(*(self._candidates(node, constants) for node in nodes)):
            names = [each for each in reading if isinstance(each, str)]
            if len(set(names)) == len(names):
                yield reading

    def _agrees(self, outputs: list[torch.Tensor], sources: Sources) -> bool:
        # New values of the state come before the outputs.
        spare, end = list(outputs), len(outputs)
        matched: list[torch.Tensor] = []
        for expected in reversed(self._outputs):
            found = [i for i, output in enumerate(spare[:end]) if tensors.same(output, expected)]
            # Dynamo's graph leaves out an output that is an input, or that it has returned already.
            elsewhere = [*outputs, *sources.values()] if len(outputs) < len(self._outputs) else []
            if found:
                matched.insert(0, spare.pop(found[-1]))
                end = found[-1] if self._in_order else end
            elif not any(tensors.same(each, expected) for each in elsewhere):
                return False
        # A new value that is returned as well stands for the state itself, and so may not need a cast or a broadcast.
        tests = [tensors.same if any(each is output for output in matched) else _fits for each in spare]
        for name, expected in self._after.items() if self._keeps_state else ():
            is_returned = any(test(each, expected) for test, each in zip(tests, spare, strict=True))
            if not is_returned and not tensors.same(sources[name], expected):
                return False
        if len(matched) < len(self._outputs):
            return True
        if self._trial.symptom == "layout":
            return list(map(tensors.strides, matched)) == list(map(tensors.strides, self._outputs))
        if self._trial.symptom == "gradient":
            return self._has_gradients(matched, sources)
        if self._trial.symptom != "alias" or spare:
            return True
        return _sharing([*matched, *sources.values()]) == _sharing([*self._outputs, *self._after.values()])

    def _has_gradients(self, outputs: list[torch.Tensor], sources: Sources) -> bool:
        if [each.requires_grad for each in outputs] != [each.requires_grad for each in self._outputs]:
            return False
        try:
            found = gradients.gradients_of(outputs, sources)
        except RuntimeError:
            return False
        return all(name in found and tensors.same(found[name], each) for name, each in self._gradients.items())

    def _run(self, graph: Frozen, nodes: list[Node], reading: tuple[Any, ...]) -> Outcome:
        sources, trace = self._start()[2], Trace()
        args = [sources[each] if isinstance(each, str) else each for each in reading]
        sizes = {
            str(symbol): size
            for node, arg in zip(nodes, args, strict=True)
            if isinstance(arg, torch.Tensor)
            for symbol, size in zip(getattr(node.meta.get("example_value"), "shape", ()), arg.shape, strict=False)
        }
        for i, each in enumerate(reading):
            if isinstance(each, torch.SymInt):
                args[i] = sizes.get(str(each), each.node.hint)
            elif isinstance(each, torch.Tensor):
                args[i] = each.clone()
        try:
            result = graph.run(args, lambda target: sources.get(self._named(target) or ""), trace)
        except Unrunnable:
            raise
        except Exception:
            return Outcome(False, trace)
        return Outcome(self._agrees(tensors.among(observe.leaves_of(result)), sources), trace)

    def judge(self, graph: Frozen, constants: list[torch.Tensor]) -> Outcome | None:
        """None if the graph cannot be run. `constants` are those that a step may have lifted to placeholders."""
        nodes, first = [row.node for row in graph.rows if row.op == "placeholder"], None
        for reading in itertools.islice(self._readings(nodes, constants), _MOST_READINGS):
            try:
                outcome = self._run(graph, nodes, reading)
            except Unrunnable:
                return None
            if outcome.right:
                return outcome
            first = first or outcome
        return first
