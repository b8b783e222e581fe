"""Writes down what a model does in eager as a flat list of PyTorch calls, which C++ then cuts down."""

import contextlib
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.utils import _pytree as pytree

from ..check import tensors
from ..check.trial import Trial
from ..runtime.channel import Json

_MOST_LITERALS = 16


class _Named(NamedTuple):
    """It takes a tensor's place among the arguments of a recorded call."""

    number: int


@dataclass
class _Value:
    shape: tuple[int, ...]
    stand_in: str  # This expression makes a tensor like it.
    role: str = "input"
    names: int = 1  # The model holds it under so many.


@dataclass
class _Statement:
    callee: str  # One that begins with a dot is a method or a property.
    args: Any
    kwargs: dict[str, Any] | None  # A property has None.
    results: list[int] = field(default_factory=list)
    context: str = ""


def _stand_in(tensor: torch.Tensor) -> str:
    data = tensors.host_copy(tensor)
    shape = str(list(data.shape))
    if data.is_floating_point() or data.is_complex():
        dtype = f", dtype={data.dtype}" * (data.dtype != torch.float32)
        if not data.any():
            return f"torch.zeros({shape}{dtype})"
        # Roots, logarithms and divisors stay inside their domains.
        is_positive = data.is_floating_point() and bool((data.float() > 0).all())
        return f"torch.rand({shape}{dtype}) + 0.5" if is_positive else f"torch.randn({shape}{dtype})"
    dtype = f", dtype={data.dtype}" * (data.dtype != torch.int64)
    if not data.numel():
        return f"torch.zeros({shape}{dtype})"
    if data.numel() <= _MOST_LITERALS:
        return f"torch.tensor({data.tolist()}{dtype * (data.dtype != torch.bool)})"
    return f"torch.randint({int(data.min())}, {int(data.max()) + 1}, {shape}{dtype})"


def _callee(function: Any) -> str:
    name = torch.overrides.resolve_name(function) or f"torch.{getattr(function, '__name__', function)}"
    if not name.startswith("torch."):
        return f"torch.ops.{name}"
    return name.removeprefix("torch.Tensor")


