"""Readings of this process: its Python calls, its memory, and how fast the machine runs it just now."""

import contextlib
import cProfile
import ctypes
import functools
import itertools
import operator
import resource
import statistics
import sys
from collections.abc import Callable, Iterator, Sized
from pathlib import Path
from typing import Any
from unittest import mock

from torch._guards import GuardsContext

from ..check import places

_MONITORING: Any = getattr(sys, "monitoring", None)  # Since Python 3.12.
_RESOLUTION = 1e-6

# Whether work that is being counted can be timed as well. The older profiler doubles its time.
COUNTING_IS_CHEAP = _MONITORING is not None


def count_calls(work: Callable[[], Any]) -> tuple[Any, int]:
    """What `work` returns, and how many Python functions it entered."""
    if _MONITORING is None:
        profile = cProfile.Profile(subcalls=False, builtins=False)
        return profile.runcall(work), sum(entry.callcount for entry in profile.getstats())
    # A cache with no room counts its calls in C. A callback in Python would cost as much as the profiler.
    counter = functools.lru_cache(maxsize=0)(operator.is_)
    tool, event = _MONITORING.PROFILER_ID, _MONITORING.events.PY_START
    _MONITORING.use_tool_id(tool, "exportfuzz")
    _MONITORING.register_callback(tool, event, counter)
    _MONITORING.set_events(tool, event)
    try:
        return work(), counter.cache_info().misses
    finally:
        _MONITORING.set_events(tool, 0)
        _MONITORING.free_tool_id(tool)


def calls_by_function(work: Callable[[], Any]) -> dict[str, list[int]]:
    """For each function of the targets: how often `work` entered it, and how many calls were made while it ran."""
    # With a clock that ticks at each call and each return, a function's time is twice the calls within it.
    profile = cProfile.Profile(itertools.count().__next__, 1, subcalls=False, builtins=False)
    # What a stage did before it raised may show why it did.
    with contextlib.suppress(Exception):
        profile.runcall(work)
    counts: dict[str, list[int]] = {}
    for entry in profile.getstats():
        if not isinstance(code := entry.code, str) and places.is_target(code.co_filename):
            name = f"{places.short_path(code.co_filename)}:{getattr(code, 'co_qualname', code.co_name)}"
            calls, within = counts.get(name, (0, 0))
            counts[name] = [calls + entry.callcount, within + round(entry.totaltime + entry.callcount) // 2]
    return counts


@contextlib.contextmanager
def watching_guards() -> Iterator[Callable[[], int]]:
    """Gives a way to count the guards that Dynamo made in the block. An exported program keeps none of them."""
    sets: list[Sized] = []
    create = GuardsContext.__init__

    def remember(context: GuardsContext) -> None:
        create(context)
        # Dynamo drops this inner set when it is done.
        sets.append(context.dynamo_guards.inner)

    with mock.patch.object(GuardsContext, "__init__", remember):
        yield lambda: sum(map(len, sets))


def _cpu_seconds() -> float:
    """Under a limit on CPU time, `time.process_time` moves only at the kernel's ticks."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """What `work` returns, and its CPU seconds."""
    start = _cpu_seconds()
    return work(), max(_cpu_seconds() - start, _RESOLUTION)


def _status_mb() -> dict[str, float]:
    rows = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return {row[0].rstrip(":"): int(row[1]) / 1024 for row in rows if row[-1] == "kB"}


def memory_mb() -> float:
    """Without the pages of libraries, which a fork maps again as it touches them."""
    status = _status_mb()
    return status["VmRSS"] - status.get("RssFile", 0)


def peak_memory_mb() -> float:
    """The most that `memory_mb` has been since this process was forked."""
    status = _status_mb()
    return status["VmHWM"] - status.get("RssFile", 0)


def forget_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def release_free_memory() -> float:
    """Gives the heap's free pages back, and returns how many megabytes they were.

    A stage that reused them would seem to need no memory, and how many an earlier stage leaves varies from run to run.
    """
    before = memory_mb()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    return max(before - memory_mb(), 0)


def _tree(depth: int) -> dict[str, Any]:
    return {f"{side}{depth}": _tree(depth - 1) for side in "ab"} if depth else {}


def yardstick() -> float:
    """CPU seconds for a little work that involves no target. Stored results rely on it never changing."""
    return statistics.median(timed(lambda: repr(_tree(11)))[1] for _ in range(3))
