"""The exported program, saved and loaded again."""

import io

import torch

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    program, file = trial.exported(), io.BytesIO()
    with trial.stage("serialize"):
        torch.export.save(program, file)
        file.seek(0)
        loaded = torch.export.load(file)
    trial.result["calls"] = trial.run_program(loaded)


REPRO = """
def build():
    import io

    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return torch.export.load(file).module()
"""

PIPELINE = Pipeline(run, REPRO)
