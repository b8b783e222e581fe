"""`torch.export.export`, traced by Dynamo."""

import torch

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    torch.compiler.reset()
    trial.result["calls"] = trial.run_program(trial.export(strict=True))


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=True)
    return program.module()
"""

PIPELINE = Pipeline(run, REPRO)
