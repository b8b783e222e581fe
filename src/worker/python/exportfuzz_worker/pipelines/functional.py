"""The exported program, functionalized but not decomposed."""

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    with trial.retracing() as program, trial.stage("functionalize"):
        functional = program.run_decompositions({})
    trial.result["calls"] = trial.run_program(functional)


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return program.run_decompositions({}).module()
"""

PIPELINE = Pipeline(run, REPRO)
