"""The decomposed program, imported into Relax, compiled, and run on TVM's virtual machine."""

import dataclasses
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram

from ..relax import constants, exported, route

AFTER = "decomposed"
SOURCES = route.SOURCES


@constants.hidden
def build(program: ExportedProgram, device: str) -> Callable[..., Any]:
    return route.runner(program, route.to_relax(program, device), device)


TRAITS = dataclasses.replace(
    exported.TRAITS, position=110, seconds=0.3, use="always", share=7, component="TVM's `from_exported_program`"
)
