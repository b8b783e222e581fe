"""Finds the module in a user's file, and lets the file run as it would from its own folder."""

import copy
import difflib
import inspect
import itertools
import re
import sys
import tokenize
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from ..check.errors import DefinitionError
from .arguments import Keywords

Namespace = dict[str, Any]

_MOST_CALLS = 1000


def decoded(source: str, file: str) -> str:
    """`source` was read as UTF-8. A file may declare another encoding, and Dynamo fails on one that does not."""
    if "\ufffd" not in source or not Path(file).is_file():
        return source
    try:
        with tokenize.open(file) as text:
            return text.read()
    except (SyntaxError, UnicodeError):
        line = len(re.split(r"\r\n?|\n", source.partition("\ufffd")[0]))
        raise SyntaxError("this is not UTF-8; save the file as UTF-8", (file, line, 0, "")) from None


def settle(module: types.ModuleType, file: str) -> None:
    """Nothing is undone afterwards: each user's file gets a process of its own."""
    root = folder = Path(file).parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    # For `from . import layers` and `from package import layers`.
    module.__package__ = ".".join(folder.relative_to(root).parts)
    sys.path.insert(0, str(folder))
    sys.path.append(str(root))
    sys.argv = [file]


def _is_module_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, torch.nn.Module)


def _default_name(namespace: Namespace) -> str:
    for name in ("M", "model"):
        if callable(namespace.get(name)):
            return name
    # By class, so that a second name for one does not count as another.
    classes = {value: name for name, value in namespace.items() if _is_module_class(value)}
    own = [name for value, name in classes.items() if value.__module__ == namespace["__name__"]]
    if len(own) == 1:
        return own[0]
    if own:
        raise DefinitionError(f"it has several modules ({', '.join(own)}); choose one, as in FILE.py:{own[-1]}")
    raise DefinitionError("it defines no torch.nn.Module class; add a function model() that returns the module")


def _missing(name: str, namespace: Namespace) -> DefinitionError:
    close = difflib.get_close_matches(name, [key for key, value in namespace.items() if callable(value)], n=1)
    return DefinitionError(f"it does not define '{name}'" + "".join(f"; did you mean '{key}'?" for key in close))


def _needs(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def module_maker(namespace: Namespace, name: str) -> Callable[[], torch.nn.Module]:
    """`name` is that of a class, a function or an instance; if it is empty, the file's obvious one is taken."""
    name = name or _default_name(namespace)
    if name not in namespace:
        raise _missing(name, namespace)
    found = namespace[name]
    if not callable(found):
        raise DefinitionError(f"'{name}' is not a module, nor a class or a function that makes one")
    if not isinstance(found, torch.nn.Module) and (needed := _needs(found)):
        raise DefinitionError(
            f"{name}() needs {', '.join(needed)}; add a function model() that takes nothing and returns the module"
        )

    def make() -> torch.nn.Module:
        module = found if isinstance(found, torch.nn.Module) else found()
        if not isinstance(module, torch.nn.Module):
            raise DefinitionError(f"{name}() gives {type(module).__name__}, which is not a torch.nn.Module")
        # One that the file keeps would carry its state from one run into the next.
        return copy.deepcopy(module) if any(module is kept for kept in namespace.values()) else module

    return make


def inputs_maker(namespace: Namespace, name: str) -> Callable[[], object]:
    if not callable(found := namespace.get(name)):
        raise DefinitionError(f"it needs a function {name}() that returns the arguments of forward")
    maker: Callable[[], object] = found
    return maker


def sequence(namespace: Namespace) -> list[str]:
    """If `inputs` yields the arguments of several calls, this defines a function for each, and returns their names."""
    if not inspect.isgeneratorfunction(generate := inputs_maker(namespace, "inputs")):
        return []
    if "inputs2" in namespace:
        raise DefinitionError("inputs() yields the arguments of every call, so remove inputs2()")
    count = sum(1 for _ in itertools.islice(generate(), _MOST_CALLS + 1))
    if not 0 < count <= _MOST_CALLS:
        raise DefinitionError(f"inputs() must yield the arguments of 1 to {_MOST_CALLS} calls")
    names = [f"item {position + 1} of inputs" for position in range(count)]
    for position, name in enumerate(names):
        namespace[name] = lambda position=position: next(itertools.islice(generate(), position, None))
    return names


def export_options(namespace: Namespace) -> dict[str, Any]:
    options = namespace.get("EXPORT", {})
    if not isinstance(options, Mapping):
        raise DefinitionError(
            f"EXPORT must be a dict of arguments for torch.export.export, not {type(options).__name__}"
        )
    parameters = inspect.signature(torch.export.export).parameters.values()
    allowed = [each.name for each in parameters if each.kind == each.KEYWORD_ONLY]
    for key in options.keys() - allowed:
        raise DefinitionError(f"EXPORT has {key!r}, but torch.export.export takes only {', '.join(allowed)}")
    if "dynamic_shapes" in options and "DYNAMIC" in namespace:
        raise DefinitionError("both DYNAMIC and EXPORT give dynamic_shapes; keep one of them")
    return dict(options)


def of_saved_program(file: str) -> Namespace:
    """What a file would define that loaded the program."""
    try:
        with open(file, "rb") as stream:
            example = torch.export.load(stream).example_inputs
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) else f"torch.export.load cannot read it: {error}"
        raise DefinitionError(cause) from None
    if example is None:
        raise DefinitionError("it was saved without example inputs")
    args, kwargs = example
    return {
        "model": lambda: torch.export.load(file).module(),
        "inputs": lambda: copy.deepcopy((*args, Keywords(kwargs))),
    }
