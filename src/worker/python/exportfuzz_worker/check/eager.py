"""The reference run."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator

import torch

from ..runtime.channel import Json
from ..subject import arguments
from ..subject.user_subject import UserSubject
from . import caller, draws, float64, gradients, observe, snapshot, tensors
from .errors import TargetError
from .trial import Trial, seed_of


class _Rejected(Exception):
    """Eager does not take the arguments that were made for a call."""

    def __init__(self, call: int) -> None:
        self.call = call


def _is_finite(result: object) -> bool:
    pieces = [part for leaf in tensors.among(observe.leaves_of(result)) for part in tensors.parts(leaf)]
    floats = [part for part in pieces if tensors.is_ordinary(part) and part.is_floating_point()]
    return all(
        bool(part.float().isfinite().all() if part.element_size() == 1 else part.isfinite().all()) for part in floats
    )


def _changed(before: list[Json], after: list[Json]) -> list[str]:
    contents = {leaf["name"]: leaf | {"storage": 0} for leaf in before}
    return [leaf["name"] for leaf in after if contents.get(leaf["name"]) != leaf | {"storage": 0}]


def _sources(trial: Trial, owner: torch.nn.Module, args: arguments.Args, index: int) -> dict[str, torch.Tensor]:
    """A model's gradients are large, so only its first call has them. State with a history has an earlier graph."""
    is_wanted = index < (1 if trial.subject.by_user else 2) and all(each.is_leaf for each in tensors.held_by(owner))
    return gradients.sources(observe.named_state(args, owner)) if is_wanted else {}


class _Reference:
    """Makes all calls on one module, and then each on a module of its own."""

    def __init__(self, trial: Trial, stays_finite: bool = False) -> None:
        self._trial, self._stays_finite = trial, stays_finite
        self.event: Json = {"mutates_shared": False, "calls": [], "changes": []}
        self.written: dict[int, list[int]] = {}
        module = trial.subject.module()
        for index in trial.calls:
            seen, unheld = self._call(module, index)
            self.event["calls"].append(seen)
            self.written[index] = unheld()
        self.event["children"] = trial.subject.children(module)
        del module
        calls = self.event["calls"]
        distinct = trial.calls if trial.subject.by_user else trial.calls[:2]
        fresh = [self._call(trial.subject.module(), index)[0] if index else calls[0] for index in distinct]
        is_stateful = any(each["outputs"] != fresh[i % len(fresh)]["outputs"] for i, each in enumerate(calls))
        self.event["fresh"] = fresh if is_stateful else []
        self.differentiated = {i for i, each in enumerate(fresh) if "gradients" in each and "gradients" in calls[i]}

    def _call(self, owner: torch.nn.Module, index: int) -> tuple[Json, Callable[[], list[int]]]:
        trial, subject, event = self._trial, self._trial.subject, self.event
        args = subject.inputs(index)
        before = trial.observe((), args, owner)["state"] if subject.by_user else None
        # One tensor under two names is one piece of state.
        state = list({id(tensor): tensor for tensor in tensors.held_by(owner)}.values())
        shared = snapshot.of_shared(tensors.among(observe.leaves_of(args)) + state)
        sources = _sources(trial, owner, args, index)
        try:
            result = trial.call(owner, args, "eager", index)
        except TargetError:
            if subject.is_given(index):
                raise
            raise _Rejected(index) from None
        # New NaNs or infinities show data outside the model's domain, where back ends are free to differ.
        if self._stays_finite and not subject.is_given(index) and not _is_finite(result):
            raise _Rejected(index)
        event["mutates_shared"] = event["mutates_shared"] or shared.written()
        seen = trial.observe(result, args, owner)
        # Autograd refuses some backward passes, and back ends are free to differ on NaNs and infinities.
        try:
            if sources and (found := trial.backward(result, sources)) and _is_finite(found):
                seen["gradients"] = observe.described(found.items(), subject.spool)
        except TargetError as error:
            trial.backward_errors.add(str(error.raised)[:60])
        if before is not None:
            event["changes"] += [name for name in _changed(before, seen["state"]) if name not in event["changes"]]
        return seen, caller.watch(result if subject.caller_writes else ())


