"""Notes which of some functions run. Needs Python 3.12."""

import contextlib
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any

from torch._dynamo.eval_frame import skip_code

# Python has set no use aside for this slot.
_TOOL = 3


class _Watcher:
    def __init__(self, monitoring: Any, functions: tuple[tuple[str, int], ...]) -> None:
        self.reached: set[int] = set()
        self._disable = monitoring.DISABLE
        self._positions: dict[str, dict[int, list[int]]] = {}
        for position, (file, line) in enumerate(functions):
            self._positions.setdefault(file, {}).setdefault(line, []).append(position)
        if monitoring.get_tool(_TOOL) is None:
            monitoring.use_tool_id(_TOOL, "exportfuzz")
        # It also fires while dynamo is intercepting frames.
        skip_code(_Watcher._on_start.__code__)
        monitoring.register_callback(_TOOL, monitoring.events.PY_START, self._on_start)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _on_start(self, code: types.CodeType, offset: int) -> Any:
        lines = self._positions.get(code.co_filename, {})
        positions = lines.get(code.co_firstlineno, []) + lines.get(0, [])
        self.reached.update(positions)
        return None if positions else self._disable


_watcher = functools.cache(_Watcher)


@contextlib.contextmanager
def watching(functions: list[list[Any]]) -> Iterator[set[int]]:
    """Each function is a file and its first line, or 0 for any in the file. A process is given only one list.

    Afterwards the set holds the positions of those that ran.
    """
    reached: set[int] = set()
    if not functions or not hasattr(sys, "monitoring"):
        yield reached
        return
    watcher = _watcher(sys.monitoring, tuple(map(tuple, functions)))
    watcher.reached.clear()
    yield reached
    reached |= watcher.reached
