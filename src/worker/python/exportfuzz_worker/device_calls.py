"""Watches an eager run to see where each call takes its device from."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from . import tensors


class DeviceCall(NamedTuple):
    line: int
    call: str
    origin: str


def _device_argument(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    """What the call was given for a device: a device, its name or index, a legacy type, a tensor, or None."""
    if name in ("cpu", "cuda"):
        return name
    if kwargs.get("device") is not None:
        return kwargs["device"]
    if name in ("to", "type"):
        first = args[1] if len(args) > 1 else kwargs.get("dtype", kwargs.get("tensor"))
        return None if isinstance(first, torch.dtype) else first
    return next((arg for arg in args if isinstance(arg, torch.device)), None)


class DeviceWatcher(TorchFunctionMode):
    """A transfer is a `.to()` that names a device or another tensor, a `.cpu()` or a `.cuda()`."""

    def __init__(self, file: str, force_copies: bool) -> None:
        super().__init__()
        self.calls: dict[DeviceCall, None] = {}  # A set that keeps its order.
        self.transfers: set[tuple[int, str]] = set()
        self.skipped_a_copy = False
        self._file = file
        self._force_copies = force_copies
        # `tensor.device` makes a new object each time. Holding them keeps their ids from being used again.
        self._read_from_tensors: dict[int, torch.device] = {}

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*args: Any) -> Any:
            with self:
                return function(*args)

        return watched

    def _lines(self) -> list[int]:
        """The lines of the user's source on the stack, innermost first."""
        lines = []
        frame: FrameType | None = sys._getframe()
        while frame is not None:
            if frame.f_code.co_filename == self._file:
                lines.append(frame.f_lineno)
            frame = frame.f_back
        return lines

    def _origin(self, device: object, has_operands: bool) -> str:
        if device is None:
            return "tensor" if has_operands else "default"
        return "tensor" if isinstance(device, torch.Tensor) or id(device) in self._read_from_tensors else "named"

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name = getattr(func, "__name__", "")
        if name == "__get__":
            if isinstance(result, torch.device):
                self._read_from_tensors[id(result)] = result
            return result
        has_operands = bool(tensors.among(pytree.tree_leaves((args, kwargs))))
        if not has_operands and not isinstance(result, torch.Tensor):
            return result
        device, lines = _device_argument(name, args, kwargs), self._lines()
        self.calls[DeviceCall(lines[0] if lines else 0, name, self._origin(device, has_operands))] = None
        if name in ("to", "cpu", "cuda") and device is not None:
            # Depending on PyTorch's version, a node's stack trace ends at any of these lines, or is missing.
            self.transfers.update((line, name) for line in [*lines, 0])
            if args and result is args[0]:
                self.skipped_a_copy = True
                return result.clone() if self._force_copies else result
        return result
