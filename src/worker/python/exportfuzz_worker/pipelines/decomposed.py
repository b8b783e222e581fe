"""The exported program, functionalized and decomposed to Core ATen."""

from torch.export import ExportedProgram

from .common.pipeline import Traits

PARENT = "functional"
PROMISE = "state"


def build(program: ExportedProgram) -> ExportedProgram:
    lowered: ExportedProgram = program.run_decompositions()
    return lowered


TRAITS = Traits(
    100,
    "decomposition",
    "decompose",
    0.16,
    "always",
    shares=True,
    retraces=True,
    share=3,
    component="`run_decompositions`",
)
