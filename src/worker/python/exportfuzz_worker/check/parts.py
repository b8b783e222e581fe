"""Builds a pack without the programs that a back end stops at, from the one trace that they all share."""

import copy
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from torch.export import ExportedProgram
from torch.export.graph_signature import ExportGraphSignature, InputKind, OutputKind
from torch.fx import Graph, GraphModule, Node

from ..feedback import suspects
from . import observe
from .errors import TargetError
from .trial import Trial


class _Piece(NamedTuple):
    built: Callable[..., list[Any]]
    arguments: list[int]  # These and its results have such positions in the pack.
    results: list[int]


def _cut(program: ExportedProgram, positions: list[int]) -> tuple[ExportedProgram, list[int]]:
    """Returns what is tied to these results, and the positions of the arguments that it takes."""
    signature, (output,) = program.graph_signature, program.graph.find_nodes(op="output")
    results = list(zip(output.args[0], signature.output_specs, strict=True))
    users = [result for result in results if result[1].kind == OutputKind.USER_OUTPUT]
    tied = suspects.tied_to([users[position][0] for position in positions])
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


def build(trial: Trial) -> Callable[..., list[Any]]:
    """The reply gets the error of each program that is left out, and None stands for its results."""
    whole, ends = trial.source(), list(itertools.accumulate(trial.parts, initial=0))
    example = observe.leaves_of(trial.inputs(0))
    errors: dict[int, TargetError] = {}

    def pieces(members: list[int]) -> list[_Piece]:
        positions = [position for member in members for position in range(ends[member], ends[member + 1])]
        is_whole = len(members) == len(trial.parts)
        program, taken = (whole, list(range(len(example)))) if is_whole else _cut(whole, positions)
        try:
            built = trial.build(trial.pipeline, program)
            trial.call(built, tuple(example[position] for position in taken))
        except TargetError as error:
            if len(members) == 1:
                errors[members[0]] = error
                return []
            named = {positions[position] for position in suspects.outputs(program, error)}
            groups = [[each] for each in members if named & {*range(ends[each], ends[each + 1])}]
            groups = groups or [members[: len(members) // 2]]
            groups.append([each for each in members if not any(each in group for group in groups)])
            found = [piece for group in groups if group for piece in pieces(group)]
            # Only together do these fail, so the pack does.
            if errors.keys().isdisjoint(members):
                raise
            return found
        return [_Piece(built, taken, positions)]

    found = pieces(list(range(len(trial.parts))))
    if not errors:
        return found[0].built
    trial.result["part_errors"] = [{"part": part, **trial.describe(error)} for part, error in errors.items()]

    def run(*args: Any, **kwargs: Any) -> list[Any]:
        leaves, results = observe.leaves_of((args, kwargs)), dict[int, Any]()
        for built, arguments, positions in found:
            results.update(zip(positions, built(*(leaves[position] for position in arguments)), strict=True))
        return list(map(results.get, range(ends[-1])))

    return run
