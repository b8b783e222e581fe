"""Lists the classes of argument that PyTorch's own samples and each op's schema have.

Usage: opinfo_classes.py IN OUT. IN has an ATen overload on each line, and OUT gets lines of `OP PARAMETER CLASS`.
argument_classes_test.cc defines the same classes for generated statements.
"""

import collections
import math
import sys
import types
import unittest
import warnings

import torch

# PyTorch's samples import this package for a base class that they do not use.
sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))
from torch.testing._internal import common_methods_invocations as samples  # noqa: E402

SAMPLES_OF_EACH_DTYPE = 60


def classes_of(value, first):
    if isinstance(value, torch.Tensor):
        found = {f"rank-{min(value.dim(), 3)}"} | ({"empty"} if not value.numel() else set())
        return found | ({"other-shape"} if first is not None and value.shape != first.shape else set())
    if isinstance(value, list | tuple):
        return {f"length-{min(len(value), 2)}"}.union(*(classes_of(item, None) for item in value))
    if isinstance(value, bool):
        return {"bool"}
    if isinstance(value, complex):
        return {"complex"}
    if isinstance(value, int | float):
        if not math.isfinite(value):
            return {"non-finite"}
        return {type(value).__name__} | ({"negative"} if value < 0 else {"zero"} if value == 0 else set())
    return {"default" if value is None else "given"}


def runs(op, given):
    copies = {name: value.clone() if isinstance(value, torch.Tensor) else value for name, value in given.items()}
    formals = op._schema.arguments
    try:
        if formals[-1].name == "out":
            copies["out"] = torch.empty(0, dtype=getattr(copies.get("self"), "dtype", None))
        op(**copies)
    except Exception:
        return False
    return True


def bind(op, sample):
    """A sample may be meant for another overload."""
    formals = op._schema.arguments
    positional = [each.name for each in formals if not each.kwarg_only]
    args = (sample.input, *sample.args)
    given = dict(zip(positional, args, strict=False)) | sample.kwargs
    given = {name: value for name, value in given.items() if name not in ("device", "requires_grad", "layout")}
    for each in formals:
        kind, value = str(each.real_type), given.get(each.name)
        if value is not None and ("Tensor" in kind and "List" not in kind) != isinstance(value, torch.Tensor):
            return None
        if isinstance(value, int) and "List" in kind:
            given[each.name] = [value]
    return given if len(args) <= len(positional) and runs(op, given) else None


def list_classes(name, infos):
    stem, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, stem), overload or "default")
    found, bound = set(), []
    for info in infos[stem.removesuffix("_")]:
        for dtype in {torch.float32, torch.int64, torch.bool, torch.complex64} & set(info.supported_dtypes("cpu")):
            drawn = zip(range(SAMPLES_OF_EACH_DTYPE), info.sample_inputs("cpu", dtype), strict=False)
            bound += filter(None, (bind(op, sample) for _, sample in drawn))
    for given in bound:
        first = next((value for value in given.values() if isinstance(value, torch.Tensor)), None)
        found |= {(key, each) for key, value in given.items() for each in classes_of(value, first)}
    # The schema says where any kind of number may stand, and a run whether the op takes it.
    for formal in op._schema.arguments if bound else ():
        kind = str(formal.real_type)
        numbers = (True, 2, 0.5) if "number" in kind and "List" not in kind else ()
        for number in numbers:
            if any(runs(op, given | {formal.name: number}) for given in bound[:: 1 + len(bound) // 8]):
                found |= {(formal.name, each) for each in classes_of(number, None)}
        if (numbers or "SymInt" in str(op._schema).partition(f" {formal.name}")[0].rpartition(" ")[2]) and (
            formal.name,
            "int",
        ) in found:
            found.add((formal.name, "symbolic"))
    return sorted(found)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    by_name = collections.defaultdict(list)
    for each in samples.op_db:
        if "." not in each.name or each.name.startswith("nn.functional."):
            by_name[each.name.rpartition(".")[2]].append(each)
    with open(sys.argv[1]) as names, open(sys.argv[2], "w") as lines:
        for overload in names.read().split():
            for parameter, kind in list_classes(overload, by_name):
                print(overload, parameter, kind, file=lines)
