"""Lets `run_decompositions` reuse the set-up that does not depend on the program.

For a small program that is five sixths of its cost. It walks the dispatcher's registrations many times over, and it
registers a dozen kernels for each of several hundred composite ops, and takes them away again. Here PyTorch's own code
does each once, and what it registered is put back whenever it would start from the same state. Only a campaign uses
this, since generated programs register no ops.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from torch._export import utils
from torch._subclasses import fake_impls
from torch.export import exported_program

_MOST_RECORDINGS = 8
_FAKE_RULES = ("op_implementations_dict", "register_op_impl", "_deregister_op_impl")


def _identity(function: Any) -> object:
    """Each new table wraps the same code in new partials."""
    if isinstance(function, functools.partial):
        return getattr(function.func, "__code__", function.func), function.args, function.keywords
    return function


def _registered(table: dict[Any, Any]) -> list[tuple[Any, dict[Any, Any], Any]]:
    return [(op, dict(op.py_kernels), fake_impls.op_implementations_dict.get(op)) for op in table]


def _install(op: Any, kernels: dict[Any, Any], fake_rule: Any) -> None:
    op.py_kernels.clear()
    op.py_kernels.update(kernels)
    op._dispatch_cache.clear()
    fake_impls._deregister_op_impl(op)
    if fake_rule is not None:
        fake_impls.register_op_impl(op)(fake_rule)


def _replaying(override: Callable[..., Any]) -> Callable[..., Any]:
    recordings: list[tuple[object, list[Any], list[Any]]] = []

    @contextlib.contextmanager
    def replay(table: dict[Any, Any], *args: Any, **kwargs: Any) -> Iterator[None]:
        start = ([_identity(function) for function in table.values()], _registered(table), args, kwargs)
        for recorded_start, inside, after in recordings:
            if recorded_start != start:
                continue
            try:
                for row in inside:
                    _install(*row)
                yield
            finally:
                for row in after:
                    _install(*row)
            return
        with override(table, *args, **kwargs):
            inside = _registered(table)
            yield
        recordings.insert(0, (start, inside, _registered(table)))
        del recordings[_MOST_RECORDINGS:]

    return replay


def _until_next_import(make: Callable[[], Any]) -> Callable[[], Any]:
    """Importing a module may register ops and decompositions. Callers edit what they get, so each gets a copy."""
    made = functools.lru_cache(maxsize=1)(lambda modules: make())
    return lambda: made(len(sys.modules)).copy()


def _default_table(make: Callable[[], Any]) -> Callable[[], Any]:
    return _until_next_import(lambda: dict(make().items()))


@functools.cache
def _replacements() -> list[tuple[Any, str, Any]]:
    """A PyTorch that is built another way is left as it is."""
    wrappers: list[tuple[Any, str, Any]] = [(utils, "_materialize_cpp_cia_ops", functools.cache)]
    wrappers += [(module, "_is_preservable_cia_op", functools.cache) for module in (utils, exported_program)]
    wrappers.append((exported_program, "_collect_all_valid_cia_ops", _until_next_import))
    wrappers.append((exported_program, "default_decompositions", _default_table))
    if all(hasattr(fake_impls, name) for name in _FAKE_RULES):
        wrappers.append((exported_program, "_override_composite_implicit_decomp", _replaying))
    return [(module, name, wrap(getattr(module, name))) for module, name, wrap in wrappers if hasattr(module, name)]


@contextlib.contextmanager
def enabled() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for module, name, replacement in _replacements():
            stack.enter_context(mock.patch.object(module, name, replacement))
        yield
