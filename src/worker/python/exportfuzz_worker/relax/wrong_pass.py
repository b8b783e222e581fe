"""Finds the pass of TVM's that goes wrong, by watching which run, and building again without each."""

import contextlib
import difflib
import inspect
import traceback
from dataclasses import dataclass
from typing import Any

from ..blame import steps
from ..check import observe, places, tensors
from ..check.errors import TargetError
from ..check.trial import Trial
from ..runtime.channel import Json


@dataclass
class _Run:
    name: str
    before: Any
    after: Any = None  # It stays None if the pass raises.
    is_leaf: bool = True


def _build_and_compare(trial: Trial, runs: list[_Run], skipped: int | None = None) -> bool:
    """Returns whether the results are eager's. Each pass that is offered a module is added to `runs`."""
    import tvm

    running: list[_Run] = []

    class Watcher:
        def should_run(self, module: Any, info: Any) -> bool:
            runs.append(_Run(str(info.name), module.clone()))
            return len(runs) - 1 != skipped

        def run_before_pass(self, module: Any, info: Any) -> None:
            for outer in running:
                outer.is_leaf = False
            running.append(runs[-1])

        def run_after_pass(self, module: Any, info: Any) -> None:
            running.pop().after = module.clone()

    trial.rewind()
    with contextlib.suppress(TargetError):
        with tvm.transform.PassContext(instruments=[tvm.instrument.pass_instrument(Watcher)()]):
            built = trial.build(trial.pipeline)
            actual = [tensors.among(trial.call(built, trial.inputs(call))) for call in trial.calls]
        subject = trial.subject
        expected = [observe.leaves_of(subject.run_eagerly(subject.module(), subject.inputs(i))) for i in trial.calls]
        return all(all(map(tensors.same, tensors.among(e), a)) for e, a in zip(expected, actual, strict=True))
    return False


def _described(run: _Run, evidence: str) -> Json:
    import tvm

    old, new = (module.script().splitlines() for module in (run.before, run.after or run.before))
    changes = list(difflib.unified_diff(old, new, n=0))[2:]
    lines = ([line[1:].strip() for line in changes if line.startswith(sign) and line[1:].strip()] for sign in "-+")
    blamed = steps.described([], evidence, *lines)
    place = {"function": run.name, "file": "", "line": 0, "code": ""}
    for package in (tvm.relax.transform, tvm.relax.backend):
        with contextlib.suppress(AttributeError, OSError, TypeError):
            maker = inspect.unwrap(getattr(package, run.name))
            place |= {"file": places.short_path(inspect.getfile(maker)), "line": inspect.getsourcelines(maker)[1]}
    return blamed | {"stack": [place], "mistake": "" if run.after is None else "changes what the module computes"}


def _is_raised_by_a_native_pass(error: TargetError) -> bool:
    files = [places.short_path(frame.filename) for frame in traceback.extract_tb(error.raised.__traceback__)]
    return [file for file in files if file.startswith("tvm/") and file.endswith(".py")][-1:] == ["tvm/ir/transform.py"]


def blame(trial: Trial, error: TargetError | None) -> Json | None:
    import tvm
    import tvm_ffi

    runs: list[_Run] = []
    if error and _is_raised_by_a_native_pass(error):
        _build_and_compare(trial, runs)
        return _described([run for run in runs if run.after is None][-1], "raised")
    # A node that is wrong without the pipeline's own passes is the importer's fault.
    if trial.result["probes"] or (error and error.description["stage"] != "tvm-run"):
        return None
    # The fault may need more than these calls, such as a caller that writes to its results.
    if _build_and_compare(trial, runs):
        return None
    # Without an earlier pass, a faulty one may have nothing to work on, so the search runs back from the end.
    for number, run in reversed(list(enumerate(runs))):
        is_relax = any(isinstance(function, tvm.relax.Function) for function in run.before.functions.values())
        edits = is_relax and run.is_leaf and run.after and not tvm_ffi.structural_equal(run.before, run.after)
        if edits and _build_and_compare(trial, [], skipped=number):
            return _described(run, "relax-pass")
    return None
