"""The pipelines named relax+PASS+PASS, which run those Relax passes between the import and the compiler."""

import dataclasses
import difflib
from collections.abc import Callable
from typing import Any

from torch.export import ExportedProgram

from ..check.errors import Mistake
from ..pipelines.common.pipeline import Pipeline, stage
from . import constants, exported, route

# The name goes into those of files.
_LONGEST_NAME = 200


@stage("tvm-passes")
def run_passes(module: Any, passes: list[str]) -> Any:
    import tvm

    for name in passes:
        module = getattr(tvm.relax.transform, name)()(module)
    return module


@constants.hidden
def build(program: ExportedProgram, device: str, passes: list[str]) -> Callable[..., Any]:
    return route.runner(program, run_passes(route.to_relax(program, device), passes), device)


def _problem(name: str) -> str | None:
    import tvm

    if not hasattr(tvm.relax.transform, name):
        close = difflib.get_close_matches(name, dir(tvm.relax.transform), n=1)
        return f"tvm.relax.transform has no pass '{name}'" + "".join(f"; did you mean '{each}'?" for each in close)
    try:
        is_pass = isinstance(getattr(tvm.relax.transform, name)(), tvm.transform.Pass)
    except Exception as error:
        return f"{name}() cannot be made without arguments ({error}); write a pipeline's file for it"
    return None if is_pass else f"{name}() is not a pass"


def pipeline(name: str, relax: Pipeline) -> Pipeline:
    first, *passes = name.split("+")
    if first != relax.name or len(name) > _LONGEST_NAME:
        raise Mistake(f"{name}: write relax+PASS+PASS, in at most {_LONGEST_NAME} characters")
    try:
        problem = next(filter(None, map(_problem, passes)), None)
    except ImportError as error:
        problem = f"it needs TVM: {error}"
    if problem:
        raise Mistake(f"{name}: {problem}")
    traits = dataclasses.replace(
        relax.traits,
        blame=", ".join(passes),
        component=f"TVM's {', '.join(passes)}",
        use="request",
        script=exported.script(run_passes),
    )
    return dataclasses.replace(relax, name=name, build=build, parents=(relax.name,), traits=traits)
