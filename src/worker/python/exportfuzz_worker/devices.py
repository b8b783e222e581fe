"""The simulated device and CUDA: whether they work, and moving tensors between devices."""

import functools
import os
import runpy
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from . import cuda_needs, forks, tensors

SIM_LOADER = Path(__file__).parents[3] / "device" / "sim_device.py"


@functools.cache
def load_sim(library: str | None) -> str | None:
    """Loads the simulated device. Returns why that failed, if it did."""
    if library is None:
        return "no --sim-library was given"
    try:
        runpy.run_path(str(SIM_LOADER))["load_sim_device"](library)
    except Exception as error:
        return f"cannot load {library}: {error}"
    return None


def sim_problem(library: str | None) -> str | None:
    """Does not load the device: a process that does not need it stays as a user's would be."""
    if library is None or load_sim.cache_info().currsize:
        return load_sim(library)
    return None if os.path.isfile(library) else f"{library} does not exist"


def cuda_problem(device: str) -> str | None:
    """Tries a kernel in a fork, since that is where programs run."""
    if problem := cuda_needs.BUILD.problem():
        return problem
    if device != "cuda":
        return "only --device cuda is shown the GPUs"
    if torch.cuda.is_initialized():
        return "an import has initialised CUDA, so no fork can use it; a pipeline may use the GPU only in `build`"
    answer: str | None = forks.ask(cuda_needs.GPU.problem)
    return "a process dies on its first kernel" if answer is None else answer or None


def load(device: str, sim_library: str | None) -> str | None:
    """Returns why that failed, if it did. Only the simulated device has to be loaded."""
    return load_sim(sim_library) if device == "sim" else None


def synchronize() -> None:
    """Makes a failed kernel raise now, in the stage that launched it."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def cuda_is_poisoned() -> bool:
    try:
        synchronize()
    except RuntimeError:
        return True
    return False


def move(tree: Any, device: str) -> Any:
    """Moves tensors with their strides, offsets and shared storage, which `.to()` would lose."""
    moved: dict[tuple[int, torch.dtype], torch.Tensor] = {}

    def move_one(tensor: torch.Tensor) -> torch.Tensor:
        key = (tensors.storage_key(tensor), tensor.dtype)
        if tensors.is_wrapper(tensor) or not key[0] or tensor.requires_grad:
            return tensor.to(device)
        if key not in moved:
            length = tensor.untyped_storage().nbytes() // tensor.element_size()
            moved[key] = tensors.plain(tensor).as_strided((length,), (1,), 0).to(device)
        result = moved[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        return result if type(tensor) is torch.Tensor else result.as_subclass(type(tensor))

    return pytree.tree_map_only(torch.Tensor, move_one, tree)


class AllOnCpu(torch.overrides.TorchFunctionMode):
    """Puts every tensor on the CPU, so that a transfer returns its argument where it would have copied."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, cpu = getattr(func, "__name__", ""), torch.device("cpu")
        if name == "cuda":
            return args[0].cpu()
        args = [cpu if isinstance(x, torch.device) or (name == "to" and isinstance(x, str)) else x for x in args]
        return func(*args, **{key: cpu if key == "device" else x for key, x in (kwargs or {}).items()})
