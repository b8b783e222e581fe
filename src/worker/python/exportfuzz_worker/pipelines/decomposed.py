"""The exported program, functionalized and decomposed to Core ATen."""

from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    trial.result["calls"] = trial.run_program(trial.decomposed())


REPRO = """
def build():
    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return program.run_decompositions().module()
"""

PIPELINE = Pipeline(run, REPRO)
