"""Follows random numbers through an eager run, to tell what must hold for a pipeline with any other stream.

Each element has a mark: 0 if it depends on no random number, a number of its own if it is one as it was drawn, and -1
if it was computed from some. Scripts carry this code, so it uses no constants of the module.
"""

import itertools
import math
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from . import graphs, tensors


def generator_state() -> int:
    """It is a hash of the states of PyTorch's default generators."""
    states = [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if torch.cuda.is_initialized() else [])]
    words = torch.cat(states).view(torch.int64)
    return int((words * torch.arange(1, len(words) + 1, device="cpu")).sum())


def distribution(op: Any, args: Any, kwargs: dict[str, Any], dtype: torch.dtype) -> tuple[float, float, float] | None:
    """The bounds of a draw, and at least how many bits of chance it has. None if the op does more than draw."""
    formals = op._schema.arguments
    given = {each.name: each.default_value for each in formals}
    given |= dict(zip((each.name for each in formals), args, strict=False)) | kwargs
    given = {name: value for name, value in given.items() if isinstance(value, int | float)}
    name = graphs.stem(op.__name__).removesuffix("_like")
    if name == "bernoulli" and "p" in given:
        return math.floor(p := given["p"]), math.ceil(p), -math.log2(p * p + (1 - p) ** 2)
    if name in ("randint", "random", "randperm") and (end := given.get("high", given.get("to", given.get("n")))):
        low = given.get("low", given.get("from", 0))
        return low, end - 1, max(math.log2(end - low) - 1.5 * (name == "randperm"), 0)
    if name in ("rand", "uniform"):
        low, high = given.get("from", 0), given.get("to", 1)
    elif name == "randn" or (name == "normal" and {"mean", "std"} <= given.keys()):
        low, high = (given.get("mean", 0) + side * 10 * given.get("std", 1) for side in (-1, 1))
    elif name == "exponential":
        low, high = 0, 50 / given["lambd"]
    else:
        return None
    step = torch.finfo(dtype).eps * max(abs(low), abs(high), 1e-30)
    return low - step, high + step, math.log2(max((high - low) / step / 16, 1))


