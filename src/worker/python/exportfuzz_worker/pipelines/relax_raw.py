"""The exported program as it is, in-place ops and all, imported into Relax and run."""

import dataclasses
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram

from ..relax import constants, exported, route

SOURCES = route.SOURCES


@constants.hidden
def build(program: ExportedProgram, device: str) -> Callable[..., Any]:
    return route.runner(program, route.to_relax(program, device), device)


TRAITS = dataclasses.replace(
    exported.TRAITS,
    position=120,
    seconds=0.14,
    share=1.2,
    component="TVM's `from_exported_program` without decompositions",
    shipped=False,
)
