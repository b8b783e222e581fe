"""The exported program, compiled ahead of time by AOTInductor."""

import os
import tempfile

import torch

from .. import compiling
from ..subject import Args
from ..trial import Trial
from . import Pipeline


def run(trial: Trial) -> None:
    def inputs(call: int) -> Args:
        if call:
            trial.check_guards(trial.exported())
        return trial.subject.inputs(call)

    program = trial.export()  # Inductor's passes edit the graph.
    with tempfile.TemporaryDirectory() as folder:
        with trial.stage("compile"):
            package = torch._inductor.aoti_compile_and_package(program, package_path=os.path.join(folder, "m.pt2"))
            compiled = torch._inductor.aoti_load_package(package)
        trial.result["calls"] = trial.call_twice(compiled, None, inputs)


REPRO = """
def build():
    from torch._inductor import aoti_compile_and_package, aoti_load_package

    program = torch.export.export(M(), inputs(), dynamic_shapes=dynamic_shapes, strict=False)
    return aoti_load_package(aoti_compile_and_package(program, inductor_configs={"emulate_precision_casts": True}))
"""

PIPELINE = Pipeline(run, REPRO, prepare=compiling.prepare_inductor, warm_up=False, exposes_state=False)
