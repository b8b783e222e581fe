"""Non-strict `torch.export.export`."""

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    trial.result["calls"] = trial.run_program(trial.exported())


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return program.module()
"""

PIPELINE = Pipeline(run, REPRO)
