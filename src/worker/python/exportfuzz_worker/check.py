"""The check request: eager first, then each pipeline."""

import contextlib
import time

from . import devices, graphs, observe, pipelines, snapshot, subject, tensors
from .channel import Json, Send
from .errors import TargetError
from .options import Options
from .trial import CALLS, Skip, Trial


def _eager(trial: Trial) -> Json:
    module, fresh = trial.subject.module(), trial.subject.module()
    calls = []
    mutates_shared = False
    for owner, index in [*((module, index) for index in CALLS), (fresh, CALLS[-1])]:
        args = trial.subject.inputs(index)
        shared = snapshot.of_shared(tensors.among(observe.leaves_of(args)) + tensors.held_by(owner))
        calls.append(observe.call(trial.call(owner, args, "eager"), args, owner))
        mutates_shared = mutates_shared or shared.written()
    return {"calls": calls[:-1], "fresh": calls[-1], "mutates_shared": mutates_shared}


def _run(name: str, trial: Trial) -> Json:
    if reason := pipelines.status(name, trial.options).unavailable:
        return {"skipped": reason}
    if devices.cuda_is_poisoned():
        return {"skipped": "an earlier pipeline left CUDA unusable"}
    trial.rewind()
    trial.result, trial.reached = {}, None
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
    return trial.result


def check(request: Json, options: Options, send: Send) -> None:
    with contextlib.ExitStack() as stack:
        send("stage", name="load")
        try:
            loaded = stack.enter_context(subject.load(request["source"], request["file"], options.device))
            trial = Trial(loaded, options, send, request.get("explain", False))
            send("eager", **_eager(trial))
        except TargetError as error:
            send("invalid", error=error.description)
            return
        for name in request["pipelines"]:
            send("begin", pipeline=name)
            start = time.process_time()
            result = _run(name, trial)
            send("result", pipeline=name, cpu=time.process_time() - start, **result)
