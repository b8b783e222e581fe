"""The steps from a graph to its results on TVM's virtual machine."""

import copy
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from ..check import observe, tensors
from ..devices import cuda_needs
from ..pipelines.common import refusals
from ..pipelines.common.pipeline import Traits, stage
from ..runtime.channel import Json
from ..runtime.options import Options
from . import kernels, types, wrong_pass

SOURCES = ["tvm.relax", "tvm.topi"]
_OLDEST = (0, 25)


def on_host(program: ExportedProgram) -> ExportedProgram:
    """TVM binds state as constants, and folds constants on the CPU."""

    def to_host(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        moved = value.detach().cpu()
        return torch.nn.Parameter(moved, value.requires_grad) if isinstance(value, torch.nn.Parameter) else moved

    hosted = copy.copy(program)
    hosted._state_dict = {name: to_host(value) for name, value in program.state_dict.items()}
    hosted._constants = {name: to_host(value) for name, value in program.constants.items()}
    return hosted


def _screen_import(reply: Json, *args: Any, **options: Any) -> Any:
    return types.checking(reply, lambda: inspect.unwrap(to_relax)(*args, **options))


@stage("tvm-import", shortcut=_screen_import)
def to_relax(program: ExportedProgram, device: str, **keywords: Any) -> Any:
    from tvm.relax.frontend.torch import from_exported_program

    if device != "cpu":
        program = on_host(program)
    return from_exported_program(program, run_ep_decomposition=False, **keywords)


def compile_for_gpu(module: Any, gpu: Any) -> Any:
    """`gpu` is a TVM target. With its architecture spelled out, the CUDA source is generated without a GPU."""
    import tvm

    target = tvm.target.Target(gpu, host="llvm")
    return tvm.compile(module, target, relax_pipeline=tvm.relax.get_default_pipeline(target))


@stage(
    "tvm-compile",
    shortcut=lambda reply, module, device: kernels.start_machine(module, reply.pop("misshapen", False)),
)
def start_machine(module: Any, device: str) -> Any:
    """LLVM generates the machine code only when the machine starts."""
    import tvm

    if device == "cuda":
        return tvm.relax.VirtualMachine(compile_for_gpu(module, tvm.target.Target.from_device(tvm.cuda())), tvm.cuda())
    return tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())


def from_tvm(value: Any) -> list[Any]:
    """A result on the CPU keeps TVM's memory, as it does for a user."""
    import tvm

    if not isinstance(value, tvm.runtime.Tensor):
        is_tuple = hasattr(value, "__len__") and not isinstance(value, str)
        return [leaf for item in value for leaf in from_tvm(item)] if is_tuple else [value]
    if 0 in tuple(value.shape):
        return [torch.empty(tuple(value.shape), dtype=getattr(torch, str(value.dtype)))]
    return [torch.from_dlpack(value if value.device == tvm.cpu() else value.copyto(tvm.cpu()))]


@stage("tvm-run")
def run_machine(machine: Any, args: Sequence[torch.Tensor], device: str, params: Sequence[Any] = ()) -> list[Any]:
    """Arguments go through DLPack, which unlike NumPy knows bfloat16, into memory aligned as TVM expects."""
    import tvm

    arrays = [tvm.runtime.empty(tuple(tensor.shape), tensors.dtype_name(tensor)) for tensor in args]
    for array, tensor in zip(arrays, args, strict=True):
        if tensor.numel():
            torch.from_dlpack(array).copy_(tensor.cpu())
    arrays += params
    if device == "cuda":
        arrays = [array.copyto(tvm.cuda()) for array in arrays]
    return from_tvm(machine["main"](*arrays))


def runner(program: ExportedProgram, module: Any, device: str, params: Sequence[Any] = ()) -> Callable[..., Any]:
    machine, signature = start_machine(module, device), program.graph_signature

    def run(*args: Any, **kwargs: Any) -> list[Any]:
        results = run_machine(machine, tensors.among(pytree.tree_leaves((args, kwargs))), device, params)
        # Some versions of TVM return mutated tensors first, as the graph does.
        is_whole = len(results) == len(signature.output_specs)
        return results[len(results) - len(signature.user_outputs) :] if is_whole else results

    return run


def spell_call(args: str, result: Any, position: int) -> str:
    """Some versions of TVM return mutated tensors first, so results are counted from the end."""
    return f'torch.from_dlpack(machine["main"](*{args})[{position - len(observe.leaves_of(result))}])'


def _prepare(options: Options) -> str | None:
    import tvm

    if tuple(map(int, re.findall(r"\d+", tvm.__version__)[:2])) < _OLDEST:
        oldest = ".".join(map(str, _OLDEST))
        return f"TVM {tvm.__version__} is too old: exportfuzz needs {oldest} or later (pip install -U apache-tvm)"
    if tvm.get_global_func("target.build.llvm", allow_missing=True) is None:
        return "this TVM was built without LLVM"
    for need in cuda_needs.of_tvm() if options.device == "cuda" else ():
        if problem := need.problem():
            return f"{problem}; `exportfuzz doctor --device cuda` says how to get {need.name}"
    return None


TRAITS = Traits(
    0,
    "TVM",
    "tvm-import",
    0,
    substages={
        "tvm-import": "TVM's importer",
        "tvm-compile": "TVM's compiler",
        "tvm-run": "TVM, between import and run",
    },
    refusals=refusals.IMPORTERS,
    packages={"tvm.relax.frontend.torch": "apache-tvm"},
    plain=True,
    prepare=_prepare,
    blame_step=wrong_pass.blame,
)
