"""Lists what `--device cuda` needs, whether each piece is there, and how to get it."""

import ctypes
import importlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from ..runtime.channel import Json


@dataclass(frozen=True)
class Need:
    name: str
    check: Callable[[], object]  # It raises if the piece is missing.
    remedy: str

    def problem(self) -> str:
        try:
            self.check()
        except Exception as error:
            return str(error).strip().partition("\n")[0] or type(error).__name__
        return ""


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise RuntimeError(problem)


def _launch_kernel() -> None:
    _require(torch.cuda.is_available(), "no GPU is visible")
    torch.ones(1, device="cuda").neg().cpu()


def _tvm_function(name: str, problem: str) -> None:
    _require(importlib.import_module("tvm").get_global_func(name, allow_missing=True), problem)


def _find_headers() -> None:
    """Looks where TVM does, which is never among pip's packages."""
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    root = os.environ.get("CUDA_PATH") or (nvcc and Path(nvcc).resolve().parents[1])
    _require(root, "CUDA_PATH is not set, and there is no nvcc to find the toolkit by")
    for header in ("cuda_runtime.h", "cuda/std/cstdint"):
        places = (f"{folder}/{header}" for folder in ("include", "targets/*/include", "targets/*/include/cccl"))
        _require(any(any(Path(str(root)).glob(place)) for place in places), f"{root} has no {header}")


BUILD = Need(
    "PyTorch",
    lambda: _require(torch.backends.cuda.is_built(), "this PyTorch was built without CUDA"),
    "`pip install torch` gives a build with CUDA; install exportfuzz beside it, or name it with --python",
)
_DRIVER = Need(
    "driver",
    lambda: ctypes.CDLL("libcuda.so.1"),
    "install NVIDIA's driver; a container also has to be given the GPUs, as by `docker run --gpus all`",
)
GPU = Need(
    "GPU",
    _launch_kernel,
    "`nvidia-smi` has to list one that CUDA_VISIBLE_DEVICES allows, and a CUDA version as new as PyTorch's",
)
_TVM = (
    Need(
        "TVM",
        lambda: _tvm_function("target.build.cuda", "this TVM was built without CUDA"),
        "`pip install apache-tvm`, or build it with USE_CUDA=ON",
    ),
    Need(
        "TVM's runtime",
        lambda: _tvm_function("device_api.cuda", "TVM has not loaded its CUDA runtime"),
        "it needs the driver, and the libcudart that TVM was built for; `ldd libtvm_runtime_cuda.so` in TVM's lib "
        "folder names it, and LD_LIBRARY_PATH has to lead to it unless PyTorch loads the same",
    ),
)
_NVRTC = (
    Need("cuda-bindings", lambda: importlib.import_module("cuda.bindings.nvrtc"), "`pip install cuda-bindings`"),
    Need(
        "NVRTC",
        lambda: importlib.import_module("cuda.bindings.nvrtc").nvrtcVersion(),
        "`pip install cuda-bindings nvidia-cuda-nvrtc`, or set TVM_CUDA_COMPILE_MODE=nvcc",
    ),
    Need("CUDA headers", _find_headers, "install the CUDA toolkit, and put its nvcc on the PATH or set CUDA_PATH"),
)
_NVCC = Need(
    "nvcc",
    lambda: _require(shutil.which("nvcc"), "TVM_CUDA_COMPILE_MODE asks for nvcc, which is not on the PATH"),
    "install the CUDA toolkit, and put its bin folder on the PATH",
)


def of_tvm() -> tuple[Need, ...]:
    """None of these initialises CUDA."""
    return (*_TVM, *((_NVCC,) if os.environ.get("TVM_CUDA_COMPILE_MODE", "").lower() == "nvcc" else _NVRTC))


def report() -> list[Json]:
    return [
        {"name": need.name, "for": user, "reason": need.problem(), "remedy": need.remedy}
        for user, needs in (("all", (BUILD, _DRIVER, GPU)), ("relax", of_tvm()))
        for need in needs
    ]
