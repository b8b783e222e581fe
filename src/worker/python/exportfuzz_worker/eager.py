"""The reference run."""

from . import observe, snapshot, tensors
from .channel import Json
from .trial import CALLS, Trial


def run(trial: Trial) -> Json:
    """Returns the fields of the eager event."""
    module, fresh = trial.subject.module(), trial.subject.module()
    calls = []
    mutates_shared = False
    for owner, index in [*((module, index) for index in CALLS), (fresh, CALLS[-1])]:
        args = trial.subject.inputs(index)
        shared = snapshot.of_shared(tensors.among(observe.leaves_of(args)) + tensors.held_by(owner))
        calls.append(observe.call(trial.call(owner, args, "eager"), args, owner))
        mutates_shared = mutates_shared or shared.written()
    return {"calls": calls[:-1], "fresh": calls[-1], "mutates_shared": mutates_shared}
