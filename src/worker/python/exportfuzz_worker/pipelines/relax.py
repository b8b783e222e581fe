"""The decomposed program, imported into Relax, compiled, and run on TVM's virtual machine."""

from ..relax import exported, machine, snippets
from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    exported.run(trial, trial.decomposed)


REPRO = snippets.from_exported_program("program.run_decompositions()")

PIPELINE = Pipeline(run, REPRO, packages=machine.PACKAGES, prepare=machine.prepare, flat=True)
