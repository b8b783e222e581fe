"""The check request: eager first, then each pipeline."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch.fx.config
from torch.export import ExportedProgram

from ..blame import back_end, divergence, steps
from ..blame.history import History
from ..devices import devices
from ..feedback import coverage, reach, suspects
from ..pipelines.common import plugin, registry
from ..runtime.channel import Json, Send
from ..runtime.options import Options
from ..shortcuts import lazy_code, reuse
from ..subject import loading, outline
from ..subject.arguments import Args
from . import eager, graphs, metadata, parts, places
from .errors import TargetError
from .trial import Skip, Trial


def _check_metadata(trial: Trial, program: ExportedProgram) -> None:
    args, found = trial.inputs(0), None
    # A graph that cannot run fails when it is called.
    with contextlib.suppress(TargetError), trial.stage("run"):
        found = metadata.first_misrecorded(program, args)
    if found:
        node, detail = found
        place, outputs = places.describe(places.of_node(node)), suspects.tied_outputs(program, [node])
        trial.note_breach("metadata", detail, outputs=outputs, place=place)
        trial.misrecorded = node


def _build_and_call(trial: Trial) -> list[Json]:
    pipeline, traits = trial.pipeline, trial.pipeline.traits
    traits.before(trial)
    # What a pipeline builds has to take whatever its source takes.
    if pipeline.after and not traits.retraces:
        trial.check_guards()

    def build(is_first: bool = False) -> Any:
        # Programs that draw share one stream, so none of them can be left out.
        if traits.isolates and trial.parts and not trial.draws:
            return parts.build(trial)
        # For a saved program, the shared export is that program, and `export` itself traces its module again.
        is_shared = traits.shares and not (pipeline.after is None and trial.subject.saved)
        built = trial.shared(pipeline) if is_shared else trial.build(pipeline)
        if pipeline.file:
            plugin.check_built(pipeline, built)
        if is_first and isinstance(built, ExportedProgram):
            _check_metadata(trial, built)
        return trial.module_of(built) if isinstance(built, ExportedProgram) else built

    function = build(is_first=True)

    def inputs(call: int) -> Args:
        nonlocal function
        # Each call is held against a fresh module, so state that the built one may keep has to go.
        if call and traits.may_keep_state and trial.is_stateful:
            trial.rewind()
            function = build()
        return trial.inputs(call)

    return trial.call_each(
        lambda *args, **kwargs: function(*args, **kwargs), lambda: function, inputs, traits.call_stage, judged=True
    )


def _explain(trial: Trial) -> None:
    trial.result.update(graph="", divergence=divergence.find(trial), probes=[])
    # A graph that a faulty pass has mangled may neither print nor import in pieces.
    with contextlib.suppress(Exception):
        trial.result["graph"] = graphs.text(trial.reached)
    if trial.symptom == "metadata" and (node := trial.misrecorded):
        target = graphs.target_name(node) if node.op == "call_function" else node.op
        trial.result["divergence"] = {"node": node.name, "target": target}
    # Where random numbers differ, so does each node after them.
    if trial.has_other_stream:
        return
    with contextlib.suppress(Exception):
        for call in [c for c in trial.calls if not trial.rejections.get(c)] if trial.subject.by_user else (0, 1):
            # Only in a user's module may an observation differ and be right, through rounding.
            if trial.pipeline.traits.probe and (trial.subject.by_user or not trial.result["probes"]):
                trial.result["probes"] += trial.pipeline.traits.probe(trial, call)


def _says_nothing(step: Json | None, file: str) -> bool:
    """Whether there is no step, or it says only that the user's file built a wrong graph."""
    return not step or (step["evidence"] == "tracer" and step["stack"][0]["file"] == places.short_path(file))


