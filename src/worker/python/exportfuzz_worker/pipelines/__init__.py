"""Each file here is one pipeline, named after it with `_` for `-`, and defines `PIPELINE`.

A file imports what PyTorch does not bring only inside functions, so that it loads wherever PyTorch does.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .. import devices
from ..options import Options
from ..trial import Trial


@dataclass(frozen=True)
class Pipeline:
    # Fills in `trial.result`.
    run: Callable[[Trial], None]
    # Python that defines `build()`, which returns what to call in place of `M()`. Imports belong inside functions.
    repro: str
    # Whole scripts, for kinds of fault that a comparison with eager does not show.
    scripts: Mapping[str, str] = field(default_factory=dict)
    # The modules to import, each with the pip package that has it.
    packages: Mapping[str, str] = field(default_factory=dict)
    # Runs once before the first module. Returns why the pipeline cannot work, if it cannot.
    prepare: Callable[[Options], str | None] = lambda options: None
    # Whether a run on a tiny module is cheap, and safe to fork after.
    warm_up: bool = True
    # Whether outputs come as a flat list, on no particular device, and no state is kept between calls.
    flat: bool = False
    # Whether buffers and parameters can be read from what `build()` returns.
    exposes_state: bool = True
    # The device that results end up on, if it is not the one under test.
    moves_to: Callable[[Options], str] | None = None


@dataclass(frozen=True)
class Status:
    unavailable: str | None
    missing_packages: tuple[str, ...] = ()
    # Whether a package that it needs is installed and fails to import.
    broken: bool = False


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def find(name: str) -> Pipeline:
    pipeline: Pipeline = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").PIPELINE
    return pipeline


@functools.cache
def status(name: str, options: Options) -> Status:
    """Imports and prepares what the pipeline needs."""
    if name not in names():
        return Status(f"there is no pipeline named {name}")
    pipeline = find(name)
    problems, missing = [], []
    for module, package in pipeline.packages.items():
        try:
            importlib.import_module(module)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name == module.partition(".")[0]:
                missing.append(package)
                problems.append(f"{package} is not installed")
            else:
                problems.append(f"cannot import {module}: {error}")
    if problems:
        return Status("; ".join(problems), tuple(missing), broken=len(problems) > len(missing))
    return Status(devices.problem(options.device, options.sim_library) or pipeline.prepare(options))
