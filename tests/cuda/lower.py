"""lower.py ARCH OUT MODULE...: writes TVM's CUDA source for each module, by the worker's own code.

OUT gets a .cu file for each module that has a kernel. rest.json has the others: `refused`, with the error, and
`folded`, whose outputs TVM computes while compiling.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).absolute().parents[2] / "src/worker/python"))

from exportfuzz_worker import loading, registry
from exportfuzz_worker.errors import TargetError
from exportfuzz_worker.options import Options
from exportfuzz_worker.relax import route
from exportfuzz_worker.trial import Trial


def imported(path):
    with loading.load(path.read_text(), str(path), "cpu") as loaded:
        trial = Trial(loaded, Options(-1, "cpu", (), None), lambda event, /, **fields: None)
        trial.pipeline = registry.find("relax")
        return route.to_relax(trial.source(), "cpu")


def cuda_sources(module):
    if module.kind == "cuda":
        yield module.inspect_source("cuda")
    for child in module.imports:
        yield from cuda_sources(child)


def main(arch, out, *paths):
    import tvm

    gpu = tvm.target.Target({"kind": "cuda", "arch": arch})
    refused, folded = {}, []
    for path in map(Path, paths):
        try:
            module = imported(path)
        except TargetError as error:
            refused[path.stem] = error.description
            continue
        if source := "".join(cuda_sources(route.compile_for_gpu(module, gpu).mod)):
            Path(out, path.stem + ".cu").write_text(source)
        else:
            folded.append(path.stem)
    Path(out, "rest.json").write_text(json.dumps({"refused": refused, "folded": folded}))


if __name__ == "__main__":
    main(*sys.argv[1:])
