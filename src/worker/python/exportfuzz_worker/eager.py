"""The reference run."""

import itertools
from collections.abc import Callable

import torch

from . import caller, observe, snapshot, tensors
from .channel import Json
from .trial import Trial

_OTHER_SEED = 4


def run(trial: Trial) -> Json:
    """Returns the fields of the eager event."""
    event: Json = {"mutates_shared": False, "calls": []}

    def call(owner: torch.nn.Module, index: int) -> tuple[Json, Callable[[], list[int]]]:
        args = trial.subject.inputs(index)
        # One tensor under two names is one piece of state.
        state = list({id(tensor): tensor for tensor in tensors.held_by(owner)}.values())
        shared = snapshot.of_shared(tensors.among(observe.leaves_of(args)) + state)
        result = trial.call(owner, args, "eager")
        event["mutates_shared"] = event["mutates_shared"] or shared.written()
        return trial.observe(result, args, owner), caller.watch(result if trial.subject.caller_writes else ())

    module, written = trial.subject.module(), {}
    for index in trial.calls:
        seen, unheld = call(module, index)
        event["calls"].append(seen)
        written[index] = unheld()
    if trial.subject.by_user:
        event["children"] = trial.subject.children(module)
    del module
    event["fresh"], _ = call(trial.subject.module(), 1)
    fresh = itertools.cycle([event["calls"][0], event["fresh"]])
    trial.is_stateful = any(each["outputs"] != next(fresh)["outputs"] for each in event["calls"])
    if trial.subject.by_user:
        # With another seed, so that a module which draws random numbers disagrees with itself.
        event["again"] = trial.call_each(trial.subject.module(), stage="eager", seed=_OTHER_SEED)
    trial.written = written
    return event
