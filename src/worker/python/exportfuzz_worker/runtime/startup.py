"""Sets PyTorch up, warms the pipelines, and describes the installation."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import itertools
import logging
import os
import platform
import sys
import warnings
from pathlib import Path
from unittest import mock

import torch

from ..check import check, places
from ..devices import devices
from ..feedback import coverage
from ..pipelines.common import registry
from ..pipelines.common.pipeline import Pipeline
from . import forks
from .channel import Json
from .options import Options

PROTOCOL = 1

_WARM_UP = """
import torch

class M(torch.nn.Module):
    def forward(self, x):
        return x + 1

def inputs():
    return (torch.ones(2),)
"""


def _silence() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def _libtorch() -> str:
    for line in Path("/proc/self/maps").read_text().splitlines():
        if line.endswith("/libtorch_cpu.so"):
            return os.path.realpath(line[line.index("/") :])
    return ""


@functools.cache
def _fingerprint(package: str) -> str:
    """A source tree can be rebuilt and keep its version, so this goes by the sizes and times of its files."""
    paths = places.of_package(package)
    for folder, inner, files in itertools.chain(*map(os.walk, paths)):
        inner[:] = sorted(set(inner) - {"__pycache__", "include"})
        paths += [os.path.join(folder, name) for name in sorted(files)]
    digest = hashlib.sha256()
    for path in paths:
        with contextlib.suppress(OSError):
            if path.endswith((".py", ".so")):
                status = os.stat(path)
                digest.update(f"{status.st_size} {status.st_mtime_ns} ".encode())
    return digest.hexdigest()[:16]


@functools.cache
def _own_version(pipeline: Pipeline) -> str:
    """A user's pipeline has no version, and its findings have to be rechecked when it changes."""
    digest = hashlib.sha256(Path(pipeline.file).read_bytes())
    digest.update("".join(map(_fingerprint, pipeline.sources)).encode())
    return digest.hexdigest()[:8]


def fingerprint(name: str) -> str:
    pipeline = registry.find(name)
    packages = sorted({"torch", *(source.partition(".")[0] for source in pipeline.sources)})
    return " ".join(map(_fingerprint, packages)) + (_own_version(pipeline) if pipeline.file else "")


def _warm_up(options: Options, names: list[str]) -> None:
    request = {"source": _WARM_UP, "file": "warm_up.py", "pipelines": names, "screen": options.searching}
    # Export sets this flag to the value that it had, which for good stops cuDNN from following `fp32_precision`.
    with contextlib.suppress(Exception), mock.patch.object(torch._C, "_set_cudnn_allow_tf32", lambda allow: None):
        check.check(request, dataclasses.replace(options, device="cpu"), lambda event, /, **fields: None)


def prepare(options: Options) -> Json:
    """Returns the fields of the hello event."""
    _silence()
    if options.device == "cuda":
        # cuDNN's TF32 would leave the reference three digits. Unlike PyTorch's flags, this cannot clash with a model's.
        os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")
    if options.device == "sim":
        devices.load_sim(options.sim_library)
    for file in options.pipeline_files:
        registry.add_file(file)
    statuses = {name: registry.status(name, options) for name in options.pipelines}
    usable = {name: registry.find(name) for name in statuses if statuses[name].unavailable is None}
    warm = [name for name, pipeline in usable.items() if pipeline.traits.warm_up]
    if options.searching:
        coverage.start(usable.values())
    if warm and options.device == "cuda":
        # Tracing initialises CUDA whenever there is a GPU.
        forks.import_for(lambda: _warm_up(options, warm))
    elif warm:
        # The first run imports modules that register kernels, so set-up settles only in the second.
        for _ in range(2 if options.searching else 1):
            _warm_up(options, warm)
    # Some packages reset the filters when they are imported.
    _silence()
    others = {"numpy"} | {package for pipeline in usable.values() for package in pipeline.traits.packages.values()}
    versions = {name: version for name in sorted(others - {"apache-tvm"}) if (version := _version(name))}
    sim = devices.sim_so_far(options.sim_library)
    no_cuda = devices.cuda_problem(options.device)
    return {
        "protocol": PROTOCOL,
        "python": sys.executable,
        "python_version": platform.python_version(),
        "torch": str(torch.__version__),
        "tvm": getattr(sys.modules.get("tvm"), "__version__", None) or _version("apache-tvm"),
        "libtorch": _libtorch(),
        "sim_library": sim.library,
        "packages": versions | {f"{name}.py": _own_version(each) for name, each in usable.items() if each.file},
        "devices": {
            "cpu": None,
            "sim": sim.problem,
            "cuda": no_cuda,
        },
        "free_gpu_memory": [] if no_cuda else forks.ask(devices.free_megabytes) or [],
        "pipelines": {name: dataclasses.asdict(found) for name, found in statuses.items()},
    }
