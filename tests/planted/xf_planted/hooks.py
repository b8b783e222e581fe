"""Declares faults, and applies each as soon as the module that it patches has been imported."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

Patch = Callable[[Any], None]


class Fault(NamedTuple):
    home: str  # This module of ours declares it.
    modules: tuple[str, ...]
    patch: Patch = lambda module: None
    edit: Callable[[str], str] | None = None


FAULTS: dict[str, Fault] = {}


def rewrite(name: str, module: str, old: str | None, new: str, triggered: str | None = None) -> None:
    """Declares a fault that replaces a piece of the module's source. With no piece, the new text goes at the end.

    `triggered` is the condition of its canary, as an expression at the start of the statement that holds the piece.
    """

    def edit(source: str) -> str:
        if old is not None and source.count(old) != 1:
            # An exception could be swallowed, and a test would go on against a sound target.
            print(f"XF_PLANT: {module} does not have `{old}` once", file=sys.stderr, flush=True)
            os._exit(2)
        if old is None:
            return source + new
        if triggered:
            source = _with_canary(source, source.index(old), name, triggered)
        return source.replace(old, new)

    FAULTS[name] = Fault(sys._getframe(1).f_globals["__name__"], (module,), edit=edit)


def _with_canary(source: str, position: int, name: str, triggered: str) -> str:
    """The canary shares the line at that position, so that line numbers still agree with the file."""
    line = source.rfind("\n", 0, position) + 1
    start = len(source) - len(source[line:].lstrip())
    call = f"from xf_planted import canaries; canaries.canary({name!r}, {triggered}); "
    return source[:start] + call + source[start:]


def fault(*modules: str) -> Callable[[Patch], Patch]:
    """Declares a fault named after the decorated function, which receives each of the modules."""

    def declare(patch: Patch) -> Patch:
        FAULTS[patch.__name__] = Fault(patch.__module__, modules, patch)
        return patch

    return declare


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function or method by the decorated one, which receives the original before its arguments."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def patched(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, patched)

    return replace


class _Finder:
    def __init__(self, faults: list[Fault]) -> None:
        self._faults = faults

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        faults = [each for each in self._faults if name in each.modules]
        spec = PathFinder.find_spec(name, path, target) if faults else None
        if spec is None:
            return None
        loader: Any = spec.loader
        if edits := [each.edit for each in faults if each.edit]:
            source = functools.reduce(lambda text, edit: edit(text), edits, loader.get_source(name))
            loader.get_code = lambda name: loader.source_to_code(source, loader.path)

        @around(loader, "exec_module")
        def _(execute: Callable[[ModuleType], None], module: ModuleType) -> None:
            execute(module)
            for each in faults:
                each.patch(module)

        return spec


def patch_on_import(faults: list[Fault]) -> None:
    sys.meta_path.insert(0, _Finder(faults))
