"""The module under the Functionalize dispatch key: the twin of the lane that runs in C++."""

import functools
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .. import tensors
from ..trial import Skip, Trial
from . import Pipeline


def _unwrap(tensor: torch.Tensor) -> torch.Tensor:
    if not torch._is_functional_tensor(tensor):
        return tensor
    torch._sync(tensor)
    return torch._from_functional_tensor(tensor)


def _call(module: torch.nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    pairs: list[tuple[torch.Tensor, torch.Tensor]] = []

    def wrap(tensor: torch.Tensor) -> torch.Tensor:
        pairs.append((tensor, torch._to_functional_tensor(tensor.detach())))
        return pairs[-1][1]

    slots = [(table, key, table[key]) for table, key in tensors.slots(module)]
    for table, key, tensor in slots:
        table[key] = wrap(tensor)
    wrappers = [table[key] for table, key, _ in slots]
    args, kwargs = pytree.tree_map_only(torch.Tensor, wrap, (args, kwargs))
    with torch.no_grad():
        torch._enable_functionalization(reapply_views=True)
        try:
            result = module(*args, **kwargs)
        finally:
            torch._disable_functionalization()
        # Copies first: any of these may be a view of a tensor that is about to be overwritten.
        result = pytree.tree_map_only(torch.Tensor, lambda tensor: _unwrap(tensor).clone(), result)
        for (table, key, tensor), wrapper in zip(slots, wrappers, strict=True):
            table[key] = tensor if table[key] is wrapper else _unwrap(table[key]).clone()
        values = [(old, _unwrap(wrapper)) for old, wrapper in pairs]
        for old, new in [(old, new.clone()) for old, new in values if not _same_view(old, new)]:
            if old.shape == new.shape:
                old.copy_(new)
            else:
                old.set_(new.untyped_storage(), 0, new.shape, new.stride())
    return result


def _same_view(a: torch.Tensor, b: torch.Tensor) -> bool:
    return (a.data_ptr(), a.shape, a.stride()) == (b.data_ptr(), b.shape, b.stride())


def run(trial: Trial) -> None:
    module = trial.subject.module()
    sources = tensors.among(pytree.tree_leaves(trial.subject.inputs(0))) + tensors.held_by(module)
    if any(type(tensor) not in (torch.Tensor, torch.nn.Parameter) for tensor in sources):
        raise Skip("wrapping a tensor for the Functionalize key drops its subclass")
    trial.result["calls"] = trial.call_twice(functools.partial(_call, module), module, stage="functionalize")


REPRO = """
def unwrap(tensor):
    if not torch._is_functional_tensor(tensor):
        return tensor
    torch._sync(tensor)
    return torch._from_functional_tensor(tensor)


def build():
    module = M()
    forward = module.forward
    tables = [table for m in module.modules() for table in (m._buffers, m._parameters, vars(m))]
    state = [(table, key, t) for table in tables for key, t in table.items() if torch.is_tensor(t)]

    @torch.no_grad()
    def functionalized(*args):
        sources = [*args, *(t for _, _, t in state)]
        wrapped = [torch._to_functional_tensor(t.detach()) for t in sources]
        for (table, key, _), wrapper in zip(state, wrapped[len(args) :]):
            table[key] = wrapper
        torch._enable_functionalization(reapply_views=True)
        try:
            result = forward(*wrapped[: len(args)])
        finally:
            torch._disable_functionalization()
        result = torch.utils._pytree.tree_map_only(torch.Tensor, lambda t: unwrap(t).clone(), result)
        for old, new in zip(sources, [unwrap(wrapper).clone() for wrapper in wrapped]):
            if old.shape != new.shape:
                old.set_(new)
            elif not torch.allclose(old, new, rtol=0, atol=0, equal_nan=True):
                old.copy_(new)
        for table, key, t in state:
            table[key] = t
        return result

    module.forward = functionalized
    return module
"""

PIPELINE = Pipeline(run, REPRO)
