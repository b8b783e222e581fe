"""run_lowered.py DEVICE PROGRAMS RUNTIME BUNDLE: runs what tools/kit/lower.py compiled, with TVM's runtime alone.

RUNTIME holds TVM's libraries, and BUNDLE the worker and the oracle. It prints a line of JSON for each program.
"""

import ctypes
import functools
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import torch

DEVICE, PROGRAMS, RUNTIME, BUNDLE = sys.argv[1], *map(Path, sys.argv[2:])
sys.path[:0] = map(str, (RUNTIME, BUNDLE, BUNDLE / "worker/python"))

import gpu_check  # noqa: E402
from exportfuzz_worker.check import observe  # noqa: E402
from exportfuzz_worker.runtime import forks  # noqa: E402

# These are DLPack's numbers, and TVM's for its pooled allocator.
_DEVICE_TYPES = {"cpu": 1, "cuda": 2}
_POOLED = 2


def _compiled(source: str) -> bytearray:
    return bytearray((PROGRAMS / f"{hashlib.sha256(source.encode()).hexdigest()}.cubin").read_bytes())


def _leaves(value: Any) -> list[torch.Tensor]:
    if not hasattr(value, "__dlpack__"):
        return [leaf for item in value for leaf in _leaves(item)]
    if 0 in value.shape:
        return [torch.empty(tuple(value.shape), dtype=getattr(torch, str(value.dtype)))]
    return [torch.from_dlpack(value)]


def _load_runtime() -> Any:
    """Importing tvm_ffi asks PyTorch for a GPU, which initialises the driver, so only a fork may do it."""
    import tvm_ffi

    ctypes.CDLL(str(RUNTIME / "libtvm_runtime.so"), ctypes.RTLD_GLOBAL)
    if DEVICE == "cuda":
        # It links libcudart, which PyTorch has loaded.
        ctypes.CDLL(str(RUNTIME / "libtvm_runtime_cuda.so"))
        tvm_ffi.register_global_func("tvm_callback_cuda_compile", _compiled)
    return tvm_ffi


def _outcome(file: Path) -> str:
    program, calls = torch.load(file), []
    try:
        tvm_ffi = _load_runtime()
        machine = tvm_ffi.load_module(str(file.with_suffix(f".{DEVICE}.so")))["vm_load_executable"]()
        # Shapes are computed on the CPU, which has to come last.
        devices = dict.fromkeys((DEVICE, "cpu"))
        machine["vm_initialization"](*(n for each in devices for n in (_DEVICE_TYPES[each], 0, _POOLED)))
        for inputs in program["inputs"]:
            arrays = (tvm_ffi.from_dlpack(each.contiguous().to(DEVICE, copy=True)) for each in inputs)
            results = [each.cpu() for each in _leaves(machine["main"](*arrays))]
            # Some versions of TVM return mutated tensors first.
            calls.append(observe.flat_call(results[len(results) - program["outputs"] :]))
    except Exception as error:
        return f"error {type(error).__name__}: {' '.join(str(error).split()):.300}"
    return " ".join(gpu_check.judge(json.loads(program["eager"]), {"calls": calls}, "outputs") or ["ok"])


def main() -> None:
    for file in sorted(PROGRAMS.glob("*.pt")):
        # A kernel that fails leaves CUDA unusable in its process.
        outcome = forks.ask(functools.partial(_outcome, file)) or "crash"
        print(json.dumps([file.stem, outcome]), flush=True)


if __name__ == "__main__":
    main()
