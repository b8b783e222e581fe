"""What a whole script compares. Its functions are written out in the script, and their results go to `assert_close`."""

from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..check import gradients, tensors


def state_of(module: Any) -> dict[str, torch.Tensor]:
    module = getattr(module, "_orig_mod", module)
    return dict(tensors.named_state(module)) if isinstance(module, torch.nn.Module) else {}


def promised(promise: str, result: Any, args: Any, module: Any, other: Any) -> dict[str, Any]:
    values = {f"output {i}": leaf for i, leaf in enumerate(pytree.tree_leaves(result))}
    if promise != "outputs":
        values |= {f"input {i}": leaf for i, leaf in enumerate(pytree.tree_leaves(args))}
        values |= {name: tensor for name, tensor in state_of(module).items() if name in state_of(other)}
    return values


def observed(promise: str, result: Any, args: Any, module: Any, other: Any, on: str = "") -> dict[str, Any]:
    """What the pipeline promises of one call. Facts other than values are keys."""
    values, facts = promised(promise, result, args, module, other), []
    if promise != "outputs":
        facts += [f"the result is {pytree.tree_map(lambda leaf: '*', result)}"]
        facts += [f"{name} is on {on or x.device.type}" for name, x in values.items() if torch.is_tensor(x)]
    if promise == "aliasing":
        keys = {name: tensors.storage_key(x) for name, x in values.items() if torch.is_tensor(x) and x.numel()}
        facts += [f"{a} and {b} share their storage" for a in keys for b in keys if a < b and keys[a] == keys[b]]
    return dict.fromkeys(facts) | {
        name: tensors.host_copy(x) if torch.is_tensor(x) else x for name, x in values.items()
    }


def layouts(result: Any) -> list[list[int]]:
    return [tensors.strides(x) for x in pytree.tree_leaves(result) if torch.is_tensor(x)]


def backward(result: Any, args: Any, module: Any, other: Any) -> dict[str, Any]:
    outputs = pytree.tree_leaves(result)
    facts = [f"output {i} requires grad" for i, x in enumerate(outputs) if torch.is_tensor(x) and x.requires_grad]
    sources = {name: x for name, x in promised("state", (), args, module, other).items() if getattr(x, "is_leaf", 0)}
    return dict.fromkeys(facts) | gradients.gradients_of(outputs, sources)
