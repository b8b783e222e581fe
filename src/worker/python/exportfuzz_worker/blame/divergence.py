"""Finds the first node of an exported graph whose value eager never had.

Stages rewrite ops freely, but each node keeps the source line that it came from, and a printed program has one
statement on each line. So a value that one line hands to later ones must be among the tensors that eager holds after
that line. A wrong value that happens to be among them is seen only once it is returned.
"""

import contextlib
import itertools
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from types import FrameType
from typing import Any, cast

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node

from ..check import graphs, observe, tensors
from ..check.trial import Trial
from ..runtime.channel import Json
from ..subject.arguments import Args


@dataclass(frozen=True)
class _Eager:
    held: dict[int, list[torch.Tensor]]  # After each line, in the order in which the lines ended.
    returned: list[object]


def _copies(values: Iterable[object]) -> list[torch.Tensor]:
    """With their bases, since a write through a view becomes a new value of the base."""
    found = tensors.among(leaf for value in values for leaf in observe.leaves_of(value))
    return [tensors.host_copy(each) for each in found + tensors.among(each._base for each in found)]


def _run_eagerly(trial: Trial, call: int) -> _Eager:
    module, args = trial.subject.module(), trial.subject.inputs(call)
    held: dict[int, list[torch.Tensor]] = {}
    running: dict[FrameType, int] = {}

    def trace(frame: FrameType, event: str, returned: object) -> Any:
        if frame.f_code.co_filename != trial.subject.file or frame.f_code.co_name != "forward":
            return None
        if frame in running:
            # A submodule's write is also one to the tensors of its callers.
            values = [value for each in running for value in each.f_locals.values()]
            held.setdefault(running.pop(frame), []).extend(_copies([*values, returned, *tensors.held_by(module)]))
        if event == "line":
            running[frame] = frame.f_lineno
        return trace

    trial.subject.seed(0)
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return _Eager(held, observe.leaves_of(trial.subject.run_eagerly(module, args)))
    finally:
        sys.settrace(before)


def _placeholders(trial: Trial, program: ExportedProgram, call: int) -> Args:
    """The program's own state has been run on, so a new module's stands in for it."""
    module = trial.subject.module()
    given = iter(observe.leaves_of(trial.subject.inputs(call)))

    def state(target: str) -> Any:
        path, _, name = target.rpartition(".")
        with contextlib.suppress(AttributeError):
            return getattr(module.get_submodule(path), name)
        return program.constants[target]

    specs = program.graph_signature.input_specs
    return tuple(next(given) if spec.kind == InputKind.USER_INPUT else state(str(spec.target)) for spec in specs)


class _Follower(torch.fx.Interpreter):
    def __init__(self, program: ExportedProgram, file: str, eager: _Eager) -> None:
        super().__init__(program.graph_module)
        self.departed: list[Node] = []
        self._frame = re.compile(rf'File "{re.escape(file)}", line (\d+), in forward')
        self._eager = eager
        self._lines_left = list(eager.held)
        self._is_returned = [spec.kind == OutputKind.USER_OUTPUT for spec in program.graph_signature.output_specs]

    def _line(self, node: Node) -> int | None:
        lines = self._frame.findall(node.meta.get("stack_trace") or "")
        return int(lines[-1]) if lines else None

    def _is_handed_on(self, node: Node, line: int) -> bool:
        """Whether it is its line's result, and not a step toward it or a write to a view that has no name."""
        if not node.users:
            return node.is_impure() and all(self._line(written) != line for written in node.all_input_nodes[:1])
        return all(self._line(user) not in (line, None) for user in node.users if user.op != "output")

    def _compare_returned(self, output: Node) -> None:
        returned = itertools.compress(cast(Args, output.args[0]), self._is_returned)
        for node, expected in zip(returned, self._eager.returned, strict=True):
            is_computed = isinstance(node, Node) and node.op == "call_function"
            if is_computed and isinstance(expected, torch.Tensor) and not tensors.same(self.env[node], expected):
                self.departed.append(node)

    def run_node(self, n: Node) -> Any:
        result = super().run_node(n)
        if n.op == "output":
            self._compare_returned(n)
        # A view that is made again after a write keeps its first line, where eager had other values.
        if n.op == "call_function" and (line := self._line(n)) is not None and line in self._lines_left:
            del self._lines_left[: self._lines_left.index(line)]
            judged = isinstance(result, torch.Tensor) and self._is_handed_on(n, line)
            if judged and not any(tensors.same(result, other) for other in self._eager.held[line]):
                self.departed.append(n)
        return result


def find(trial: Trial) -> Json | None:
    """For the program that the running pipeline has just run. None where it cannot be told."""
    program = trial.reached
    if not isinstance(program, ExportedProgram) or "calls" not in trial.result or "moved_to" in trial.result:
        return None
    if trial.has_other_stream:
        return None
    # A graph that a faulty pass has mangled may not run in pieces.
    with contextlib.suppress(Exception), tensors.defined_memory(), torch.no_grad():
        for call in trial.calls:
            follower = _Follower(program, trial.subject.file, _run_eagerly(trial, call))
            args = _placeholders(trial, program, call)
            trial.subject.seed(0)
            follower.run(*args, enable_io_processing=False)
            if follower.departed:
                node = min(follower.departed)
                return {"node": node.name, "target": graphs.target_name(node)}
    return None
