"""The module under the Functionalize dispatch key: the same as the executor that runs in C++."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..check import tensors
from ..check.trial import Skip, Trial
from .common import refusals
from .common.pipeline import Script, Traits

AFTER = None
PROMISE = "state"


def _unwrap(tensor: torch.Tensor) -> torch.Tensor:
    if not torch._is_functional_tensor(tensor):
        return tensor
    torch._sync(tensor)
    return torch._from_functional_tensor(tensor)


def _call(module: torch.nn.Module, forward: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    pairs: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def wrap(tensor: torch.Tensor) -> torch.Tensor:
        """One tensor under two names gets one wrapper."""
        return pairs.setdefault(id(tensor), (tensor, torch._to_functional_tensor(tensor.detach())))[1]

    held = [(table, key, table[key]) for table, key in tensors.slots(module)]
    for table, key, tensor in held:
        table[key] = wrap(tensor)
    wrappers = [table[key] for table, key, _ in held]
    args, kwargs = pytree.tree_map_only(torch.Tensor, wrap, (args, kwargs))
    with torch.no_grad():
        torch._enable_functionalization(reapply_views=True)
        try:
            result = forward(*args, **kwargs)
        finally:
            torch._disable_functionalization()
        # Copies first: any of these may be a view of a tensor that is about to be overwritten.
        result = pytree.tree_map_only(torch.Tensor, lambda tensor: _unwrap(tensor).clone(), result)
        for (table, key, tensor), wrapper in zip(held, wrappers, strict=True):
            table[key] = tensor if table[key] is wrapper else _unwrap(table[key]).clone()
        values = [(old, _unwrap(wrapper)) for old, wrapper in pairs.values()]
        for old, new in [(old, new.clone()) for old, new in values if not _same_view(old, new)]:
            if old.shape == new.shape:
                old.copy_(new)
            else:
                old.set_(new.untyped_storage(), 0, new.shape, new.stride())
    return result


def _same_view(a: torch.Tensor, b: torch.Tensor) -> bool:
    return (a.data_ptr(), a.shape, a.stride()) == (b.data_ptr(), b.shape, b.stride())


def build(module: torch.nn.Module) -> torch.nn.Module:
    module.forward = functools.partial(_call, module, module.forward)
    return module


def functionalized(module: torch.nn.Module) -> Callable[..., Any]:
    """This is how users get there. It leaves buffers as they are, so it shows most faults, but not all."""
    return torch.func.functionalize(module)


def _skip_subclasses(trial: Trial) -> None:
    sources = tensors.among(pytree.tree_leaves(trial.subject.inputs(0))) + tensors.held_by(trial.subject.module())
    if any(type(tensor) not in (torch.Tensor, torch.nn.Parameter) for tensor in sources):
        raise Skip("wrapping a tensor for the Functionalize key drops its subclass")


TRAITS = Traits(
    10,
    "functionalization",
    "functionalize",
    0.0004,
    call_stage="functionalize",
    refusals=refusals.FUNCTIONALIZATION,
    takes_new_layouts=True,
    native=True,
    script=Script((functionalized,)),
    before=_skip_subclasses,
    component="`torch.func.functionalize`",
    shipped=False,
)
