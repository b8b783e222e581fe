"""The exported program, functionalized but not decomposed."""

from torch.export import ExportedProgram

from .common import refusals
from .common.pipeline import Traits

PROMISE = "state"


def build(program: ExportedProgram) -> ExportedProgram:
    lowered: ExportedProgram = program.run_decompositions({})
    return lowered


_REFUSALS = refusals.FUNCTIONALIZATION + refusals.SET_ON_INPUT + refusals.MUTATIONS_IN_EXPORT
TRAITS = Traits(
    90,
    "functionalization",
    "functionalize",
    0.08,
    refusals=_REFUSALS,
    shares=True,
    retraces=True,
    share=0.7,
    component="`run_decompositions`",
)
