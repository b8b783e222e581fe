"""Notes which of some functions run, or which of them run certain lines. Needs Python 3.12."""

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
    def __init__(self, monitoring: Any, functions: tuple[tuple[str, int, frozenset[int]], ...]) -> None:
        self.reached: set[int] = set()
        self._monitoring = monitoring
        self._lines = [lines for _, _, lines in functions]
        self._by_line: dict[tuple[str, int], set[int]] = {}
        self._positions: dict[str, dict[int, list[int]]] = {}
        for position, (file, line, _) in enumerate(functions):
            self._positions.setdefault(file, {}).setdefault(line, []).append(position)
        if monitoring.get_tool(_TOOL) is None:
            monitoring.use_tool_id(_TOOL, "exportfuzz")
        for event, callback in ((monitoring.events.PY_START, self._on_start), (monitoring.events.LINE, self._on_line)):
            # They also fire while dynamo is intercepting frames.
            skip_code(callback.__code__)
            monitoring.register_callback(_TOOL, event, callback)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _on_start(self, code: types.CodeType, offset: int) -> Any:
        starts = self._positions.get(code.co_filename, {})
        answer = self._monitoring.DISABLE
        for position in starts.get(code.co_firstlineno, []) + starts.get(0, []):
            # Some lines, such as `else:`, have no instruction.
            lines = self._lines[position] and self._lines[position] & {line for _, _, line in code.co_lines()}
            for line in lines:
                self._by_line.setdefault((code.co_filename, line), set()).add(position)
            if lines:
                self._monitoring.set_local_events(_TOOL, code, self._monitoring.events.LINE)
            else:
                self.reached.add(position)
                answer = None
        return answer

    def _on_line(self, code: types.CodeType, line: int) -> Any:
        positions = self._by_line.get((code.co_filename, line), ())
        self.reached.update(positions)
        return None if positions else self._monitoring.DISABLE


_watcher = functools.cache(_Watcher)


@contextlib.contextmanager
def watching(functions: list[list[Any]]) -> Iterator[set[int]]:
    """Each function is a file, its first line or 0 for any in the file, and the lines that count if not all do.

    Afterwards the set holds the positions of those that ran. A process may be given only the same functions again.
    """
    reached: set[int] = set()
    if not functions or not hasattr(sys, "monitoring"):
        yield reached
        return
    watcher = _watcher(sys.monitoring, tuple((file, line, frozenset(lines)) for file, line, lines in functions))
    watcher.reached.clear()
    yield reached
    reached |= watcher.reached
