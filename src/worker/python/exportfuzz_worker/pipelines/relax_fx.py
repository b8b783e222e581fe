"""The module traced by `torch.fx.symbolic_trace`, imported by `from_fx`, and run on TVM's virtual machine."""

import functools
from typing import Any

import torch
from torch.fx import GraphModule
from torch.utils import _pytree as pytree

from .. import observe, tensors
from ..relax import departure, machine, snippets
from ..subject import Args
from ..trial import CALLS, Skip, Trial
from . import Pipeline


def _trace(trial: Trial) -> GraphModule:
    """Tracing is cheap, and runs ops on buffers for real, so each use gets a trace of its own."""
    module = trial.subject.module()
    with trial.stage("fx-trace"):
        traced = torch.fx.symbolic_trace(module)
    # Relax has no lists or dictionaries.
    (output,) = traced.graph.find_nodes(op="output")
    if not isinstance(output.args[0], torch.fx.Node):
        output.args = (tuple(observe.leaves_of(output.args[0])),)
        traced.recompile()
    return traced


def _inputs(trial: Trial, call: int) -> Args:
    """Without their subclasses, of which neither the trace nor TVM knows."""
    args: Args = pytree.tree_map_only(torch.Tensor, tensors.plain, trial.subject.inputs(call))
    return args


def _input_info(args: Args) -> list[tuple[list[int], str]]:
    return [(list(tensor.shape), machine.dtype_name(tensor)) for tensor in args]


def _import(traced: GraphModule, args: Args) -> Any:
    from tvm.relax.frontend.torch import from_fx

    return from_fx(traced, _input_info(args))


def _case(trial: Trial, call: int) -> departure.Case:
    from tvm.relax.frontend.torch.fx_translator import TorchFXImporter

    args = _inputs(trial, call)
    return departure.Case(
        fresh=lambda: (_trace(trial), _inputs(trial, call)),
        convert=functools.partial(_import, args=args),
        args=args,
        importer=TorchFXImporter,
    )


def run(trial: Trial) -> None:
    inputs = [_inputs(trial, call) for call in CALLS]
    if not all(isinstance(arg, torch.Tensor) for args in inputs for arg in args):
        raise Skip("from_fx takes only tensors, passed by position")
    with departure.explaining(trial, _case):
        trial.result["premise"] = [
            trial.observe_flat(trial.call(_trace(trial), _inputs(trial, call), "fx-trace")) for call in CALLS
        ]
        calls, compiled_for = [], None
        for args in inputs:
            # from_fx is given fixed shapes.
            if _input_info(args) != compiled_for:
                compiled_for = _input_info(args)
                trial.reached = traced = _trace(trial)
                with trial.stage("tvm-import"):
                    trial.reached = module = _import(traced, args)
                compiled = machine.Machine(trial, module)
            calls.append(trial.observe_flat(compiled.run(args)))
        trial.result["calls"] = calls


PIPELINE = Pipeline(run, snippets.FROM_FX, packages=machine.PACKAGES, prepare=machine.prepare, flat=True)
