"""The module under test, loaded from its text for the length of one request."""

import contextlib
import inspect
import io
import itertools
import linecache
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import torch

from . import arguments, definitions, devices, tensors
from .arguments import Args
from .errors import blame
from .options import full_name
from .spool import Spool

__all__ = ["Args", "Subject", "UserSubject", "load"]

# Dynamo caches modules by name, so no name is used twice.
_serial = itertools.count()


class Subject:
    """A generated module. Every module and tuple of inputs that it hands out is new, and equal to the last."""

    # Set only for a user's module, whose tensors may be large.
    spool: Spool | None = None

    def __init__(self, namespace: dict[str, Any], device: str) -> None:
        self.file: str = namespace["__file__"]
        self.dynamic: Any = namespace.get("DYNAMIC")
        self._namespace = namespace
        self._move_to = None if device == "cpu" or "DEVICE" in namespace else full_name(device)
        self._on_gpu = device == "cuda"

    @property
    def by_user(self) -> bool:
        return self.spool is not None

    def seed(self, seed: int) -> None:
        if self._on_gpu:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)

    def _make_module(self) -> torch.nn.Module:
        module: torch.nn.Module = self._namespace["M"]()
        return module

    def _make_inputs(self, name: str) -> Args:
        return tuple(self._namespace[name]())

    def module(self) -> torch.nn.Module:
        self.seed(0)
        with blame("load"):
            module = self._make_module()
            if self._move_to is not None:
                module.to(self._move_to)
                for table, key in tensors.slots(module):
                    table[key] = table[key].to(self._move_to)
        return module

    def inputs(self, call: int) -> Args:
        name = "inputs2" if call and "inputs2" in self._namespace else "inputs"
        self.seed(1 if name == "inputs" else 2)
        with blame("load"):
            args = self._make_inputs(name)
            return args if self._move_to is None else devices.move(args, self._move_to)


class UserSubject(Subject):
    """A module that a person wrote. It may go by any name, and draw its weights and inputs at random."""

    def __init__(self, namespace: dict[str, Any], device: str, name: str, spool: Spool) -> None:
        super().__init__(namespace, device)
        self.spool = spool
        self._forward = inspect.Signature()
        with blame("load"):
            self._maker = definitions.module_maker(namespace, name)
            # Before a model that may take long to build.
            definitions.inputs_maker(namespace, "inputs")

    def seed(self, seed: int) -> None:
        super().seed(seed)
        random.seed(seed)
        if (numpy := sys.modules.get("numpy")) is not None:
            numpy.random.seed(seed)

    def _make_module(self) -> torch.nn.Module:
        module = self._maker()
        # A scripted module's forward has no signature.
        with contextlib.suppress(ValueError):
            self._forward = inspect.signature(module.forward)
        return module

    def _make_inputs(self, name: str) -> Args:
        return arguments.read(definitions.inputs_maker(self._namespace, name)(), name, self._forward)


@contextlib.contextmanager
def load(source: str, file: str, device: str, user: dict[str, str] | None = None) -> Iterator[Subject]:
    module = types.ModuleType(f"subject{next(_serial)}")
    module.__file__ = file
    if user:
        definitions.settle(module, file)
        with blame("load"):
            source = definitions.decoded(source, file)
    sys.modules[module.__name__] = module
    # With no modification time, linecache never checks the entry against the disk.
    linecache.cache[file] = (len(source), None, io.StringIO(source, newline=None).readlines(), file)
    try:
        torch.default_generator.manual_seed(0)
        with torch.enable_grad():
            with blame("load"):
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            if user:
                with open(user["spool"], "a+b") as spool:
                    yield UserSubject(vars(module), device, user["name"], Spool(spool))
            else:
                yield Subject(vars(module), device)
    finally:
        linecache.cache.pop(file, None)
        sys.modules.pop(module.__name__, None)
        # Dynamo's caches keep the module object alive.
        vars(module).clear()
