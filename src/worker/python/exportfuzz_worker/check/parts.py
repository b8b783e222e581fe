"""Builds a pack without the programs that a back end stops at, from the one trace that they all share."""

import copy
import itertools
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram
from torch.export.graph_signature import ExportGraphSignature, InputKind, OutputKind
from torch.fx import Graph, GraphModule, Node

from ..feedback import suspects
from . import observe
from .errors import TargetError
from .trial import Trial


def _cut(program: ExportedProgram, positions: list[int], with_loose: bool) -> tuple[ExportedProgram, list[int]]:
    """Returns what is tied to these results, and the positions of the arguments that it takes.

    A node that is tied to no result may be of any program, and stays only `with_loose`.
    """
    signature, (output,) = program.graph_signature, program.graph.find_nodes(op="output")
    results = list(zip(output.args[0], signature.output_specs, strict=True))
    users = [result for result in results if result[1].kind == OutputKind.USER_OUTPUT]
    tied = suspects.tied_to([users[position][0] for position in positions])
    if with_loose:
        tied |= set(program.graph.nodes) - suspects.tied_to([node for node, _ in users]) - {output}
    kept = [result for result in results if result[1].kind != OutputKind.USER_OUTPUT and result[0] in tied]
    kept += [users[position] for position in positions]
    graph, copies = Graph(), dict[Node, Node]()
    for node in filter(tied.__contains__, program.graph.nodes):
        copies[node] = graph.node_copy(node, copies.__getitem__)
        copies[node].name = node.name
    graph.output(tuple(copies[node] for node, _ in kept))
    inputs = list(zip(program.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True))
    specs = [spec for node, spec in inputs if node in tied]
    targets = {spec.target for spec in specs}
    part = copy.copy(program)
    part._graph_module = GraphModule(program.graph_module, graph)
    part._graph_signature = ExportGraphSignature(specs, [spec for _, spec in kept])
    part._constants = {name: value for name, value in program.constants.items() if name in targets}
    arguments = [node for node, spec in inputs if spec.kind == InputKind.USER_INPUT]
    return part, [position for position, node in enumerate(arguments) if node in tied]


class _Pack:
    def __init__(self, trial: Trial) -> None:
        self._trial, self._whole = trial, trial.source()
        self._example = observe.leaves_of(trial.inputs(0))
        self._ends = list(itertools.accumulate(trial.parts, initial=0))
        self.errors: dict[int, TargetError] = {}

    def _results_of(self, members: list[int]) -> list[int]:
        return [position for each in members for position in range(self._ends[each], self._ends[each + 1])]

    def build(self, members: list[int], with_loose: bool) -> Callable[..., list[Any]] | None:
        """Returns None if some of the members fail alone, and notes their errors. Raises what only several do."""
        trial, positions, is_whole = self._trial, self._results_of(members), len(members) == len(self._trial.parts)
        program, taken = self._whole, list(range(len(self._example)))
        if not is_whole:
            program, taken = _cut(program, positions, with_loose)
        try:
            built: Callable[..., list[Any]] = trial.build(trial.pipeline, program)
            trial.call(built, tuple(self._example[position] for position in taken))
        except TargetError as error:
            if len(members) == 1 and (is_whole or not with_loose):
                self.errors[members[0]] = error
                return None
            named = {positions[position] for position in suspects.outputs(program, error)}
            groups = [[each] for each in members if not named.isdisjoint(self._results_of([each]))]
            for group in groups or filter(None, (members[: len(members) // 2], members[len(members) // 2 :])):
                self.build(group, with_loose=False)
            if self.errors.keys().isdisjoint(members):
                raise
            return None

        def run(*args: Any, **kwargs: Any) -> list[Any]:
            leaves = observe.leaves_of((args, kwargs))
            results = dict(zip(positions, built(*(leaves[position] for position in taken)), strict=True))
            return list(map(results.get, range(self._ends[-1])))

        return built if is_whole else run


def build(trial: Trial) -> Callable[..., list[Any]]:
    """The reply gets the error of each program that is left out, and None stands for its results."""
    pack, members, built = _Pack(trial), list(range(len(trial.parts))), None
    while members and not (built := pack.build(members, with_loose=True)):
        members = [each for each in members if each not in pack.errors]
    trial.result["part_errors"] = [{"part": part, **trial.describe(error)} for part, error in pack.errors.items()]
    return built or (lambda *args, **kwargs: [None] * sum(trial.parts))
