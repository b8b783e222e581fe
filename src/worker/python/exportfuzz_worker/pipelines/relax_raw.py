"""The exported program as it is, in-place ops and all, imported into Relax and run."""

from ..relax import exported, machine, snippets
from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    exported.run(trial, trial.exported)


REPRO = snippets.from_exported_program("program")

PIPELINE = Pipeline(run, REPRO, packages=machine.PACKAGES, prepare=machine.prepare, flat=True)
