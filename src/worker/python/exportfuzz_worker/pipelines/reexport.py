"""The exported program's module, exported in its turn."""

import torch

from .. import arguments
from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    args, kwargs = arguments.split(trial.subject.inputs(0))
    with trial.retracing() as program:
        module = trial.module_of(program)
        with trial.stage("reexport"):
            again = torch.export.export(module, args, kwargs, dynamic_shapes=trial.subject.dynamic, strict=False)
    trial.result["calls"] = trial.run_program(again)


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return torch.export.export(program.module(), inputs(), dynamic_shapes=dynamic_shapes, strict=False).module()
"""

PIPELINE = Pipeline(run, REPRO)
