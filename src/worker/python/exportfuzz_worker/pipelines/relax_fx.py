"""The module traced by `torch.fx.symbolic_trace`, imported by `from_fx`, and run on TVM's virtual machine."""

import dataclasses
import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import GraphModule
from torch.utils import _pytree as pytree

from ..check.trial import Skip, Trial
from ..relax import divergence, route
from ..runtime.channel import Json
from ..subject.arguments import Args
from .common import refusals
from .common.pipeline import Refusal, Script, stage

AFTER = None
SOURCES = route.SOURCES


def symbolic_trace(module: torch.nn.Module) -> GraphModule:
    return torch.fx.symbolic_trace(module)


@stage("fx-trace")
def trace(module: torch.nn.Module) -> GraphModule:
    traced = symbolic_trace(module)
    # Relax has no lists or dictionaries.
    (output,) = traced.graph.find_nodes(op="output")
    if not isinstance(output.args[0], torch.fx.Node):
        output.args = (tuple(pytree.tree_leaves(output.args[0])),)
        traced.recompile()
    return traced


@stage("tvm-import")
def to_relax(traced: GraphModule, args: Args) -> Any:
    from tvm.relax.frontend.torch import from_fx

    return from_fx(traced, [(list(tensor.shape), str(tensor.dtype).removeprefix("torch.")) for tensor in args])


def build(module: torch.nn.Module, device: str) -> Callable[..., Any]:
    traced, machines = trace(module), {}

    def run(*args: torch.Tensor) -> Any:
        # from_fx is given fixed shapes.
        key = tuple((tensor.shape, tensor.dtype) for tensor in args)
        if key not in machines:
            machines[key] = route.start_machine(to_relax(traced, args), device)
        return route.run_machine(machines[key], args, device)

    return run


def _run_premise(trial: Trial) -> None:
    """Tracing is cheap, and runs ops on buffers for real, so each call gets a trace of its own."""
    if not all(isinstance(arg, torch.Tensor) for call in trial.calls for arg in trial.inputs(call)):
        raise Skip("from_fx takes only tensors, passed by position")
    modules = [trace(trial.subject.module()) for _ in trial.calls]
    held = (operator.attrgetter(node.target)(modules[0]) for node in modules[0].graph.find_nodes(op="get_attr"))
    if any(isinstance(each, torch.fx.Proxy) for each in held):
        raise Skip("symbolic_trace leaves a proxy in state that forward assigns to")
    trial.result["premise"] = [
        trial.observe(trial.call(module, trial.inputs(call), "fx-trace", call), (), None, flat=True)
        for call, module in zip(trial.calls, modules, strict=True)
    ]


def _probe(trial: Trial, call: int) -> list[Json]:
    from tvm.relax.frontend.torch.fx_translator import TorchFXImporter

    case = divergence.Case(
        fresh=lambda: (trace(trial.subject.module()), trial.inputs(call)),
        convert=functools.partial(inspect.unwrap(to_relax), args=trial.inputs(call)),
        args=trial.inputs(call),
        importer=TorchFXImporter,
    )
    return divergence.probe(trial, case)


def _spell_call(args: str, result: Any, position: int) -> str:
    is_bare = isinstance(result, torch.Tensor)
    return f'torch.from_dlpack(machine["main"](*{args}))' if is_bare else route.spell_call(args, result, position)


# symbolic_trace is only the way into this importer, and is not under test.
_REFUSALS = (Refusal("fx-trace", "", ""), *refusals.IMPORTERS)
TRAITS = dataclasses.replace(
    route.TRAITS,
    position=130,
    seconds=0.11,
    refusals=_REFUSALS,
    takes_shared_mutation=True,
    before=_run_premise,
    probe=_probe,
    script=Script((symbolic_trace, to_relax, route.start_machine), _spell_call),
    share=1.2,
    component="TVM's `from_fx`",
    shipped=False,
)
