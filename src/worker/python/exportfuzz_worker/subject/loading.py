"""Loads the module under test from its text, for the length of one request."""

import contextlib
import io
import itertools
import linecache
import re
import sys
import types
from collections.abc import Iterator

import torch

from ..check.errors import blame
from ..check.spool import Spool
from . import definitions
from .subject import Subject
from .user_subject import SubmoduleSubject, UserSubject

# Dynamo caches modules by name, so no name is used twice.
_serial = itertools.count()
_CONTROL_FLOW = re.compile(r"torch\.(cond|while_loop|_higher_order_ops)\b")


@contextlib.contextmanager
def load(source: str, file: str, device: str, user: dict[str, str] | None = None, spool: str = "") -> Iterator[Subject]:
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
                if user and user.get("kind") == "saved":
                    vars(module).update(definitions.of_saved_program(file))
            with open(spool, "a+b") if spool else contextlib.nullcontext() as opened:
                large = Spool(opened) if opened else None
                if user:
                    kind = SubmoduleSubject if user.get("submodule") else UserSubject
                    yield kind(vars(module), device, user, large)
                else:
                    yield Subject(vars(module), device, large)
    finally:
        linecache.cache.pop(file, None)
        sys.modules.pop(module.__name__, None)
        # All control flow is compiled through a few functions, which would reach Dynamo's limit on recompiles.
        if _CONTROL_FLOW.search(source):
            torch.compiler.reset()
        # Dynamo's caches keep the module object alive.
        vars(module).clear()
