"""Hands large tensors over as raw bytes in a shared file, each content once: a model's state rarely changes."""

import ctypes
import os
from typing import BinaryIO

import torch

from ..runtime.channel import Json

# Smaller tensors go into the message itself.
MIN_ELEMENTS = 1024

_ENCODINGS = (torch.float64, torch.float32, torch.bfloat16, torch.int64, torch.int8, torch.uint8)
_CHUNK = 1 << 20


def _encoded(values: torch.Tensor) -> torch.Tensor:
    if values.dtype in _ENCODINGS:
        return values
    if values.is_floating_point():
        return values.float()
    return values.to(torch.uint8 if values.dtype == torch.bool else torch.int64)


class Spool:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[tuple[int, bytes], list[int]] = {}  # By size and first bytes.

    def _holds(self, offset: int, data: memoryview) -> bool:
        chunks = ((at, data[at : at + _CHUNK].tobytes()) for at in range(0, len(data), _CHUNK))
        return all(os.pread(self._file.fileno(), len(chunk), offset + at) == chunk for at, chunk in chunks)

    def store(self, values: torch.Tensor) -> Json:
        """`values` is a plain, real tensor on the CPU."""
        values = _encoded(values).contiguous()
        data = memoryview((ctypes.c_char * values.nbytes).from_address(values.data_ptr()))
        alike = self._offsets.setdefault((len(data), data[:256].tobytes()), [])
        offset = next((at for at in alike if self._holds(at, data)), None)
        if offset is None:
            alike.append(offset := self._file.seek(0, os.SEEK_END))
            self._file.write(data)
            self._file.flush()
        return {"encoding": str(values.dtype).removeprefix("torch."), "offset": offset, "count": values.numel()}
