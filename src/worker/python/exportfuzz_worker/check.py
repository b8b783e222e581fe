"""The check request: eager first, then each pipeline."""

import contextlib
import time

from torch.export import ExportedProgram

from . import coverage, devices, divergence, eager, graphs, registry, subject
from .arguments import Args
from .channel import Json, Send
from .errors import TargetError
from .options import Options
from .trial import Skip, Trial


def _build_and_call(trial: Trial) -> list[Json]:
    pipeline, traits = trial.pipeline, trial.pipeline.traits
    traits.before(trial)
    # What a pipeline builds has to take whatever its source takes.
    rejection = trial.check_guards() if pipeline.after and not traits.retraces else None

    def inputs(call: int) -> Args:
        if call and rejection is not None:
            raise rejection
        return trial.inputs(call)

    built = trial.shared(pipeline) if traits.shares else trial.build(pipeline)
    function = trial.module_of(built) if isinstance(built, ExportedProgram) else built
    return trial.call_each(function, inputs=inputs, stage=traits.call_stage, flat=pipeline.promise == "outputs")


def _explain(trial: Trial) -> None:
    trial.result.update(graph="", divergence=divergence.find(trial), probes=[])
    # A graph that a faulty pass has mangled may neither print nor import in pieces.
    with contextlib.suppress(Exception):
        trial.result["graph"] = graphs.text(trial.reached)
    with contextlib.suppress(Exception):
        for call in (0, 1):
            # Only in a user's module may an observation differ and be right, through rounding.
            if trial.pipeline.traits.probe and (trial.subject.by_user or not trial.result["probes"]):
                trial.result["probes"] += trial.pipeline.traits.probe(trial, call)


def _run(name: str, trial: Trial) -> Json:
    if reason := registry.status(name, trial.options).unavailable:
        return {"skipped": reason}
    if devices.cuda_is_poisoned():
        return {"skipped": "an earlier pipeline left CUDA unusable"}
    trial.rewind()
    trial.pipeline, trial.result, trial.reached, trial.admitted = registry.find(name), {}, None, False
    try:
        if trial.pipeline.traits.lint:
            trial.pipeline.traits.lint(trial)
        else:
            trial.result["calls"] = _build_and_call(trial)
    except TargetError as error:
        trial.pipeline.traits.locate(trial, error)
        trial.result["error"] = error.description
    except Skip as skip:
        return {"skipped": str(skip)}
    if trial.explain:
        _explain(trial)
    return trial.result


def _check(request: Json, options: Options, send: Send) -> None:
    with contextlib.ExitStack() as stack:
        send("stage", name="load")
        try:
            loaded = stack.enter_context(
                subject.load(request["source"], request["file"], options.device, request.get("user"))
            )
            trial = Trial(loaded, options, send, request.get("explain", False))
            send("eager", **eager.run(trial))
        except TargetError as error:
            send("invalid", error=error.description)
            return
        for name in request["pipelines"]:
            send("begin", pipeline=name)
            start = time.process_time()
            result = _run(name, trial)
            send("result", pipeline=name, cpu=time.process_time() - start, **result)


def check(request: Json, options: Options, send: Send) -> None:
    start = time.process_time()
    _check(request, options, send)
    send("spent", cpu=time.process_time() - start, lines=coverage.take())
