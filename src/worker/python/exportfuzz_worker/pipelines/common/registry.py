"""Finds pipelines by name, declares them to C++, and tells whether they can run here."""

import functools
import importlib
import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import pipelines
from ...check.errors import Mistake
from ...devices import devices
from ...relax import passes
from ...runtime.channel import Json
from ...runtime.options import Options
from . import plugin
from .pipeline import Pipeline


@dataclass(frozen=True)
class Status:
    unavailable: str | None
    missing_packages: tuple[str, ...] = ()
    # Whether a package that it needs is installed and fails to import.
    broken: bool = False


# A user's file that does not load in this interpreter is kept as the mistake that it gave.
_from_files: dict[str, Pipeline | Mistake] = {}


@functools.cache
def _load(name: str) -> Pipeline:
    names = vars(importlib.import_module(f"{pipelines.__name__}.{name.replace('-', '_')}"))
    after, promise = names.get("AFTER", "export"), names.get("PROMISE", "outputs")
    parent, sources, keeps = names.get("PARENT", after) or (), tuple(names.get("SOURCES", ())), names.get("KEEPS", ())
    parents = (parent,) if isinstance(parent, str) else tuple(parent)
    return Pipeline(
        name, names["build"], after and _load(after), parents, promise, tuple(keeps), sources, names["TRAITS"]
    )


@functools.cache
def built_in() -> dict[str, Pipeline]:
    names = [module.name.replace("_", "-") for module in pkgutil.iter_modules(pipelines.__path__) if not module.ispkg]
    return {each.name: each for each in sorted(map(_load, names), key=lambda each: each.traits.position)}


def add_file(path: str) -> None:
    try:
        _from_files[Path(path).stem] = plugin.read(path, built_in())
    except Mistake as mistake:
        _from_files[Path(path).stem] = mistake


@functools.cache
def find(name: str) -> Pipeline:
    found = _from_files.get(name) or built_in().get(name)
    if found is None and "+" in name:
        return passes.pipeline(name, built_in()["relax"])
    if not isinstance(found, Pipeline):
        raise found or Mistake(f"there is no pipeline named {name}")
    return found


def declaration(pipeline: Pipeline) -> Json:
    traits = pipeline.traits
    copied = (
        "blame",
        "shipped",
        "substages",
        "takes_shared_mutation",
        "takes_new_layouts",
        "use",
        "seconds",
        "share",
        "native",
        "moves",
        "isolates",
    )
    return {
        **{key: getattr(pipeline, key) for key in ("name", "file", "parents", "promise", "keeps", "sources")},
        **{key: getattr(traits, key) for key in copied},
        "component": traits.component or traits.blame,
        "after": pipeline.after and pipeline.after.name,
        "refusals": [rule._asdict() for rule in traits.refusals],
        "lint": traits.lint is not None,
        "probes": traits.probe is not None,
    }


def declare(spec: str | None) -> Any:
    """Declares a file or a list of passes, or with neither, all the built-in pipelines."""
    if spec is None:
        return list(map(declaration, built_in().values()))
    try:
        is_file = "/" in spec or spec.lower().endswith(".py")
        return declaration(plugin.read(spec, built_in()) if is_file else find(spec))
    except Mistake as mistake:
        return {"mistake": str(mistake)}


@functools.cache
def status(name: str, options: Options) -> Status:
    """Imports and prepares what the pipeline needs."""
    try:
        traits = find(name).traits
    except Mistake as mistake:
        return Status(str(mistake))
    problems, missing = [], []
    for module, package in traits.packages.items():
        try:
            importlib.import_module(module)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name == module.partition(".")[0]:
                if package not in missing:
                    missing.append(package)
                    problems.append(f"{package} is not installed")
            else:
                problems.append(f"cannot import {module}: {error}")
    if problems:
        return Status("; ".join(problems), tuple(missing), broken=len(problems) > len(missing))
    return Status(devices.load(options.device, options.sim_library) or traits.prepare(options))
