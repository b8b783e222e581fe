"""Decides which GPUs the worker sees. CUDA reads that when it is initialised, and a fork after that cannot use it."""

import os

from ..runtime import forks
from ..runtime.options import Options

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def share_of(job: int, visible: str | None, count: int) -> str:
    """`visible` is the user's list, of which CUDA takes the first `count`."""
    return str(job % count) if visible is None else visible.split(",")[job % count].strip()


def _count() -> int:
    import torch

    return torch.cuda.device_count()


def choose(options: Options) -> None:
    """Call it before PyTorch is imported."""
    # The default check for a GPU initialises the driver.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    if options.device != "cuda":
        # Dynamo and AOTAutograd initialise CUDA whenever they see a GPU, to save its random state.
        os.environ[_VISIBLE] = ""
    elif options.job is not None and (count := forks.ask(_count)):
        os.environ[_VISIBLE] = share_of(options.job, os.environ.get(_VISIBLE), count)