class Tracker(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.draws: list[tuple[range, float, float, float]] = []  # Each has its marks, and then its distribution.
        self.escaped = False  # A size or a Python number has come from a random one.
        self._flat: weakref.WeakKeyDictionary[Any, torch.Tensor] = weakref.WeakKeyDictionary()

    def marks(self, tensor: torch.Tensor, create: bool = False) -> torch.Tensor | None:
        if tensor.layout != torch.strided or (tensor.untyped_storage() not in self._flat and not create):
            return None
        storage = tensor.untyped_storage()
        flat, length = self._flat.get(storage), storage.nbytes() // tensor.element_size()
        # A storage that is resized, or seen as another dtype, loses track of its elements.
        if flat is None or len(flat) != length:
            flat = self._flat[storage] = torch.full([length], 0 if flat is None else -1, device="cpu")
        return flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    def _mark(self, tensor: torch.Tensor, marks: Any) -> None:
        if (own := self.marks(tensor, create=True)) is not None:
            tensors.fill(own, torch.as_tensor(marks, device="cpu").expand(own.shape).clone())

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        operands = tensors.among(pytree.tree_leaves((args, kwargs)))
        if any(map(tensors.is_wrapper, operands)):
            return NotImplemented
        with torch._C.DisableTorchFunction():
            before = generator_state() if graphs.may_draw(func) else None
            result = func(*args, **kwargs)
            results = tensors.among(pytree.tree_leaves(result))
            is_alias = torch._C._is_alias_of  # type: ignore[attr-defined]
            new = [each for each in results if not any(is_alias(each, old) for old in operands)]
            targets = new + graphs.written(func, args, kwargs)
            if before is not None and before != generator_state():
                self._note_draw(func, args, kwargs, targets)
            elif graphs.reads_values(func):
                self._pass_on(func, operands, targets, has_result=result is not None and not results)
        return result

    def _note_draw(self, func: Any, args: Any, kwargs: dict[str, Any], targets: list[torch.Tensor]) -> None:
        for target in targets:
            is_plain = len(targets) == 1 and hasattr(func, "_schema") and not target.is_complex()
            if not (known := is_plain and distribution(func, args, kwargs, target.dtype)):
                self._mark(target, -1)
                continue
            first = self.draws[-1][0].stop if self.draws else 1
            self.draws.append((range(first, first + target.numel()), *known))
            self._mark(target, torch.arange(first, first + target.numel(), device="cpu").view(target.shape))

    def _pass_on(self, func: Any, operands: list[torch.Tensor], targets: list[torch.Tensor], has_result: bool) -> None:
        if graphs.stem(func.__name__) in ("clone", "_to_copy", "copy") and len(targets) == 1:
            marks = self.marks(operands[-1])
            if marks is not None and operands[-1].dtype != targets[0].dtype:
                marks = -marks.bool().long()
            if marks is not None or self.marks(targets[0]) is not None:
                self._mark(targets[0], 0 if marks is None else marks)
        elif any(marks is not None and marks.any() for marks in map(self.marks, operands)):
            # Indexing has the tag because of masks.
            sizes_vary = torch.Tag.dynamic_output_shape in getattr(func, "tags", ()) and (
                func is not torch.ops.aten.index.Tensor or any(each.dtype == torch.bool for each in operands[1:])
            )
            self.escaped |= has_result or sizes_vary
            for target in targets:
                self._mark(target, -1)

    def drawn(self, named: dict[str, Any]) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
        """The marks and the values of those of the tensors that depend on random numbers."""
        bare = {name: tensors.plain(each) for name, each in named.items() if isinstance(each, torch.Tensor)}
        return {
            name: (marks.clone(), tensors.host_copy(each))
            for name, each in bare.items()
            if not tensors.is_wrapper(each) and (marks := self.marks(each)) is not None and marks.any()
        }


def with_eagers_draws(drawn: tuple[torch.Tensor, torch.Tensor] | None, actual: Any) -> Any:
    """What is left of `actual` can be compared as usual."""
    if drawn is None or not isinstance(actual, torch.Tensor) or not tensors.same_type(drawn[1], actual):
        return actual
    wide = torch.complex128 if actual.is_complex() else torch.float64 if actual.is_floating_point() else torch.int64
    return torch.where(drawn[0] != 0, drawn[1].to(wide), tensors.host_copy(actual).to(wide)).to(actual.dtype)


def impossible_draw(draws: list[Any], drawn: dict[str, Any], actual: dict[str, Any]) -> str:
    """Says what no stream of random numbers could have given, if anything."""
    table = torch.full([draws[-1][0].stop if draws else 1], math.nan, dtype=torch.float64)
    for name, (marks, expected) in drawn.items():
        if not isinstance(actual.get(name), torch.Tensor) or not tensors.same_type(expected, actual[name]):
            continue
        numbers, values = marks[marks > 0], tensors.host_copy(actual[name]).double()[marks > 0]
        table[numbers] = table[numbers].where(~table[numbers].isnan(), values)
        for own, low, high, _ in draws:
            seen = values[(numbers >= own.start) & (numbers < own.stop)]
            if len(outside := seen[~((seen >= low) & (seen <= high))]):
                return f"{name} has the random number {float(outside[0]):g}, outside its range of {low:g} to {high:g}"
        if not torch.equal(table[numbers], values):
            return f"{name} has another value for a random number that is read twice"
    shown = [(part, bits) for own, _, _, bits in draws if not (part := table[own.start : own.stop]).isnan().all()]
    pairs = [(a, b, min(bits, others)) for (a, bits), (b, others) in itertools.combinations(shown, 2)]
    for a, b, bits in pairs + [(part, part[1:], bits) for part, bits in shown]:
        gaps = a[: len(b)] - b[: len(a)]
        # The chance that so many are equal is below one in 2^24.
        if len(gaps := gaps[~gaps.isnan()]) * bits >= 24 and not gaps.any():
            return "two draws give the same random numbers"
    return ""


def varying(call: Callable[[int], list[Any]], always: bool) -> set[int]:
    """The positions of the outputs that are new under each of eight seeds or, without `always`, under any."""
    seen: list[Any] = [[tensors.host_copy(each) if isinstance(each, torch.Tensor) else None for each in call(0)]]
    undecided = {position for position, each in enumerate(seen[0]) if each is not None}
    everything = set(undecided)
    for seed in range(1, 8):
        outputs = [tensors.host_copy(each) if isinstance(each, torch.Tensor) else each for each in call(seed)]
        undecided = {i for i in undecided if any(tensors.same(outputs[i], old[i]) for old in seen) != always}
        seen.append(outputs)
        if not undecided:
            break
    return undecided if always else everything - undecided
