"""Takes an exported program through `from_exported_program`."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ExportGraphSignature, InputKind, OutputKind, OutputSpec, TensorArgument
from torch.fx import GraphModule

from .. import observe, tensors
from ..subject import Args
from ..trial import CALLS, Trial
from . import departure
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


def _import_with_graph(program: ExportedProgram, graph: GraphModule) -> Any:
    (output,) = graph.graph.find_nodes(op="output")
    specs = [OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(n.name), None) for n in output.all_input_nodes]
    hosted = _on_host(program)
    hosted._graph_module = graph
    hosted._graph_signature = ExportGraphSignature(program.graph_signature.input_specs, specs)
    return to_relax(hosted)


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
        convert=lambda graph: _import_with_graph(get_program(), graph),
        args=trial.subject.inputs(call),
        importer=ExportedProgramImporter,
    )


def run(trial: Trial, get_program: Callable[[], ExportedProgram]) -> None:
    with departure.explaining(trial, functools.partial(_case, get_program)):
        program = get_program()
        hosted = _on_host(program)
        with trial.stage("tvm-import"):
            trial.reached = module = to_relax(hosted)
        machine = Machine(trial, module)
        calls = []
        for call in CALLS:
            if call:
                trial.check_guards(program)
            calls.append(observe.flat_call(user_outputs(program, machine.run(trial.subject.inputs(call)))))
        trial.result["calls"] = calls