def _blame(trial: Trial, history: History, failure: TargetError | None) -> None:
    # A target that is faulty enough may defeat the search, and the finding then says that no step could be told.
    with contextlib.suppress(Exception):
        trial.result["step"] = steps.blame(trial, history, failure)
        if not trial.result["step"] and trial.pipeline.traits.blame_step and not trial.has_other_stream:
            trial.result["step"] = trial.pipeline.traits.blame_step(trial, failure)
        if trial.pipeline.file and failure is None and _says_nothing(step := trial.result["step"], trial.pipeline.file):
            trial.result["step"] = back_end.blame(trial, _build_and_call) or step


def _run(name: str, trial: Trial) -> Json:
    if reason := registry.status(name, trial.options).unavailable:
        return {"skipped": reason}
    if devices.cuda_is_poisoned():
        return {"skipped": "an earlier pipeline left CUDA unusable"}
    trial.rewind()
    trial.pipeline, trial.result, trial.reached, trial.rejections = registry.find(name), {}, None, {}
    trial.misrecorded = None
    history, failure = History(of_metadata=trial.symptom == "metadata"), None
    try:
        if trial.pipeline.traits.lint:
            trial.pipeline.traits.lint(trial)
        else:
            if trial.symptom and trial.pipeline.after:
                # An error would ask for this, and the history would then end with the steps of another export.
                trial.calls_that_export_takes()
            with history.recording() if trial.symptom else contextlib.nullcontext():
                trial.result["calls"] = _build_and_call(trial)
    except TargetError as error:
        if any(words and words in str(error.raised) for words in trial.backward_errors):
            return {"skipped": "it traces the backward pass ahead, and that fails in eager too"}
        trial.pipeline.traits.locate(trial, failure := error)
        # An inherited error is told from the graph on which it was first raised.
        if trial.options.searching and "outputs" not in error.description:
            error.description["outputs"] = suspects.outputs(trial.reached, error)
        trial.result["error"] = trial.describe(error)
    except Skip as skip:
        return {"skipped": str(skip)}
    if names := trial.result.pop("mistyped_nodes", None):
        nodes = [node for node in trial.source().graph.nodes if node.name in names]
        trial.result["mistyped"] = suspects.tied_outputs(trial.source(), nodes)
    if trial.explain:
        _explain(trial)
    if trial.symptom and not trial.pipeline.traits.lint:
        _blame(trial, history, failure)
    return trial.result


@contextlib.contextmanager
def _tracer_shortcuts(pipelines: list[str]) -> Iterator[None]:
    # A lint reads the nodes' stack traces.
    untraced = not any(registry.find(name).traits.lint for name in pipelines)
    traces = mock.patch.object(torch.fx.config, "do_not_emit_stack_traces", untraced, create=True)
    with reuse.enabled(), lazy_code.enabled(), traces:
        yield


def _check(request: Json, options: Options, send: Send) -> None:
    with contextlib.ExitStack() as stack:
        send("stage", name="load")
        try:
            loaded = stack.enter_context(
                loading.load(
                    request["source"], request["file"], options.device, request.get("user"), request.get("spool", "")
                )
            )
            trial = Trial(loaded, options, send, request.get("explain", False), request.get("calls", 2))
            trial.symptom, trial.screens = request.get("blame", ""), request.get("screen", False)
            trial.parts = request.get("parts", [])
            send("eager", **eager.run(trial))
            if call := request.get("user", {}).get("outline"):
                send("outline", outline=outline.outline(trial, int(call)))
        except TargetError as error:
            send("invalid", error=error.description)
            return
        if trial.screens:
            stack.enter_context(_tracer_shortcuts(request["pipelines"]))
        elif trial.symptom and options.searching:
            stack.enter_context(reuse.enabled())
        for name in request["pipelines"]:
            send("begin", pipeline=name)
            start = time.process_time()
            with reach.watching(request.get("watch", [])) as reached:
                result = _run(name, trial)
            send("result", pipeline=name, cpu=time.process_time() - start, reached=sorted(reached), **result)


def check(request: Json, options: Options, send: Send) -> None:
    start = time.process_time()
    _check(request, options, send)
    send("spent", cpu=time.process_time() - start, lines=coverage.take())
