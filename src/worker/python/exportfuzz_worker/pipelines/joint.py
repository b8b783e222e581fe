"""The exported module's forward and backward pass, exported as one graph, split again, and run under autograd."""

import contextlib
from typing import Any

import torch
from torch.export import ExportedProgram

from ..check.trial import Skip, Trial
from ..runtime.options import Options
from ..subject.arguments import Args
from .common.pipeline import Refusal, Traits

PARENT = ["functional", "aot-eager"]
PROMISE = "state"
KEEPS = ["gradients"]


def build(program: ExportedProgram, args: Args, kwargs: dict[str, Any]) -> torch.nn.Module:
    from torch._functorch.aot_autograd import aot_compile_joint_with_descriptors, aot_export_joint_with_descriptors

    module: torch.nn.Module = program.module(check_guards=False)
    # It takes only parameters and buffers as state.
    for name in program.graph_signature.lifted_tensor_constants:
        path, _, attribute = name.rpartition(".")
        owner = module.get_submodule(path)
        if attribute in vars(owner):
            owner.register_buffer(attribute, vars(owner).pop(attribute), persistent=False)
    with contextlib.ExitStack() as stack:
        joint = aot_export_joint_with_descriptors(stack, module, args, kwargs)
        compiled = aot_compile_joint_with_descriptors(joint)
    state = [*map(module.get_parameter, joint.params_spec), *map(module.get_buffer, joint.buffers_spec)]
    module.forward = lambda *given, **keywords: compiled(*state, *given, **keywords)
    return module


def _prepare(options: Options) -> str | None:
    from torch._functorch import aot_autograd

    return None if hasattr(aot_autograd, "aot_compile_joint_with_descriptors") else "it needs PyTorch 2.9 or later"


def _skip_dynamic(trial: Trial) -> None:
    if trial.subject.dynamic is not None:
        raise Skip("the joint graph is exported for the example's sizes")


_FROM_DATA = Refusal("functionalize", "torch/", r"(DynamicOutputShape|DataDependentOutput)Exception: ")
TRAITS = Traits(
    145,
    "the joint graph",
    "functionalize",
    0.15,
    "request",
    refusals=(_FROM_DATA,),
    retraces=True,
    prepare=_prepare,
    before=_skip_dynamic,
    component="the joint graph",
    shipped=False,
)
