"""The simulated device and CUDA: whether they work, and moving tensors between devices."""

import functools
import os
import runpy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree

from ..check import tensors
from ..runtime import forks
from . import cuda_needs

SIM_LOADER = Path(__file__).parents[4] / "device" / "sim_device.py"
_MOST_KEPT_BYTES = 256 << 20


class Sim(NamedTuple):
    library: str | None = None
    problem: str | None = None


def _ask_builder(function: str) -> Sim:
    try:
        return Sim(runpy.run_path(str(SIM_LOADER.with_name("build_sim_device.py")))[function]())
    except Exception as error:
        return Sim(problem=f"cannot build the simulated device for PyTorch {torch.__version__}: {error}")


@functools.cache
def load_sim(given: str | None) -> Sim:
    """Loads the simulated device from the given library, or else from one that is built for this PyTorch."""
    sim = Sim(given) if given else _ask_builder("library")
    if sim.library:
        try:
            runpy.run_path(str(SIM_LOADER))["load_sim_device"](sim.library)
        except Exception as error:
            return Sim(problem=f"cannot load {sim.library}: {error.__cause__ or error}")
    return sim


def sim_so_far(given: str | None) -> Sim:
    """Neither builds nor loads the device: a process that does not need it stays as a user's would be."""
    if load_sim.cache_info().currsize:
        return load_sim(given)
    if given is None:
        return _ask_builder("require_tools")
    return Sim(problem=None if os.path.isfile(given) else f"{given} does not exist")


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


def free_megabytes() -> list[int]:
    """Returns a figure for each visible GPU. It initialises CUDA."""
    return [torch.cuda.mem_get_info(gpu)[0] >> 20 for gpu in range(torch.cuda.device_count())]


def load(device: str, sim_library: str | None) -> str | None:
    """Returns why that failed, if it did. Only the simulated device has to be loaded."""
    return load_sim(sim_library).problem if device == "sim" else None


def synchronize() -> None:
    """Makes a failed kernel raise now, in the stage that launched it."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def release_memory() -> None:
    """A worker lives long, and must not keep from the other jobs what one large program needed."""
    if torch.cuda.is_initialized() and torch.cuda.memory_reserved() > _MOST_KEPT_BYTES and not cuda_is_poisoned():
        torch.cuda.empty_cache()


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
        if tensors.is_wrapper(tensor) or not key[0] or not tensor.is_leaf:
            return tensor.to(device)
        if key not in moved:
            length = tensor.untyped_storage().nbytes() // tensor.element_size()
            moved[key] = tensors.plain(tensor).as_strided((length,), (1,), 0).to(device)
        result = moved[key].as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        # Autograd treats views in its own way, so only a view stays one.
        result = (result if tensor._is_view() else result.detach()).requires_grad_(tensor.requires_grad)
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
