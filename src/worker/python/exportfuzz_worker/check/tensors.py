"""Looking inside tensors and modules without running any of a subclass's code."""

import contextlib
import contextvars
from collections.abc import Iterable, Iterator
from typing import Any

import torch

# Whether the program has an op that rounds. Its verdict comes from margins, and blame and scripts use a tolerance.
rounding = contextvars.ContextVar("rounding", default=False)


def tolerance(dtype: torch.dtype) -> float:
    return max(1e-4, 8 * torch.finfo(dtype).eps) if dtype.is_floating_point else 0


def is_wrapper(tensor: torch.Tensor) -> bool:
    """Whether it is a subclass that keeps its data, if it has any, somewhere other than in its own storage."""
    kind: Any = type(tensor)
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def parts(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The ordinary tensors that hold its data. There are none for a fake tensor or an opaque wrapper."""
    with torch._C.DisableTorchFunction():
        if not is_wrapper(tensor):
            return [] if tensor.is_meta else [tensor.detach()]
        if not hasattr(tensor, "__tensor_flatten__"):
            return []
        inner = [getattr(tensor, name) for name in tensor.__tensor_flatten__()[0]]
        return [part for item in inner if isinstance(item, torch.Tensor) for part in parts(item)]


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """An alias of no subclass and with no gradient, or the tensor itself if no one tensor holds its data."""
    found = parts(tensor)
    return found[0] if len(found) == 1 else tensor


def is_ordinary(tensor: torch.Tensor) -> bool:
    """Whether its values are just what its strides pick from its own storage."""
    with torch._C.DisableTorchFunction():
        if is_wrapper(tensor) or tensor.layout != torch.strided:
            return False
        return not (tensor.is_meta or tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg())


def whole_storage(tensor: torch.Tensor) -> torch.Tensor:
    """All of the storage of an ordinary tensor, as a flat alias of its dtype."""
    return plain(tensor).as_strided((tensor.untyped_storage().nbytes() // tensor.element_size(),), (1,), 0)


def fill(tensor: torch.Tensor, values: torch.Tensor) -> None:
    """Unlike `copy_`, it takes an expanded tensor, whose repeated elements get the first of their values."""
    once = tuple(slice(None) if stride else slice(1) for stride in tensor.stride())
    tensor[once].copy_(values.detach()[once])


def host_copy(tensor: torch.Tensor) -> torch.Tensor:
    """A plain, contiguous copy on the CPU."""
    return plain(tensor).cpu().clone(memory_format=torch.contiguous_format)


def strides(tensor: torch.Tensor) -> list[int]:
    """They are empty if it is contiguous. That of a dimension of size 1 cannot matter, and is 0."""
    with torch._C.DisableTorchFunction():
        if tensor.layout != torch.strided or tensor.is_nested or tensor.is_contiguous():
            return []
        return [stride if size > 1 else 0 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]


def same_type(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.dtype == b.dtype and a.shape == b.shape


def same(a: torch.Tensor, b: torch.Tensor) -> bool:
    a, b = host_copy(a), host_copy(b)
    if rounding.get() and same_type(a, b) and a.is_floating_point() and a.element_size() > 1:
        return torch.allclose(a, b, tolerance(a.dtype), tolerance(a.dtype), equal_nan=True)
    return same_type(a, b) and bool(((a == b) | ((a != a) & (b != b))).all())


@contextlib.contextmanager
def defined_memory() -> Iterator[None]:
    """Has `empty` fill its result, so that a tensor which is not yet written is the same in both runs."""
    was = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(was[0], warn_only=was[1])


def storage_key(tensor: torch.Tensor) -> int:
    """Equal for live tensors that share a storage; 0 if there is none."""
    found = parts(tensor)
    return found[0].untyped_storage().data_ptr() if found and found[0].layout == torch.strided else 0


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def among(values: Iterable[object]) -> list[torch.Tensor]:
    return [value for value in values if isinstance(value, torch.Tensor)]


def named_state(module: torch.nn.Module) -> Iterator[tuple[str, torch.Tensor]]:
    yield from module.named_buffers(remove_duplicate=False)
    yield from module.named_parameters(remove_duplicate=False)


def slots(module: torch.nn.Module) -> list[tuple[dict[str, Any], str]]:
    """Every place where a module keeps a tensor, plain attributes included, as a table and a key."""
    tables: list[dict[str, Any]] = []
    for owner in module.modules():
        tables += [owner._buffers, owner._parameters, vars(owner)]
    return [(table, key) for table in tables for key, value in table.items() if isinstance(value, torch.Tensor)]


def held_by(module: torch.nn.Module) -> list[torch.Tensor]:
    return [table[key] for table, key in slots(module)]