class _Recorder(torch.overrides.TorchFunctionMode):
    """Sees the calls that the model's own code makes, and none that PyTorch makes inside them."""

    def __init__(self, module: torch.nn.Module, originals: list[torch.Tensor]) -> None:
        self._originals = originals
        self.values: list[_Value] = []
        self.statements: list[_Statement] = []
        self._module = module
        self._state = {id(tensor): tensor for tensor in tensors.held_by(module)}
        self._buffers = dict(module.named_buffers(remove_duplicate=False))
        # Holding each tensor keeps its id from being used again.
        self._numbers: dict[int, tuple[int, torch.Tensor]] = {}

    def name(self, tensor: torch.Tensor) -> _Named:
        if id(tensor) not in self._numbers:
            self._numbers[id(tensor)] = len(self.values), tensor
            value = _Value(tuple(tensor.shape), _stand_in(tensor))
            if names := sum(each is tensor for each in self._buffers.values()):
                value.role, value.names = "buffer", names
            elif any(each is tensor for each in self._originals):
                value.role = "held"
            elif id(tensor) in self._state:
                names = sum(each is tensor for _, each in self._module.named_parameters(remove_duplicate=False))
                value.role, value.names = "parameter" if names else "attribute", max(names, 1)
            self.values.append(value)
        return _Named(self._numbers[id(tensor)][0])

    def _named(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self.name(value)
        if isinstance(value, slice):
            return slice(*map(self._named, (value.start, value.stop, value.step)))
        if isinstance(value, tuple | list):
            return (list if isinstance(value, list) else tuple)(map(self._named, value))
        return value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, callee = kwargs or {}, _callee(func)
        statement = _Statement(callee, self._named(args), {key: self._named(each) for key, each in kwargs.items()})
        result = func(*args, **kwargs)
        if callee.endswith(".__get__"):
            statement.callee, statement.kwargs = callee.removesuffix(".__get__"), None
        device = next((each.device.type for each in tensors.among(args)), "cpu")
        if torch.is_autocast_enabled(device):
            statement.context = f"with torch.autocast({device!r}, {torch.get_autocast_dtype(device)}): "
        leaves = pytree.tree_leaves(result)
        if tensors.among(leaves) or callee == ".__setitem__":
            known = len(self.values)
            numbers = [self.name(leaf).number if isinstance(leaf, torch.Tensor) else -1 for leaf in leaves]
            statement.results = [number if number >= known else -1 for number in numbers]
            self.statements.append(statement)
        return result

    def note_assignments(self) -> None:
        """Adds a statement for each buffer that the call has replaced."""
        for key, now in self._module.named_buffers(remove_duplicate=False):
            if (before := self._buffers.get(key)) is not None and before is not now:
                self.statements.append(_Statement("=", (self.name(before), self.name(now)), {}))


class _Speller:
    """Spells each statement of one call. A size that is another in the second call is read from a tensor."""

    def __init__(self, first: _Recorder, second: _Recorder) -> None:
        self._sizes = {
            (size, other): f"${number}$.shape[{dim}]"
            for number, (one, two) in reversed(list(enumerate(zip(first.values, second.values, strict=True))))
            for dim, (size, other) in enumerate(zip(one.shape, two.shape, strict=False))
            if size != other
        }

    def _value(self, one: Any, two: Any) -> str:
        two = two if type(one) is type(two) else one
        if isinstance(one, _Named):
            return f"${one.number}$"
        if isinstance(one, slice):
            bounds = map(self._value, (one.start, one.stop, one.step), (two.start, two.stop, two.step))
            return ":".join("" if each == "None" else each for each in bounds).removesuffix(":")
        if one is Ellipsis:
            return "..."
        if isinstance(one, list):
            return f"[{self._items(one, two)}]"
        if isinstance(one, tuple):
            return f"({self._items(one, two)}{',' * (len(one) == 1)})"
        if isinstance(one, torch.device):
            return repr(str(one))
        if isinstance(one, float) and not math.isfinite(one):
            return f"float('{one}')"
        return self._sizes.get((one, two), repr(one)) if isinstance(one, int) else repr(one)

    def _items(self, one: Any, two: Any) -> str:
        return ", ".join(map(self._value, one, two if len(one) == len(two) else one))

    def statement(self, one: _Statement, two: _Statement) -> str:
        args = [self._value(*pair) for pair in zip(one.args, two.args, strict=False)]
        if one.callee == "=":
            return f"{args[0]} = {args[1]}"
        if one.callee in (".__getitem__", ".__setitem__"):
            index = args[1][1:-1] if type(one.args[1]) is tuple and one.args[1] else args[1]
            return f"{args[0]}[{index}]" + "".join(f" = {value}" for value in args[2:])
        function = args.pop(0) + one.callee if one.callee.startswith(".") else one.callee
        if one.kwargs is None:
            return function
        args += [f"{key}={self._value(value, (two.kwargs or {}).get(key))}" for key, value in one.kwargs.items()]
        return f"{function}({', '.join(args)})"


def _record(trial: Trial, last: int) -> list[_Recorder]:
    """Returns what the first call and the last one do."""
    module, recorders = trial.subject.module(), []
    # A buffer that is used all the same, once the module has an alias in its place, is held by another object too.
    originals = list(module.buffers())
    aliases = {id(each): each.detach() for each in originals}
    for owner in module.modules():
        owner._buffers.update({key: aliases[id(each)] for key, each in owner._buffers.items() if each is not None})
    for call in range(last + 1):
        args, recorder = trial.subject.inputs(call), _Recorder(module, originals)
        for tensor in tensors.among(pytree.tree_leaves(args)):
            recorder.name(tensor)
        with recorder if call in (0, last) else contextlib.nullcontext():
            trial.call(module, args, "eager", call)
        recorder.note_assignments()
        recorders.append(recorder)
    return [recorders[0], recorders[-1]]


def outline(trial: Trial, failing: int) -> Json:
    """`failing` counts calls from 1, and is 0 if no call is to blame. In code, `$N$` stands for value N."""
    first, second = _record(trial, failing - 1 if failing > 1 else trial.calls[-1])
    steps = [[(each.callee, each.results) for each in recorder.statements] for recorder in (first, second)]
    if steps[0] != steps[1] or len(first.values) != len(second.values):
        first = second = second if failing > 1 else first
    speller = _Speller(first, second)
    return {
        "values": [
            {
                "role": one.role,
                "names": one.names,
                "stand_ins": [one.stand_in, two.stand_in],
                "dynamic": [
                    dim for dim, sizes in enumerate(zip(one.shape, two.shape, strict=False)) if len({*sizes}) > 1
                ],
            }
            for one, two in zip(first.values, second.values, strict=True)
        ],
        "statements": [
            {"context": one.context, "code": speller.statement(one, two), "results": one.results}
            for one, two in zip(first.statements, second.statements, strict=True)
        ],
    }
