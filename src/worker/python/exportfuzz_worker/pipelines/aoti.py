"""The exported program, compiled ahead of time by AOTInductor."""

import tempfile
from typing import Any

from torch.export import ExportedProgram

from .common import compiling
from .common.pipeline import Traits

PARENT = "decomposed"
PROMISE = "state"


def build(program: ExportedProgram) -> Any:
    from torch._inductor import aoti_compile_and_package, aoti_load_package

    with tempfile.TemporaryDirectory() as folder:
        path = aoti_compile_and_package(program, package_path=f"{folder}/m.pt2")
        loaded: Any = aoti_load_package(path)
    return loaded


TRAITS = Traits(160, "AOTInductor", "compile", 8, "request", edits=True, warm_up=False, prepare=compiling.prepare)
