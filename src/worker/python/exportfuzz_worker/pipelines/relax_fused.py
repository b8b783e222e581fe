"""The route on which TVM's users ship models: parameters stay inputs, and the `zero` pipeline fuses the ops."""

import dataclasses
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram

from ..relax import constants, exported, route
from .common.pipeline import stage

AFTER = "decomposed"
PARENT = "relax"
SOURCES = route.SOURCES


@stage("tvm-passes")
def fuse(module: Any) -> Any:
    import tvm

    return tvm.relax.get_pipeline("zero")(module)


@constants.hidden
def build(program: ExportedProgram, device: str) -> Callable[..., Any]:
    from tvm.relax.frontend import detach_params

    module, params = detach_params(route.to_relax(program, device, keep_params_as_input=True))
    return route.runner(program, fuse(module), device, params.get("main", []))


_SCRIPT = exported.script(fuse, keep_params_as_input=True)
TRAITS = dataclasses.replace(
    exported.TRAITS,
    position=115,
    blame="TVM's fusion",
    seconds=0.3,
    use="always",
    script=_SCRIPT,
    component="TVM's operator fusion",
)
