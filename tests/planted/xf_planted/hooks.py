"""Declares faults, and applies each as soon as the module that it patches has been imported."""

import functools
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

Patch = Callable[[Any], None]


class Fault(NamedTuple):
    modules: tuple[str, ...]
    patch: Patch


FAULTS: dict[str, Fault] = {}


def fault(*modules: str) -> Callable[[Patch], Patch]:
    """Declares a fault named after the decorated function, which receives each of the modules."""

    def declare(patch: Patch) -> Patch:
        FAULTS[patch.__name__] = Fault(modules, patch)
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
        patches = [each.patch for each in self._faults if name in each.modules]
        spec = PathFinder.find_spec(name, path, target) if patches else None
        if spec is None:
            return None

        @around(spec.loader, "exec_module")
        def _(execute: Callable[[ModuleType], None], module: ModuleType) -> None:
            execute(module)
            for patch in patches:
                patch(module)

        return spec


def patch_on_import(faults: list[Fault]) -> None:
    sys.meta_path.insert(0, _Finder(faults))
