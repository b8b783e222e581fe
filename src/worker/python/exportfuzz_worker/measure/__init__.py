"""The `measure` request: what each stage costs on one module.

Counts depend on what the target has cached. So this process only warms up, always in the same way, and each stage
runs in a fork: of this process, or of the one that ran the stage before it.

A process that has used CUDA cannot fork. So on a device, each fork of this one warms up and runs those stages itself.
"""

import contextlib
import functools
import gc
import os
import resource
import statistics
import sys
import traceback
from collections.abc import Callable, Collection, Iterable
from typing import Any

import torch

from ..check.errors import TargetError, blame
from ..runtime import forks, processes
from ..runtime.channel import Json, Send
from ..subject import loading, subject
from . import gauges, stages

_FILE = "workload.py"


def _warm_up(sources: Iterable[str], names: Collection[str], device: str, send: Send) -> None:
    """Gets lazy imports and one-off tables out of the way."""
    # When a collection happens would decide which stage pays for it, and for the callbacks that it sets off.
    gc.disable()
    for source in sources:
        with loading.load(source, _FILE, device) as loaded:
            products: dict[str | None, Any] = {None: None}
            for name in names:
                stage = stages.STAGES[name]
                send("stage", name=f"the warm-up of {name}")
                # A stage that fails here fails again when it is measured, and is reported then.
                with contextlib.suppress(Exception):
                    products[name] = stage.prepare(loaded, products[stage.parent])()
    torch.compiler.reset()
    gc.collect()
    gc.freeze()


@functools.cache
def _prepare_process(sources: tuple[str, ...], device: str, send: Any) -> None:
    warm_up = functools.partial(_warm_up, sources, stages.STAGES, device, send)
    if device == "cpu":
        warm_up()
    else:
        forks.import_for(warm_up)


class _Walk:
    """One request's way down the tree of stages."""

    def __init__(self, loaded: subject.Subject, request: Json, send: Send) -> None:
        self._subject = loaded
        self._request = request
        self._send = send
        self._released = 0.0
        # The module's own tally of its `__torch_function__`.
        self._tally: dict[str, int] = loaded.namespace.get("TALLY", {})

    def _eager(self) -> None:
        module, args = self._subject.module(), self._subject.inputs(0)
        with blame("eager"):
            module(*args)
            counters = dict(self._tally)
            seconds = statistics.median(gauges.timed(lambda: module(*args))[1] for _ in range(15))
        self._send("measured", stage="eager", seconds=[seconds], counters=counters, yardstick=gauges.yardstick())

    def _first_run(self, stage: stages.Stage, given: Any) -> tuple[Any, float, Json]:
        """The stage's product, its CPU seconds and its counters."""
        work = stage.prepare(self._subject, given)
        self._tally.update(dict.fromkeys(self._tally, 0))
        memory = gauges.memory_mb()
        with gauges.watching_guards() as guards:
            (product, calls), seconds = gauges.timed(lambda: gauges.count_calls(work))
        counters = {"python_calls": calls, "peak_memory_mb": max(gauges.peak_memory_mb() - memory, 0), **self._tally}
        counters["released_memory_mb"] = self._released
        if stage.nodes is not None:
            counters["graph_nodes"] = stage.nodes(product)
        if stage.guarded:
            counters["guards"] = guards()
        return product, seconds, counters

    def _catch_up(self, name: str, given: Any) -> Any:
        """Returns the product that the stage starts from."""
        if self._subject.device == "cpu":
            return given
        _warm_up(self._request["warm_up"], stages.lineage(name), self._subject.device, self._send)
        for each in stages.lineage(name)[:-1]:
            given = stages.STAGES[each].prepare(self._subject, given)()
        self._released = gauges.release_free_memory()
        gauges.forget_peak_memory()
        return given

    def _stage(self, name: str, given: Any) -> None:
        stage, repeats, seconds = stages.STAGES[name], self._request["repeats"], []
        with blame(name):
            given = self._catch_up(name, given)
            product, first, counters = self._first_run(stage, given)
            for _ in range(repeats if gauges.COUNTING_IS_CHEAP else max(repeats, 1)):
                work = stage.prepare(self._subject, given)
                gc.collect()
                seconds.append(gauges.timed(work)[1])
        self._send("measured", stage=name, seconds=seconds or [first], counters=counters, yardstick=gauges.yardstick())
        if self._subject.device == "cpu":
            self.descend(name, product)

    def _count(self, name: str, given: Any) -> None:
        """The profiler would spoil the stage's time, so it gets a fork of its own."""
        with contextlib.suppress(Exception):
            work = stages.STAGES[name].prepare(self._subject, self._catch_up(name, given))
            self._send("counted", stage=name, functions=gauges.calls_by_function(work))

    def _fork(self, name: str, body: Callable[[], None]) -> bool:
        """Returns whether the fork lived to the end."""
        self._send("stage", name=name)
        parent = os.getpid()
        self._released = gauges.release_free_memory()
        if (child := os.fork()) == 0:
            try:
                processes.die_with_parent(parent)
                _, ceiling = resource.getrlimit(resource.RLIMIT_CPU)
                with contextlib.suppress(ValueError):  # The ceiling is lower already.
                    resource.setrlimit(resource.RLIMIT_CPU, (self._request["cpu_limit"], ceiling))
                body()
            except TargetError as error:
                self._send("failed", stage=name, needed_by=stages.below(name), error=error.description)
            except BaseException:
                self._send("broken", reason=traceback.format_exc())
            finally:
                os._exit(0)
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            self._send("failed", stage=name, needed_by=stages.below(name), signal=max(-code, 0), exit=max(code, 0))
        return not code

    def descend(self, parent: str | None, product: Any) -> None:
        if parent is None:
            self._fork("eager", self._eager)
        for name in stages.children(parent):
            if {name, *stages.below(name)} & set(self._request["stages"]):
                lived = self._fork(name, functools.partial(self._stage, name, product))
                if lived and name in self._request["count"]:
                    self._fork(name, functools.partial(self._count, name, product))
                if lived and self._subject.device != "cpu":
                    self.descend(name, None)


def run(request: Json, device: str, send: Send) -> None:
    _prepare_process(tuple(request["warm_up"]), device, send)
    send("versions", torch_commit=torch.version.git_version, tvm=getattr(sys.modules.get("tvm"), "__version__", None))
    with loading.load(request["source"], _FILE, device) as loaded:
        _Walk(loaded, request, send).descend(None, None)
