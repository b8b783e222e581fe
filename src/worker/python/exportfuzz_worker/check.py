"""The check request: eager first, then each pipeline."""

import contextlib
import time

from . import coverage, devices, eager, eager_departure, graphs, pipelines, subject
from .channel import Json, Send
from .errors import TargetError
from .options import Options
from .trial import Skip, Trial


def _run(name: str, trial: Trial) -> Json:
    if reason := pipelines.status(name, trial.options).unavailable:
        return {"skipped": reason}
    if devices.cuda_is_poisoned():
        return {"skipped": "an earlier pipeline left CUDA unusable"}
    trial.rewind()
    trial.result, trial.reached, trial.admitted = {}, None, False
    try:
        pipelines.find(name).run(trial)
    except TargetError as error:
        trial.result["error"] = error.description
    except Skip as skip:
        return {"skipped": str(skip)}
    if trial.explain:
        trial.result["graph"] = ""
        # A graph that a faulty pass has mangled may not print.
        with contextlib.suppress(Exception):
            trial.result["graph"] = graphs.text(trial.reached)
        trial.result["departure"] = trial.result.get("departure") or eager_departure.find(trial)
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
