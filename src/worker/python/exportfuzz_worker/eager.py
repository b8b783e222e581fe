"""The reference run."""

import torch

from . import observe, snapshot, tensors
from .channel import Json
from .trial import Trial

_OTHER_SEED = 4


def run(trial: Trial) -> Json:
    """Returns the fields of the eager event."""
    event: Json = {"mutates_shared": False}

    def call(owner: torch.nn.Module, index: int) -> Json:
        args = trial.subject.inputs(index)
        shared = snapshot.of_shared(tensors.among(observe.leaves_of(args)) + tensors.held_by(owner))
        seen = trial.observe(trial.call(owner, args, "eager"), args, owner)
        event["mutates_shared"] = event["mutates_shared"] or shared.written()
        return seen

    module = trial.subject.module()
    event["calls"] = [call(module, index) for index in trial.calls]
    del module
    event["fresh"] = call(trial.subject.module(), 1)
    if trial.subject.by_user:
        # With another seed, so that a module which draws random numbers disagrees with itself.
        event["again"] = trial.call_each(trial.subject.module(), stage="eager", seed=_OTHER_SEED)
    return event
