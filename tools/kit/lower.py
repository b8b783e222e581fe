"""lower.py ARCH OUT MODULE...: compiles each module with TVM, by the worker's own code, for the CPU and for a GPU.

OUT gets NAME.py, NAME.cpu.so and NAME.cuda.so. With no driver, TVM leaves CUDA source in the library, which is also
written to a .cu file that is named after its hash. left_out.json says why each other module has no files.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tvm

sys.path.insert(0, str(Path(__file__).absolute().parents[2] / "src/worker/python"))

from exportfuzz_worker.check import eager
from exportfuzz_worker.check.errors import TargetError, blame
from exportfuzz_worker.check.trial import Skip, Trial
from exportfuzz_worker.pipelines.common import registry
from exportfuzz_worker.relax import constants, route
from exportfuzz_worker.runtime.options import Options
from exportfuzz_worker.subject import loading


def _cuda_sources(module: Any) -> Iterator[str]:
    if module.kind == "cuda":
        yield module.inspect_source("cuda")
    for child in module.imports:
        yield from _cuda_sources(child)


def _lower(trial: Trial, arch: str, stem: Path) -> str | None:
    """Returns why it has written nothing, if so."""
    eager.run(trial)
    trial.pipeline = registry.find("relax")
    program = constants.without(trial.source())
    module = route.to_relax(program, "cpu")
    with blame("tvm-compile"):
        for_cpu = tvm.compile(module, "llvm")
        for_gpu = route.compile_for_gpu(module, {"kind": "cuda", "arch": arch})
    if not (sources := list(_cuda_sources(for_gpu.mod))):
        return "folded"
    for_cpu.export_library(f"{stem}.cpu.so")
    for_gpu.export_library(f"{stem}.cuda.so")
    for source in sources:
        stem.with_name(hashlib.sha256(source.encode()).hexdigest() + ".cu").write_text(source)
    # The module then stays on the CPU, and is called with no other data than its own.
    settings = '\nDEVICE = "cpu"\n' + "inputs2 = inputs\n" * ("inputs2" not in trial.subject.namespace)
    stem.with_suffix(".py").write_text(Path(trial.subject.file).read_text() + settings)
    return None


def main(arch: str, out: str, *files: str) -> None:
    Path(out).mkdir(exist_ok=True)
    left_out = {}
    for file in map(Path, files):
        with loading.load(file.read_text(), str(file), "cpu") as loaded:
            trial = Trial(loaded, Options(-1, "cpu", (), None), lambda event, /, **fields: None)
            try:
                reason = _lower(trial, arch, Path(out, file.stem))
            except TargetError as error:
                reason = "{stage}: {type}: {message:.300}".format(**error.description)
            except Skip as skip:
                reason = f"skipped: {skip}"
        if reason:
            left_out[file.stem] = reason
    Path(out, "left_out.json").write_text(json.dumps(left_out, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
