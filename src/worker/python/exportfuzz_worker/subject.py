"""The module under test, loaded from its text for the length of one request."""

import contextlib
import itertools
import linecache
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

import torch

from . import devices, tensors
from .errors import blame
from .options import full_name

Args = tuple[Any, ...]

# Dynamo caches modules by name, so no name is used twice.
_serial = itertools.count()


class Subject:
    """Every module and tuple of inputs that it hands out is new, and equal to the last."""

    def __init__(self, namespace: dict[str, Any], file: str, device: str) -> None:
        self.file = file
        self.dynamic: Any = namespace.get("DYNAMIC")
        self._namespace = namespace
        self._move_to = None if device == "cpu" or "DEVICE" in namespace else full_name(device)
        self._on_gpu = device == "cuda"

    def seed(self, seed: int) -> None:
        """Hand-written modules draw their weights and inputs at random."""
        if self._on_gpu:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)

    def _defined(self, name: str) -> Any:
        if name not in self._namespace:
            raise NameError(f"{self.file} does not define {name}")
        return self._namespace[name]

    def module(self) -> torch.nn.Module:
        self.seed(0)
        with blame("load"):
            module = self._defined("M")()
            if not isinstance(module, torch.nn.Module):
                raise TypeError("M is not a torch.nn.Module")
            if self._move_to is not None:
                module.to(self._move_to)
                for table, key in tensors.slots(module):
                    table[key] = table[key].to(self._move_to)
        return module

    def inputs(self, call: int) -> Args:
        name = "inputs2" if call and "inputs2" in self._namespace else "inputs"
        self.seed(1 if name == "inputs" else 2)
        with blame("load"):
            args = self._defined(name)()
            if not isinstance(args, tuple | list):
                raise TypeError(f"{name}() must return a tuple of arguments, not {type(args).__name__}")
            return tuple(args if self._move_to is None else devices.move(args, self._move_to))


@contextlib.contextmanager
def _imports_from_beside(file: str) -> Iterator[None]:
    if not os.path.isfile(file):
        yield
        return
    folder = os.path.dirname(os.path.abspath(file))
    before = set(sys.modules)
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        sys.path_importer_cache.pop(folder, None)
        # The next file may have a neighbour of the same name.
        for name in set(sys.modules) - before:
            home = os.path.join(folder, name.partition(".")[0])
            path = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if path == home + ".py" or path.startswith(home + os.sep):
                del sys.modules[name]


@contextlib.contextmanager
def load(source: str, file: str, device: str, user: dict[str, str] | None = None) -> Iterator[Subject]:
    module = types.ModuleType(f"subject{next(_serial)}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    # With no modification time, linecache never checks the entry against the disk.
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    default_dtype = torch.get_default_dtype()
    try:
        with _imports_from_beside(file), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            with blame("load"):
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            yield Subject(vars(module), file, device)
    finally:
        torch.set_default_dtype(default_dtype)
        linecache.cache.pop(file, None)
        sys.modules.pop(module.__name__, None)
        # Dynamo's caches keep the module object alive.
        vars(module).clear()
