"""The exported program, with its hierarchy of modules rebuilt."""

import torch

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    # An unflattened module checks the ranges of sizes, but no other guards.
    trial.check_guards(trial.exported())
    program = trial.exported()
    with trial.stage("unflatten"):
        module = torch.export.unflatten(program)
    trial.result["calls"] = trial.call_twice(module, module)


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return torch.export.unflatten(program)
"""

PIPELINE = Pipeline(run, REPRO)