def _on_accepted_inputs(trial: Trial, subject: UserSubject) -> _Reference:
    """A call that fails may have changed the module, so each rejection starts the calls again."""
    module, args = subject.module(), subject.inputs(0)
    result = trial.call(module, args, "eager")
    elements = sum(
        math.prod(leaf.shape) for leaf in tensors.among(observe.leaves_of((args, result))) if not leaf.is_nested
    )
    subject.plan(module, len(trial.calls), elements)
    stays_finite, rejected = _is_finite(result), []
    del module, args, result
    while True:
        trial.calls = range(len(subject.schedule.recipes))
        try:
            reference = _Reference(trial, stays_finite)
        except _Rejected as rejection:
            if not subject.schedule[rejection.call].change:
                rejected.append(subject.describe(rejection.call))
            subject.schedule.retreat(rejection.call)
        else:
            reference.event |= {"inputs": list(map(subject.describe, trial.calls)), "rejected": rejected}
            return reference


def _in_float64(trial: Trial, calls: range) -> Iterator[Json]:
    module, shadows = trial.subject.module(), float64.Shadows()

    def forward(args: arguments.Args) -> object:
        with shadows.running():
            return arguments.apply(module, args)

    for index in calls:
        args, spool = trial.subject.inputs(index), trial.subject.spool
        sources = _sources(trial, module, args, index) if index in trial.differentiated else {}
        result = trial.call(functools.partial(forward, args), (), "eager", index)
        seen = trial.observe(result, args, module, in_float64=shadows.of if trial.subject.by_user else lambda _: None)
        with shadows.running():
            found = trial.backward(result, sources) if sources else {}
        yield seen | {"gradients": observe.described(found.items(), spool, in_float64=shadows.of)}


def _leaves(call: Json) -> list[Json]:
    return [*call["outputs"], *call["state"], *call.get("gradients", ())]


def _add_float64(trial: Trial, calls: list[Json], indices: range) -> None:
    """The calls of a model that cannot be evaluated so stay as they are."""
    with contextlib.suppress(TargetError):
        for index, wide in zip(indices, _in_float64(trial, indices), strict=True):
            twins = {leaf["name"]: leaf for leaf in _leaves(wide) if "float64" in leaf}
            for leaf in _leaves(calls[index]):
                twin = twins.get(leaf["name"])
                if twin and (twin["dtype"], twin["shape"]) == (leaf["dtype"], leaf["shape"]):
                    leaf["float64"] = twin["float64"]


def run(trial: Trial) -> Json:
    """Returns the fields of the eager event."""
    subject = trial.subject
    reference = _on_accepted_inputs(trial, subject) if isinstance(subject, UserSubject) else _Reference(trial)
    event = reference.event
    trial.differentiated = reference.differentiated
    for index, call in enumerate(event["calls"]):
        subject.seed(seed_of(index))
        trial.draws = trial.draws or call["generator"] != draws.generator_state()
    if subject.by_user:
        # A module that takes random numbers from elsewhere than PyTorch then disagrees with itself.
        event["again"] = trial.call_each(subject.module(), stage="eager", shift=10)
    # A program's results have margins from C++, which has no backward pass.
    if subject.by_user or (trial.differentiated and not trial.screens):
        _add_float64(trial, event["calls"], trial.calls)
        for index in range(1, len(event["fresh"])):
            _add_float64(trial, event["fresh"], range(index, index + 1))
    trial.is_stateful = bool(event["fresh"])
    trial.changes_state = trial.is_stateful or any(not name.startswith("input ") for name in event["changes"])
    trial.written = reference.written
    return event
