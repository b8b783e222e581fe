"""Imports edited copies of an exported program's graph, to find the node that TVM fails on."""

import copy
import dataclasses
import functools
import inspect
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import (
    ExportGraphSignature,
    InputKind,
    InputSpec,
    OutputKind,
    OutputSpec,
    TensorArgument,
)
from torch.fx import GraphModule

from ..check import observe, tensors
from ..check.errors import TargetError
from ..check.trial import Trial
from ..pipelines.common.pipeline import Script
from ..runtime.channel import Json
from ..subject.arguments import Args
from . import constants, culprit, divergence, route


def _import_with_graph(program: ExportedProgram, graph: GraphModule, inputs: list[InputSpec]) -> Any:
    (output,) = graph.graph.find_nodes(op="output")
    specs = [OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(n.name), None) for n in output.all_input_nodes]
    edited = copy.copy(program)
    edited._graph_module = graph
    edited._graph_signature = ExportGraphSignature(inputs, specs)
    return inspect.unwrap(route.to_relax)(constants.without(route.on_host(edited)), "cpu")


def _import_stateless(program: ExportedProgram, graph: GraphModule) -> Any:
    bare = copy.copy(program)
    bare._state_dict, bare._constants = {}, {}
    names = [node.name for node in graph.graph.find_nodes(op="placeholder")]
    return _import_with_graph(bare, graph, [InputSpec(InputKind.USER_INPUT, TensorArgument(n), None) for n in names])


def _locate(trial: Trial, error: TargetError) -> None:
    # A generated program is reduced instead.
    if trial.subject.by_user and error.description["stage"] == "tvm-compile":
        program = trial.source()
        culprit.name(trial, error, program.graph, functools.partial(_import_stateless, program))


def _probe(trial: Trial, call: int) -> list[Json]:
    from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter

    def fresh() -> tuple[GraphModule, Args]:
        trial.rewind()
        program = trial.source()
        state = {**program.state_dict, **program.constants}
        given = iter(observe.leaves_of(trial.inputs(call)))
        specs = program.graph_signature.input_specs
        lifted = [next(given) if spec.kind == InputKind.USER_INPUT else state[str(spec.target)] for spec in specs]
        return program.graph_module, tuple(tensors.plain(x) if isinstance(x, torch.Tensor) else x for x in lifted)

    def convert(graph: GraphModule) -> Any:
        return _import_with_graph(trial.source(), graph, trial.source().graph_signature.input_specs)

    return divergence.probe(trial, divergence.Case(fresh, convert, trial.inputs(call), ExportedProgramImporter))


def script(*middle: Any, **keywords: Any) -> Script:
    return Script((route.to_relax, *middle, route.start_machine), route.spell_call, keywords)


TRAITS = dataclasses.replace(route.TRAITS, isolates=True, probe=_probe, locate=_locate, script=script())
