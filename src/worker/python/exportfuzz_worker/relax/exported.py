"""Takes an exported program through `from_exported_program`."""

import copy
import functools
from collections.abc import Callable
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

from .. import observe, tensors
from ..errors import TargetError
from ..subject import Args
from ..trial import CALLS, Trial
from . import constants, culprit, departure
from .machine import Machine


def _on_host(program: ExportedProgram) -> ExportedProgram:
    """TVM binds state as constants, and folds constants on the CPU."""

    def to_host(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.is_cpu:
            return value
        moved = value.detach().cpu()
        return torch.nn.Parameter(moved, value.requires_grad) if isinstance(value, torch.nn.Parameter) else moved

    hosted = copy.copy(program)
    hosted._state_dict = {name: to_host(value) for name, value in program.state_dict.items()}
    hosted._constants = {name: to_host(value) for name, value in program.constants.items()}
    return hosted


def to_relax(hosted: ExportedProgram) -> Any:
    from tvm.relax.frontend.torch import from_exported_program

    return from_exported_program(hosted, run_ep_decomposition=False)


def user_outputs(program: ExportedProgram, outputs: list[Any]) -> list[Any]:
    """Some versions of TVM return mutated tensors as well, as the graph does."""
    specs = program.graph_signature.output_specs
    if len(outputs) != len(specs):
        return outputs
    return [output for output, spec in zip(outputs, specs, strict=True) if spec.kind == OutputKind.USER_OUTPUT]


def _import_with_graph(program: ExportedProgram, graph: GraphModule, inputs: list[InputSpec]) -> Any:
    (output,) = graph.graph.find_nodes(op="output")
    specs = [OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(n.name), None) for n in output.all_input_nodes]
    hosted = _on_host(program)
    hosted._graph_module = graph
    hosted._graph_signature = ExportGraphSignature(inputs, specs)
    return to_relax(constants.without(hosted))


def _import_probed(program: ExportedProgram, graph: GraphModule) -> Any:
    return _import_with_graph(program, graph, program.graph_signature.input_specs)


def _import_stateless(program: ExportedProgram, graph: GraphModule) -> Any:
    bare = copy.copy(program)
    bare._state_dict, bare._constants = {}, {}
    names = [node.name for node in graph.graph.find_nodes(op="placeholder")]
    return _import_with_graph(bare, graph, [InputSpec(InputKind.USER_INPUT, TensorArgument(n), None) for n in names])


def _compile(trial: Trial, program: ExportedProgram, module: Any) -> Machine:
    try:
        return Machine(trial, module)
    except TargetError as error:
        # A generated program is reduced instead.
        if trial.subject.by_user:
            culprit.name(trial, error, program.graph, functools.partial(_import_stateless, program))
        raise


def _case(get_program: Callable[[], ExportedProgram], trial: Trial, call: int) -> departure.Case:
    from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter

    def fresh() -> tuple[GraphModule, Args]:
        trial.rewind()
        program = get_program()
        state = {**program.state_dict, **program.constants}
        given = iter(observe.leaves_of(trial.subject.inputs(call)))
        specs = program.graph_signature.input_specs
        lifted = [next(given) if spec.kind == InputKind.USER_INPUT else state[str(spec.target)] for spec in specs]
        return program.graph_module, tuple(tensors.plain(x) if isinstance(x, torch.Tensor) else x for x in lifted)

    return departure.Case(
        fresh=fresh,
        convert=lambda graph: _import_probed(get_program(), graph),
        args=trial.subject.inputs(call),
        importer=ExportedProgramImporter,
    )


def run(trial: Trial, get_program: Callable[[], ExportedProgram]) -> None:
    with departure.explaining(trial, functools.partial(_case, get_program)):
        program = get_program()
        hosted = constants.without(_on_host(program))
        with trial.stage("tvm-import"):
            trial.reached = module = to_relax(hosted)
        machine = _compile(trial, program, module)
        calls = []
        for call in CALLS:
            if call:
                trial.check_guards(program)
            outputs = user_outputs(hosted, machine.run(trial.subject.inputs(call)))
            calls.append(trial.observe_flat(constants.restored(program, outputs)))
        trial.result["calls"] = calls
