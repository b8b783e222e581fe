"""Finds pipelines by name, declares them to C++, and tells whether they can run here."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import devices, pipelines
from .channel import Json
from .options import Options
from .pipeline import Pipeline, Traits


@dataclass(frozen=True)
class Status:
    unavailable: str | None
    missing_packages: tuple[str, ...] = ()
    # Whether a package that it needs is installed and fails to import.
    broken: bool = False


def built_in() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(pipelines.__path__)]


def _read(name: str, names: Mapping[str, Any], traits: Traits) -> Pipeline:
    after = names.get("AFTER", "export")
    promise, sources = names.get("PROMISE", "outputs"), tuple(names.get("SOURCES", ()))
    return Pipeline(name, names["build"], after and find(after), names.get("PARENT", after), promise, sources, traits)


@functools.cache
def find(name: str) -> Pipeline:
    module = importlib.import_module(f"{pipelines.__name__}.{name.replace('-', '_')}")
    return _read(name, vars(module), module.TRAITS)


def declaration(pipeline: Pipeline) -> Json:
    traits = pipeline.traits
    copied = ("blame", "substages", "takes_shared_mutation", "use", "seconds", "native", "moves")
    return {
        **{key: getattr(pipeline, key) for key in ("name", "parent", "promise", "sources")},
        **{key: getattr(traits, key) for key in copied},
        "after": pipeline.after and pipeline.after.name,
        "refusals": [rule._asdict() for rule in traits.refusals],
        "lint": traits.lint is not None,
        "probes": traits.probe is not None,
    }


def declarations() -> list[Json]:
    return [declaration(each) for each in sorted(map(find, built_in()), key=lambda each: each.traits.position)]


@functools.cache
def status(name: str, options: Options) -> Status:
    """Imports and prepares what the pipeline needs."""
    if name not in built_in():
        return Status(f"there is no pipeline named {name}")
    traits = find(name).traits
    problems, missing = [], []
    for module, package in traits.packages.items():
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
    return Status(devices.problem(options.device, options.sim_library) or traits.prepare(options))
