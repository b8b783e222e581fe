"""Evaluates a model in float64 beside its own dtypes, op by op, to measure how much eager rounds.

Converting the module would lose its explicit casts, and change what it reads from a dtype, such as a mask's fill value.
Here the model sees only its own tensors, so its branches and indices are eager's too.
"""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from . import graphs, tensors

# Each maps to the position of its source.
_CASTS = {torch.ops.aten._to_copy.default: 0, torch.ops.aten.copy_.default: 1, torch.ops.aten.copy.default: 1}


def _wide(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if dtype.is_complex else torch.float64 if dtype.is_floating_point else dtype


def _rounds(value: object) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and tensors.is_ordinary(value)
        and (value.is_floating_point() or value.is_complex())
    )


def _view(flat: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    return flat.as_strided(like.shape, like.stride(), like.storage_offset())


class Shadows(TorchDispatchMode):
    """Keeps a float64 shadow of each storage that an op has written."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._flat: weakref.WeakKeyDictionary[Any, tuple[torch.dtype, torch.Tensor]] = weakref.WeakKeyDictionary()

    def _storage_of(self, tensor: torch.Tensor) -> torch.Tensor | None:
        """A storage that has been resized, or is seen as another dtype, has none."""
        storage = tensor.untyped_storage()
        dtype, flat = self._flat.get(storage, (None, None))
        fits = flat is not None and dtype == tensor.dtype and len(flat) == storage.nbytes() // tensor.element_size()
        return flat if fits else None

    def of(self, tensor: torch.Tensor) -> torch.Tensor | None:
        flat = self._storage_of(tensor) if _rounds(tensor) else None
        return None if flat is None else _view(flat, tensor)

    def _read(self, tensor: torch.Tensor) -> torch.Tensor:
        shadow = self.of(tensor)
        return tensor.to(_wide(tensor.dtype)) if shadow is None else shadow

    def _write(self, tensor: torch.Tensor, value: object) -> None:
        """Without a `value` that fits, the tensor's own values count as exact."""
        if not _rounds(tensor):
            if tensors.is_ordinary(tensor):
                self._flat.pop(tensor.untyped_storage(), None)
            return
        if (flat := self._storage_of(tensor)) is None:
            flat = tensors.whole_storage(tensor).to(_wide(tensor.dtype), copy=True)
            self._flat[tensor.untyped_storage()] = tensor.dtype, flat
        fits = isinstance(value, torch.Tensor) and value.shape == tensor.shape
        tensors.fill(_view(flat, tensor), value if isinstance(value, torch.Tensor) and fits else tensor)

    def _cast(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """The model asks for a cast's rounding, so the result is as far from its shadow as the source was."""
        source = args[_CASTS[func]]
        shadow = self.of(source) if isinstance(source, torch.Tensor) else None
        drift = None if shadow is None else (shadow - source.to(shadow.dtype)).nan_to_num(0, 0, 0)
        result = func(*args, **kwargs)
        if drift is not None and _rounds(result):
            self._write(result, result.to(_wide(result.dtype)) + drift.to(result.device))
        else:
            self._write(result, None)
        return result

    def _evaluate(
        self, func: Any, args: Any, kwargs: dict[str, Any], dtype_for: Callable[[torch.dtype], torch.dtype]
    ) -> list[Any]:
        """Returns the op's results on the shadows, then the operands that it wrote to. It changes no tensor."""

        def operand(value: Any) -> Any:
            if isinstance(value, torch.dtype):
                return dtype_for(value)
            if _rounds(value):
                return self._read(value).to(dtype_for(value.dtype), copy=any(value is each for each in targets))
            return value.clone() if any(value is each for each in targets) else value

        targets = graphs.written(func, args, kwargs)
        args, kwargs = pytree.tree_map(operand, (args, kwargs))
        return [*pytree.tree_leaves(func(*args, **kwargs)), *graphs.written(func, args, kwargs)]

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        operands = tensors.among(pytree.tree_leaves((args, kwargs)))
        if any(map(tensors.is_wrapper, operands)):
            return NotImplemented
        if getattr(func, "is_view", False) or torch.Tag.inplace_view in getattr(func, "tags", ()):
            return func(*args, **kwargs)
        with torch._C.DisableTorchFunction():
            if func in _CASTS:
                return self._cast(func, args, kwargs)
            values: list[Any] = []
            is_random = torch.Tag.nondeterministic_seeded in getattr(func, "tags", ())
            computes = graphs.reads_values(func) and not is_random
            # An op with no float64 kernel still passes on the rounding that came before it.
            for dtype_for in (_wide, lambda dtype: dtype) if computes and any(map(_rounds, operands)) else ():
                with contextlib.suppress(Exception):
                    values = values or self._evaluate(func, args, kwargs, dtype_for)
            result = func(*args, **kwargs)
            targets = [*pytree.tree_leaves(result), *graphs.written(func, args, kwargs)]
            for target, value in zip(targets, values or [None] * len(targets), strict=True):
                if isinstance(target, torch.Tensor):
                    self._write(target, value)
        return result

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """The fused kernels of recurrent layers and of attention do not all take float64."""
        was = torch._C._get_mkldnn_enabled()
        torch._C._set_mkldnn_enabled(False)
        try:
            with sdpa_kernel(SDPBackend.MATH), self:
                yield
        finally:
            torch._C._set_mkldnn_enabled(was)
