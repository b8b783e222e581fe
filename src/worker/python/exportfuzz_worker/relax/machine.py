"""Compiles a Relax module and runs it on PyTorch's tensors."""

import contextlib
from collections.abc import Iterable
from typing import Any

import torch

from .. import observe, tensors
from ..options import Options
from ..subject import Args
from ..trial import Skip, Trial
from . import kernels

PACKAGES = {"tvm.relax.frontend.torch": "apache-tvm"}


def prepare(options: Options) -> str | None:
    import tvm

    for target in ["llvm", "cuda"] if options.device == "cuda" else ["llvm"]:
        if tvm.get_global_func(f"target.build.{target}", allow_missing=True) is None:
            return f"this TVM was built without {target.upper()}"
    if options.device == "cuda" and tvm.get_global_func("device_api.cuda", allow_missing=True) is None:
        return "this TVM was built without the CUDA runtime"
    return None


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def compile_for_gpu(module: Any, gpu: Any) -> Any:
    """`gpu` is a TVM target. With its architecture spelled out, the CUDA source is generated without a GPU."""
    import tvm

    target = tvm.target.Target(gpu, host="llvm")
    return tvm.compile(module, target, relax_pipeline=tvm.relax.get_default_pipeline(target))


class Machine:
    def __init__(self, trial: Trial, module: Any) -> None:
        import tvm

        self._trial = trial
        self._on_gpu = trial.options.device == "cuda"
        self._device = tvm.cuda(0) if self._on_gpu else tvm.cpu(0)
        with trial.stage("tvm-compile"):
            if trial.options.searching and not trial.explain and not self._on_gpu:
                # An error is reported as the usual way raises it.
                with contextlib.suppress(Exception):
                    self._vm = kernels.start_machine(module)
                    return
            if self._on_gpu:
                executable = compile_for_gpu(module, tvm.target.Target.from_device(self._device))
            else:
                executable = tvm.compile(module, "llvm")
            # LLVM generates the machine code only here.
            self._vm = tvm.relax.VirtualMachine(executable, self._device)

    def _to_tvm(self, tensor: torch.Tensor) -> Any:
        """Through DLPack, which unlike NumPy knows bfloat16, into memory aligned as TVM expects."""
        import tvm

        if tensors.is_wrapper(tensors.plain(tensor)):
            raise Skip(f"a {type(tensor).__name__} has no one tensor of data to give TVM")
        array = tvm.runtime.empty(tuple(tensor.shape), dtype_name(tensor))
        if tensor.numel():
            torch.from_dlpack(array).copy_(tensors.host_copy(tensor))
        return array.copyto(self._device) if self._on_gpu else array

    def _from_tvm(self, value: Any) -> list[Any]:
        import tvm

        if isinstance(value, tvm.runtime.Tensor):
            if 0 in tuple(value.shape):
                return [torch.empty(tuple(value.shape), dtype=getattr(torch, str(value.dtype)))]
            return [torch.from_dlpack(value.copyto(tvm.cpu()))]
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [leaf for item in value for leaf in self._from_tvm(item)]
        return [value]

    def run(self, args: Args) -> list[Any]:
        """Returns the leaves of the result."""
        arrays = [self._to_tvm(tensor) for tensor in tensors.among(observe.leaves_of(args))]
        with self._trial.stage("tvm-run"):
            result = self._vm["main"](*arrays)
            if self._on_gpu:
                self._device.sync()
            # A malformed result fails only when it is read.
            return self._from_tvm(result)
