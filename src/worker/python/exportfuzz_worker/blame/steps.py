"""Blame inside a stage: finds the step of the target after which the graph is wrong."""

import itertools
import traceback
from collections.abc import Iterable, Sequence
from types import FrameType

import torch

from ..check import graphs, places, tensors
from ..check.errors import TargetError, causes
from ..check.trial import Trial
from ..runtime.channel import Json
from . import edits, fakes, handlers
from .frozen import Frozen
from .history import History, Step
from .reference import Outcome, Reference
from .sites import Site

_MOST_CALLERS = 3
_MOST_ROWS = 8
_FAILS = "fails where the op itself does not"


def described(
    stack: Sequence[Site], evidence: str, before: Iterable[object] = (), after: Iterable[object] = ()
) -> Json:
    return {
        "stack": [site.describe() for site in stack[: 1 + _MOST_CALLERS]],
        "evidence": evidence,
        "before": list(dict.fromkeys(map(str, before)))[:_MOST_ROWS],
        "after": list(dict.fromkeys(map(str, after)))[:_MOST_ROWS],
    }


def _recorded_by(step: Step, nodes: Iterable[torch.fx.Node]) -> list[Site]:
    """A user's own code, if that made one of the nodes, or else the caller of the tracer's `create_` methods."""
    stack = next((step.stacks[node] for node in nodes if node in step.stacks), list(step.stacks.values())[-1])
    own = [i for i, site in enumerate(stack) if site.code.co_filename.startswith(tuple(places.back_ends))]
    callers = [i for i, site in enumerate(stack) if "create_" not in site.code.co_name]
    return stack[min(own or callers, default=0) :]


def _of_slip(step: Step, slip: handlers.Slip) -> Json:
    assert step.result is not None
    after = [row for row in step.result.all_rows() if row.node in slip.call.nodes]
    before = slip.row if slip.call.origin else str(slip.row).partition(" = ")[2]
    if (handler := slip.call.handler(slip.row.name)) is None:
        stack = _recorded_by(step, reversed(slip.call.nodes))
        return described(stack, "tracer", [before], after) | {"mistake": f"mistraces `{graphs.stem(slip.row.name)}`"}
    mistake = _FAILS
    if slip.actual is not None:
        mistake = edits.wrong_result(
            slip.row, slip.operands, slip.expected, slip.actual, tensors.dtype_name(slip.actual)
        )
    return described([handler], "handler", [before], after) | {"mistake": mistake}


def _of_step(own_file: str, history: History, step: Step, wrong: Outcome, last: tuple[Frozen, Outcome] | None) -> Json:
    assert step.result is not None
    calls = history.calls.of(wrong.trace) if step.is_new else []
    if slip := handlers.first_slip(calls, step.result.all_rows(), wrong.trace, last[1].trace if last else None):
        return _of_slip(step, slip)
    # A graph that was traced anew has old names on other nodes.
    edit = last and not calls and edits.wrong_edit(last[0], last[1].trace, step.result, wrong.trace)
    if not edit:
        rows = [row for row in step.result.all_rows() if row.op.startswith("call_")]
        if step.is_new:
            return described(_recorded_by(step, [row.node for row in reversed(rows)]), "tracer", after=rows)
        return described(list(step.stacks.values())[-1], "pass", after=rows)
    nodes = [row.node for row in edit.before + edit.after]
    if step.is_new:
        stack = _recorded_by(step, nodes)
        # A function that copies a graph without some nodes is a pass too. In a user's file, its branches tell more.
        is_pass = edit.removes and all(site.code.co_filename != own_file for site in stack[:1])
        blamed = described(stack, "pass" if is_pass else "tracer", edit.before, edit.after)
    else:
        stack = next((step.stacks[node] for node in nodes if node in step.stacks), list(step.stacks.values())[-1])
        blamed = described(stack, "pass", edit.before, edit.after)
    return blamed | {"mistake": edit.words}


def _first_wrong_step(own_file: str, history: History, reference: Reference, raised: bool) -> Json | None:
    """A pass may leave a graph wrong for the next to mend, so the search runs back from the end."""
    steps = history.whole_graphs()
    constants = list({id(each): each for step in steps if step.result for each in step.result.constants()}.values())
    first, last = None, None
    for step in reversed(steps):
        assert step.result is not None
        outcome = reference.judge(step.result, constants)
        if outcome and outcome.right:
            last = step.result, outcome
            break
        # A graph that fails here, and not in the target, needs something that it has not been given.
        if outcome and (raised or outcome.trace.failed is None):
            first = step, outcome
    return first and _of_step(own_file, history, *first, last)


def _seen_in_graphs(trial: Trial, history: History, error: TargetError | None, frames: list[FrameType]) -> Json | None:
    # A stage that fails before any call has seen only the first inputs, and the graph may not take the others.
    is_built = error is None or error.description["stage"] == trial.pipeline.traits.call_stage
    # A tracer may return its outputs in any order, so that counts only if nothing else is wrong.
    for in_order, call in itertools.product((False, True), trial.calls if is_built else [0]):
        reference = Reference(trial, call, in_order)
        if found := _first_wrong_step(trial.pipeline.file, history, reference, bool(error)):
            return found
    if handler := handlers.that_raised(reversed(frames)):
        return described([handler], "handler") | {"mistake": _FAILS}
    return None


def blame(trial: Trial, history: History, error: TargetError | None) -> Json | None:
    """None if every graph that could be run is right, and no handler of an op raised or misjudged its result."""
    chain = causes(error.raised) if error else []
    frames = [frame for cause in chain for frame, _ in traceback.walk_tb(cause.__traceback__)]
    # A step that raised has left its graph half edited.
    history.finish(keep=lambda step: step.frame in frames)
    with tensors.defined_memory(), torch.set_grad_enabled(trial.symptom == "gradient"):
        # A graph with wrong metadata computes the right values, and one with another stream never does.
        is_judged = error or not (trial.symptom == "metadata" or trial.has_other_stream)
        found = _seen_in_graphs(trial, history, error, frames) if is_judged else None
        is_telling = found and found["evidence"] != "tracer" and found.get("mistake") != _FAILS
        if not is_telling and (wrong := fakes.first_misjudgement(trial)):
            return described([wrong.handler], "handler", [wrong.real], [wrong.fake]) | {"mistake": wrong.mistake}
    if trial.symptom == "metadata" and trial.misrecorded and (stack := history.last_to_touch(trial.misrecorded)):
        return described(stack, "pass") | {"mistake": "leaves a node with wrong metadata"}
    return found
