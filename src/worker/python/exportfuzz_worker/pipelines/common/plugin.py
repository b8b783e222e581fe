"""Reads a pipeline from a user's file, and says at which line a mistake in it is."""

import ast
import contextlib
import difflib
import inspect
import os
import re
import sys
import traceback
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch.export import ExportedProgram

from ...check import places
from ...check.errors import Mistake, TargetError
from .pipeline import Pipeline, Traits

_SOURCES = ("export", "functional", "decomposed")
_PROMISES = ("outputs", "state", "aliasing")
_KEPT = ("gradients", "random", "layout")
_DECLARED = ("AFTER", "KEEPS", "PARENT", "PROMISE", "SOURCES")
# A back end that compiles takes about this long for one program, on top of its parent.
_SECONDS = 0.2


def load_file(path: str) -> Any:
    module = sys.modules[f"pipeline {path}"] = types.ModuleType(f"pipeline {path}")
    module.__file__ = path
    sys.path.append(os.path.dirname(path))
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return module


def _fail(file: str, name: str, cause: str) -> NoReturn:
    """Names the line that defines `name`, or the first if none does."""
    line = 1
    for statement in ast.parse(Path(file).read_bytes()).body:
        stored = {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        if name == getattr(statement, "name", None) or (name in stored and not hasattr(statement, "name")):
            line = statement.lineno
    raise Mistake(f"{file}:{line}: {cause}")


@contextlib.contextmanager
def _as_mistake(file: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        if isinstance(error, SyntaxError) and not lines:
            raise Mistake(f"{file}:{error.lineno or 1}: SyntaxError: {error.msg}") from None
        if isinstance(error, OSError) and not lines:
            raise Mistake(f"{file}: {error.strerror}") from None
        raise Mistake(f"{file}:{lines[-1] if lines else 1}: {type(error).__name__}: {error}") from None


def _choice(file: str, names: dict[str, Any], key: str, default: str, choices: tuple[str, ...]) -> str:
    value = names.get(key, default)
    if not isinstance(value, str) or value not in choices:
        _fail(file, key, f"{key} is {value!r}; choose {', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}")
    return value


def _function(file: str, name: str, value: Any, argument: str) -> Callable[[Any], Any]:
    try:
        inspect.signature(value).bind(None)
    except TypeError:
        _fail(file, name, f"it needs a function {name}({argument}), which takes that one argument")
    return lambda given: value(given)


def _sources(file: str, sources: Any) -> tuple[str, ...]:
    if not isinstance(sources, list | tuple) or not all(isinstance(each, str) for each in sources):
        _fail(file, "SOURCES", f"SOURCES is {sources!r}; give a list of the names of packages")
    for name in sources:
        if not places.of_package(name):
            _fail(file, "SOURCES", f"SOURCES names {name!r}, which cannot be imported")
    return tuple(sources)


def _keeps(file: str, keeps: Any) -> tuple[str, ...]:
    if not isinstance(keeps, list | tuple | set) or not all(each in _KEPT for each in keeps):
        _fail(file, "KEEPS", f"KEEPS is {keeps!r}; give a list of any of {', '.join(map(repr, _KEPT))}")
    return tuple(keeps)


def read(path: str, built_in: dict[str, Pipeline]) -> Pipeline:
    file, name = os.path.abspath(path), Path(path).stem
    if not re.fullmatch(r"\w[\w-]{0,63}", name, re.ASCII) or Path(path).suffix.lower() != ".py":
        raise Mistake(f"{path}: a pipeline's file is NAME.py, where NAME has up to 64 letters, digits, - and _")
    if name in built_in:
        raise Mistake(f"{path}: {name} is a built-in pipeline; rename the file")
    with _as_mistake(file):
        names = vars(load_file(file))
    for key in names.keys() - _DECLARED:
        if (close := difflib.get_close_matches(key, _DECLARED, 1, cutoff=0.8)) and close[0] not in names:
            _fail(file, key, f"{key} means nothing here; did you mean {close[0]}?")
    build = _function(file, "build", names.get("build"), "program")
    refuses = names.get("refuses", lambda error: isinstance(error, NotImplementedError))
    after = built_in[_choice(file, names, "AFTER", "export", _SOURCES)]
    parent = built_in[_choice(file, names, "PARENT", after.name, tuple(built_in))]
    promise = _choice(file, names, "PROMISE", "outputs", _PROMISES)
    sources = _sources(file, names.get("SOURCES", []))
    traits = Traits(
        position=0,
        blame=name,
        component=f"`{name}.py`",
        stage="build",
        seconds=parent.traits.seconds + _SECONDS,
        use="request",
        takes_shared_mutation=promise == "aliasing" and parent.traits.takes_shared_mutation,
        edits=True,
        may_keep_state=promise == "outputs",
        # A user's compiler may start threads, which would not survive the fork.
        warm_up=False,
    )
    keeps, refuses = _keeps(file, names.get("KEEPS", [])), _function(file, "refuses", refuses, "error")
    pipeline = Pipeline(name, build, after, (parent.name,), promise, keeps, sources, traits, file, refuses)
    places.back_ends.extend(pipeline_paths(pipeline))
    return pipeline


def pipeline_paths(pipeline: Pipeline) -> list[str]:
    """The files and folders of the code that the pipeline adds to PyTorch."""
    return [path for name in pipeline.sources for path in places.of_package(name)] + [pipeline.file] * bool(
        pipeline.file
    )


def check_built(pipeline: Pipeline, built: object) -> None:
    if pipeline.promise != "outputs" and not isinstance(built, torch.nn.Module | ExportedProgram):
        _fail(
            pipeline.file,
            "build",
            f"PROMISE = {pipeline.promise!r} needs a torch.nn.Module, and build() returns {type(built).__name__}",
        )
    if not callable(built) and not isinstance(built, ExportedProgram):
        _fail(pipeline.file, "build", f"build() returns {type(built).__name__}, which cannot be called")


def annotate(pipeline: Pipeline, error: TargetError) -> Any:
    """Returns the error's description, with whether the pipeline refuses and which frames are its own."""
    own = tuple(map(places.short_path, pipeline_paths(pipeline)))
    frames = [frame | {"own": frame["file"].startswith(own)} for frame in error.description["frames"]]
    refused = False
    # What export raises is judged by export's rules.
    if pipeline.refuses is not None and error.description["stage"] in ("build", "run", "backward"):
        with _as_mistake(pipeline.file):
            refused = bool(pipeline.refuses(error.raised))
    return error.description | {"frames": frames, "refused": refused}
