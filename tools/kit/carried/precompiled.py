"""A back end that runs what tools/kit/lower.py has compiled, with TVM's runtime alone.

The module under test is NAME.py, beside NAME.cpu.so and NAME.cuda.so. It stays on the CPU, and only TVM uses the GPU.
"""

import ctypes
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

_RUNTIME = Path(__file__).with_name("runtime")
# These are DLPack's numbers, and TVM's for its pooled allocator.
_DEVICE_TYPES = {"cpu": 1, "cuda": 2}
_POOLED = 2


def _leaves(value: Any) -> list[torch.Tensor]:
    if not hasattr(value, "__dlpack__"):
        return [leaf for item in value for leaf in _leaves(item)]
    if 0 in value.shape:
        return [torch.empty(tuple(value.shape), dtype=getattr(torch, str(value.dtype)))]
    return [torch.from_dlpack(value).cpu()]


def _load_runtime(device: str, folder: Path) -> Any:
    """Importing tvm_ffi asks PyTorch for a GPU, which initialises the driver, so only a fork may do it."""
    sys.path.insert(0, str(_RUNTIME))
    import tvm_ffi

    def compiled(source: str) -> bytearray:
        return bytearray((folder / f"{hashlib.sha256(source.encode()).hexdigest()}.cubin").read_bytes())

    ctypes.CDLL(str(_RUNTIME / "libtvm_runtime.so"), ctypes.RTLD_GLOBAL)
    if device == "cuda":
        # It links libcudart, which PyTorch has loaded.
        ctypes.CDLL(str(_RUNTIME / "libtvm_runtime_cuda.so"))
        tvm_ffi.register_global_func("tvm_callback_cuda_compile", compiled, override=True)
    return tvm_ffi


def build(program: ExportedProgram) -> Callable[..., Any]:
    # A module's file runs as if it were the script.
    file, device = Path(sys.argv[0]), "cuda" if torch.cuda.is_available() else "cpu"
    tvm_ffi = _load_runtime(device, file.parent)
    machine = tvm_ffi.load_module(str(file.with_suffix(f".{device}.so")))["vm_load_executable"]()
    # Shapes are computed on the CPU, which has to come last.
    devices = dict.fromkeys((device, "cpu"))
    machine["vm_initialization"](*(number for each in devices for number in (_DEVICE_TYPES[each], 0, _POOLED)))

    def run(*args: Any, **kwargs: Any) -> list[torch.Tensor]:
        given = (each.detach() for each in pytree.tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor))
        results = _leaves(machine["main"](*(tvm_ffi.from_dlpack(x.contiguous().to(device, copy=True)) for x in given)))
        # Some versions of TVM return mutated tensors first.
        return results[len(results) - len(program.graph_signature.user_outputs) :]

    return run
