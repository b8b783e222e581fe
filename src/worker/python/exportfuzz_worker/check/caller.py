"""A caller that writes to its results, which shows a result that is really the built module's own memory."""

import contextlib
import weakref
from collections.abc import Callable

import torch

from . import observe, tensors


def watch(result: object) -> Callable[[], list[int]]:
    """Once the result is dropped, tells which of its leaves nothing else held. Only those are the caller's own."""
    storages = {
        position: weakref.ref(found[0].untyped_storage())
        for position, leaf in enumerate(observe.leaves_of(result))
        if isinstance(leaf, torch.Tensor) and tensors.storage_key(leaf) and (found := tensors.parts(leaf))
    }
    return lambda: [position for position, storage in storages.items() if storage() is None]


def write_to(result: object, positions: list[int]) -> None:
    for position, leaf in enumerate(observe.leaves_of(result) if positions else ()):
        for part in tensors.parts(leaf) if position in positions and isinstance(leaf, torch.Tensor) else ():
            # Some dtypes have no kernel for this.
            with contextlib.suppress(RuntimeError), torch.inference_mode():
                part.data.fill_(0 if part.any() else 1)
