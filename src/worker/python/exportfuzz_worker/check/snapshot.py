"""Remembers the contents of tensors, to notice writes and to undo them."""

import collections
from collections.abc import Iterable

import torch

from . import tensors


def _bytes_of(part: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=part.device).set_(part.untyped_storage())


class Snapshot:
    def __init__(self, watched: Iterable[torch.Tensor]) -> None:
        self._tensors = list(watched)
        self._layouts = self._read_layouts()
        self._versions = self._read_versions()
        pieces = [part for tensor in self._tensors for part in tensors.parts(tensor)]
        storages = {key: _bytes_of(part) for part in pieces if (key := tensors.storage_key(part))}
        self._contents = [(live, live.clone()) for live in storages.values()]

    def _read_layouts(self) -> list[object]:
        with torch._C.DisableTorchFunction():
            return [
                (key, t.shape, t.requires_grad, key and (t.stride(), t.storage_offset()))
                for t in self._tensors
                for key in [tensors.storage_key(t)]
            ]

    def _read_versions(self) -> list[int]:
        with torch._C.DisableTorchFunction():
            return [0 if tensor.is_inference() else tensor._version for tensor in self._tensors]

    def written(self) -> bool:
        """Versions miss a write through `.data`, and bytes miss one that stores what was there."""
        return self._read_versions() != self._versions or any(not torch.equal(*pair) for pair in self._contents)

    def restore(self) -> bool:
        """Puts the bytes back. False if that is not enough, because a layout or an autograd history changed."""
        for live, saved in self._contents:
            live.copy_(saved)
        return self._read_layouts() == self._layouts


def of_shared(sources: list[torch.Tensor]) -> Snapshot:
    """Watches those of `sources` that share their storage with another."""
    keys = [tensors.storage_key(tensor) for tensor in sources]
    counts = collections.Counter(keys)
    return Snapshot(tensor for tensor, key in zip(sources, keys, strict=True) if key and counts[key] > 1)
