"""Watches an eager run to see where each call takes its device from."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from ..check import places, tensors


class DeviceCall(NamedTuple):
    """`file` and `line` are where a graph node's stack trace may end."""

    file: str
    line: int
    call: str
    origin: str


Stack = tuple[places.Line, ...]


def _version(tensor: torch.Tensor) -> int:
    with torch._C.DisableTorchFunction():
        return 0 if tensor.is_inference() else tensor._version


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

    def __init__(self, force_copies: bool) -> None:
        super().__init__()
        self.calls: dict[DeviceCall, Stack] = {}
        self.transfers: set[tuple[places.Line, str]] = set()
        self.skipped_a_copy = False
        # The transfers that returned their own argument, which was then written to. A set that keeps its order.
        self.written_transfers: dict[Stack, None] = {}
        self._force_copies = force_copies
        self._uncopied: list[tuple[Stack, torch.Tensor, int]] = []
        # `tensor.device` makes a new object each time. Holding them keeps their ids from being used again.
        self._read_from_tensors: dict[int, torch.device] = {}

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with self:
            result = function(*args, **kwargs)
        for stack, tensor, version in self._uncopied:
            if _version(tensor) != version:
                self.written_transfers[stack] = None
        return result

    def _stack(self) -> tuple[Stack, list[places.Line]]:
        """The model's lines on the stack, innermost first, and those of them that are in a `forward`."""
        lines, forwards = [], []
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_code is not DeviceWatcher.run.__code__:
            if places.is_model_code(frame.f_code.co_filename):
                lines.append((frame.f_code.co_filename, frame.f_lineno))
                if frame.f_code.co_name == "forward":
                    forwards.append(lines[-1])
            frame = frame.f_back
        return tuple(lines), forwards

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
        device, (stack, forwards) = _device_argument(name, args, kwargs), self._stack()
        origin = self._origin(device, has_operands)
        for file, line in [stack[0] if stack else places.NOWHERE, *forwards[:1]]:
            self.calls.setdefault(DeviceCall(file, line, name, origin), stack)
        if name in ("to", "cpu", "cuda") and device is not None:
            # Depending on PyTorch's version, a node's stack trace ends at any of these lines, or is missing.
            self.transfers.update((line, name) for line in (*stack, places.NOWHERE))
            if args and result is args[0]:
                self.skipped_a_copy = True
                self._uncopied.append((stack, result, _version(result)))
                return result.clone() if self._force_copies else result
        return result
