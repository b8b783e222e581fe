"""mix_devices.py DEVICE [LOADER LIBRARY]: calls ops with some operands on the CPU and some on the device.

It prints a line of JSON for each call, which says where the result is or that it raises. The simulated device needs
its sim_device.py and libsim_device.so.
"""

import inspect
import itertools
import json
import runpy
import sys
from collections.abc import Callable

import torch

# An operand's name gives its dtype.
_DTYPES = {"index": torch.int64, "mask": torch.bool}
_CALLS: dict[str, Callable[..., torch.Tensor]] = {
    "add": lambda a, b: a + b,
    "add_": lambda a, b: a.add_(b),
    "add.out": lambda a, b, out: torch.add(a, b, out=out),
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "floor_divide": lambda a, b: a // b,
    "remainder": lambda a, b: a % b,
    "heaviside": lambda a, b: a.heaviside(b),
    "maximum": lambda a, b: a.maximum(b),
    "gt": lambda a, b: a > b,
    "logical_and": lambda a, b: a.logical_and(b),
    "where": lambda mask, a, b: torch.where(mask, a, b),
    "clamp": lambda a, low, high: a.clamp(low, high),
    "lerp": lambda a, end, weight: a.lerp(end, weight),
    "addcmul": lambda a, b, c: a.addcmul(b, c),
    "masked_fill_": lambda a, mask, value: a.masked_fill_(mask, value),
    "masked_scatter_": lambda a, mask, source: a.masked_scatter_(mask, source),
    "masked_select": lambda a, mask: a.masked_select(mask),
    "fill_": lambda a, value: a.fill_(value),
    "copy_": lambda a, b: a.copy_(b),
    "type_as": lambda a, b: a.type_as(b),
    "set_": lambda a, b: a.set_(b),
    "cat": lambda a, b: torch.cat([a, b]),
    "stack": lambda a, b: torch.stack([a, b]),
    "matmul": lambda a, b: a @ b,
    "index": lambda a, index: a[index],
    "index by mask": lambda a, mask: a[mask],
    "index_put_": lambda a, index, value: a.index_put_((index,), value),
    "index_fill_": lambda a, index, value: a.index_fill_(0, index, value),
    "index_add_": lambda a, index, source: a.index_add_(0, index, source),
    "index_select": lambda a, index: a.index_select(0, index),
    "gather": lambda a, index: a.gather(0, index),
    "scatter_": lambda a, index, source: a.scatter_(0, index, source),
    "_foreach_add": lambda a, b: torch._foreach_add([a], [b])[0],
}


def _outcome(call: Callable[..., torch.Tensor], operands: list[torch.Tensor]) -> str:
    try:
        return "host" if call(*operands).is_cpu else "device"
    except (RuntimeError, IndexError):
        return "raises"


def main(device: str, *sim_files: str) -> None:
    if sim_files:
        runpy.run_path(sim_files[0])["load_sim_device"](sim_files[1])
    places = {"host": "cpu", "device": device}
    # A device that is missing must not pass for one that refuses every call.
    torch.ones(1, device=device).neg().cpu()
    for op, call in _CALLS.items():
        names = inspect.signature(call).parameters
        for choice in itertools.product(itertools.product(places, ([], [2])), repeat=len(names)):
            if len({place for place, _ in choice}) == 1:
                continue
            operands = [
                torch.ones(sizes, dtype=_DTYPES.get(name), device=places[place])
                for name, (place, sizes) in zip(names, choice, strict=True)
            ]
            spelled = ", ".join(f"{place}{sizes}" for place, sizes in choice)
            print(json.dumps([f"{op}({spelled})", _outcome(call, operands)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
