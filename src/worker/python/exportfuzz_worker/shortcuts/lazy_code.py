"""Generates the Python of a graph module only when something asks for it.

Export recompiles its graph modules about ten times for each one that it runs. Only screening uses this, since it would
hide a pass that edits a graph and forgets to recompile.
"""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

from torch.fx import GraphModule

_recompile, _reduce = GraphModule.recompile, GraphModule.__reduce__
_GENERATED = ("forward", "_code")


class _Pending:
    """Stands in for an attribute that `recompile` sets. Each graph module has a class of its own to hold it."""

    def __init__(self, module: GraphModule, name: str) -> None:
        self._module, self._name = module, name

    def __get__(self, instance: object, owner: type) -> Any:
        _recompile(self._module)
        return getattr(owner if instance is None and self._name == "forward" else self._module, self._name)


class _PendingCode:
    """Stands in for the result of `recompile`, which only pickling reads."""

    def __init__(self, module: GraphModule) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(_recompile(self._module), name)


def _defer(module: Any) -> _PendingCode:
    if info := getattr(module.graph._codegen, "pytree_info", None):
        module._in_spec, module._out_spec = info.in_spec, info.out_spec
    for name in _GENERATED:
        setattr(type(module), name, _Pending(module, name))
    vars(module).pop("_code", None)
    for child in module.children():
        if isinstance(child, GraphModule):
            child.recompile()
    return _PendingCode(module)


def _reduce_with_code(module: GraphModule) -> Any:
    _recompile(module)
    return _reduce(module)


@contextlib.contextmanager
def enabled() -> Iterator[None]:
    with mock.patch.multiple(GraphModule, recompile=_defer, __reduce__=_reduce_with_code):
        yield
