"""Checks a bundle from `exportfuzz print --out` on this machine's PyTorch. It needs no network and no compiler.

Exits with 0 if everything agrees with eager, 1 if something does not, 2 if the bundle or its device cannot be used,
and 3 if the worker does not start.
"""

import argparse
import collections
import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MANIFEST_FORMAT = 1
RESULTS_FORMAT = 1
START_TIMEOUT = 600.0
EXIT_TIMEOUT = 10.0
ORACLE = Path(__file__).absolute().with_name("libxf_oracle.so")

OUT_OF_RANGE = """
import torch

class M(torch.nn.Module):
    def forward(self, x, index):
        return x[index]

def inputs():
    return torch.ones(2), torch.tensor([5])
"""


class UnusableError(Exception):
    """The bundle, or its device, cannot be used here."""


class WorkerError(Exception):
    """The worker does not start."""


@dataclass(frozen=True)
class Verdict:
    program: str
    pipeline: str
    verdict: str  # ok, differs or skipped.
    kind: str = ""
    detail: str = ""


class Worker:
    """The worker of docs/worker.md. Whatever happens to it during a request, it is ready for the next."""

    def __init__(self, main: Path, flags: list[str], timeout: float, log: Path) -> None:
        self._command = [sys.executable, str(main), *flags]
        self._timeout = timeout
        self._log = log
        log.write_bytes(b"")
        self._start()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._pending = b""
        threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "TVM_NUM_THREADS"), "1")
        with theirs, self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*self._command, "--fd", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | threads,
            )
        try:
            self.hello = self._read(START_TIMEOUT)
            if self.hello["event"] != "hello":
                raise EOFError(self.hello.get("reason"))
            self._await_child()
        except (EOFError, OSError) as error:
            self.close()
            output = self._log.read_text(errors="replace")[-2000:]
            raise WorkerError(f"the worker does not start in {sys.executable}: {error}\n{output}".strip()) from None

    def close(self) -> None:
        self._socket.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_TIMEOUT)
        self._process.kill()
        self._process.wait()

    def _read(self, timeout: float) -> Json:
        self._socket.settimeout(timeout)
        while True:
            while b"\n" not in self._pending:
                if not (received := self._socket.recv(1 << 20)):
                    raise EOFError("it closed the connection")
                self._pending += received
            line, _, self._pending = self._pending.partition(b"\n")
            # A child that dies in mid-message leaves a broken line.
            with contextlib.suppress(ValueError):
                message: Json = json.loads(line)
                return message

    def _await_child(self) -> None:
        while (message := self._read(self._timeout))["event"] != "ready":
            pass
        self.pid: int = message["pid"]

    def ask(self, **request: Any) -> list[Json]:
        """The events of the reply. The last is `done`, or else `crash` or `hang` with a `reason`."""
        events: list[Json] = []
        try:
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            while (event := self._read(self._timeout))["event"] not in ("done", "died"):
                events.append(event)
        except TimeoutError:
            event = {"event": "hang", "reason": f"no answer in {self._timeout:g} s"}
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        except (EOFError, OSError) as error:
            event = {"event": "crash", "reason": f"the worker is gone: {error}"}
        if event["event"] == "died":
            how = signal.strsignal(event["signal"]) if event["signal"] else f"exit status {event['exit']}"
            event = {"event": "crash", "reason": how}
        if event["event"] != "done" or event.get("restart"):
            try:
                self._await_child()
            except (EOFError, OSError):
                self.close()
                self._start()
        return [*events, event]


def _describe(error: Json) -> str:
    return f"{error['type']} during {error['stage']}: {' '.join(error['message'].split()):.300}"


def judge(eager: Json, result: Json, promise: str) -> tuple[str, str] | None:
    """The kind and the detail of what is wrong, if anything. The pipeline took this program where it was bundled."""
    differs, reply = ctypes.CDLL(str(ORACLE)).Differs, ctypes.create_string_buffer(1000)
    differs.restype = ctypes.c_bool
    if not differs(
        json.dumps(eager).encode(), json.dumps(result).encode(), promise.encode(), reply, ctypes.c_size_t(len(reply))
    ):
        return None
    kind, _, detail = reply.value.decode(errors="replace").partition(" ")
    return kind, detail


def _stoppage(events: list[Json]) -> tuple[str, str]:
    """Why a reply ended early."""
    stages = ["start", *(event["name"] for event in events if event["event"] == "stage")]
    for event in events:
        if event["event"] == "invalid":
            return "invalid", _describe(event["error"])
        if event["event"] in ("broken", "crash", "hang"):
            return event["event"], f"during {stages[-1]}: {event['reason']}"
    return "broken", "the worker left it unanswered"


def check_program(worker: Worker, name: str, source: str, promises: dict[str, str]) -> Iterator[Verdict]:
    """A verdict for each pipeline of `promises`, or a single one for eager if that fails."""
    left = []
    for pipeline in promises:
        if reason := worker.hello["pipelines"][pipeline]["unavailable"]:
            yield Verdict(name, pipeline, "skipped", detail=reason)
        else:
            left.append(pipeline)
    while left:
        events = worker.ask(command="check", source=source, file=name, pipelines=left)
        eager = next((event for event in events if event["event"] == "eager"), None)
        if eager is None:
            yield Verdict(name, "eager", "differs", *_stoppage(events))
            return
        results = [event for event in events if event["event"] == "result"]
        for position, result in enumerate(results):
            # What follows a device-side error is skipped, and is asked again of the next child.
            if position and "skipped" in result and events[-1].get("restart"):
                break
            pipeline = left.pop(0)
            wrong = judge(eager, result, promises[pipeline])
            yield Verdict(name, pipeline, "differs", *wrong) if wrong else Verdict(name, pipeline, "ok")
        else:
            if left:
                yield Verdict(name, left.pop(0), "differs", *_stoppage(events))


def check_recovery(worker: Worker, name: str, source: str, promises: dict[str, str]) -> Verdict:
    """Provokes a device-side assert, then runs a program that is known to pass."""
    before = worker.pid
    events = worker.ask(command="check", source=OUT_OF_RANGE, file="out_of_range.py", pipelines=[])
    if not any(event["event"] == "invalid" for event in events):
        problem = "an index out of range did not raise"
    elif not events[-1].get("restart") or worker.pid == before:
        problem = f"the worker did not restart after {_stoppage(events)[1]}"
    else:
        wrong = [each for each in check_program(worker, name, source, promises) if each.verdict != "ok"]
        problem = f"{name} fails after the restart: {wrong[0].detail}" if wrong else ""
    return Verdict("device-side assert", "restart", "differs" if problem else "ok", "error" if problem else "", problem)


def _gpu_name(worker: Worker) -> str:
    """Asked of the worker, so that this process holds no CUDA context."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "gpu_name.py")
        script.write_text("import torch\nprint(torch.cuda.get_device_name(0))\n")
        reply = worker.ask(command="script", path=str(script))[0]
    if reply.get("exit") != 0:
        raise UnusableError(f"device cuda cannot be used: {reply.get('output') or reply.get('reason')}")
    return str(reply["output"].splitlines()[-1])


@dataclass(frozen=True)
class Bundle:
    device: str
    versions: dict[str, str]
    worker: Path
    flags: list[str]
    programs: list[tuple[str, str, dict[str, str]]]  # The name, the source, and each pipeline's promise.


def read_bundle(folder: Path) -> Bundle:
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != MANIFEST_FORMAT:
            raise UnusableError(f"{path} is format {manifest['format']}, and this script reads {MANIFEST_FORMAT}")
        ctypes.CDLL(str(ORACLE))
        promises = manifest["promises"]
        if unknown := set(promises.values()) - {"outputs", "state", "aliasing"}:
            raise ValueError(f"unknown promise {unknown.pop()}")
        flags = ["--device", manifest["device"], "--pipelines", ",".join(promises)]
        if manifest["sim_library"]:
            flags += ["--sim-library", str(folder / manifest["sim_library"])]
        programs = [
            (entry["file"], (folder / entry["file"]).read_text("utf-8"), {p: promises[p] for p in entry["pipelines"]})
            for entry in manifest["programs"]
        ]
        return Bundle(manifest["device"], manifest["versions"], folder / manifest["worker"], flags, programs)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UnusableError(f"{folder} is no bundle from `exportfuzz print --out`: {error!r}") from None


def _check_all(worker: Worker, bundle: Bundle) -> Iterator[Verdict]:
    sound = None
    for name, source, promises in bundle.programs:
        verdicts = list(check_program(worker, name, source, promises))
        yield from verdicts
        if passed := {each.pipeline: promises[each.pipeline] for each in verdicts if each.verdict == "ok"}:
            sound = name, source, passed
    if bundle.device == "cuda" and sound:
        yield check_recovery(worker, *sound)


def run(bundle: Bundle, results: Path, timeout: float) -> int:
    verdicts = []
    # TVM's warnings would bury the mismatches.
    log = results.with_name("worker.log")
    with contextlib.closing(Worker(bundle.worker, bundle.flags, timeout, log)) as worker:
        hello = worker.hello
        if reason := hello["devices"][bundle.device]:
            raise UnusableError(f"device {bundle.device} is missing: {reason}")
        gpu = _gpu_name(worker) if bundle.device == "cuda" else None
        print(f"PyTorch {hello['torch']}, TVM {hello['tvm'] or 'absent'}, on {gpu or bundle.device}", flush=True)
        for name, status in hello["pipelines"].items():
            if status["unavailable"]:
                print(f"skipping {name}: {status['unavailable']}", flush=True)
        for each in _check_all(worker, bundle):
            verdicts.append(each)
            if each.verdict == "differs":
                print(f"{each.program}: {each.pipeline} differs ({each.kind}): {each.detail}", flush=True)
    tally = collections.Counter(each.verdict for each in verdicts)
    counts = {verdict: tally[verdict] for verdict in ("ok", "differs", "skipped")}
    print(f"{len(bundle.programs)} programs: {tally['ok']} ok, {tally['differs']} differ, {tally['skipped']} skipped")
    report = {
        "format": RESULTS_FORMAT,
        "device": bundle.device,
        "gpu": gpu,
        "versions": {"python": hello["python_version"], "torch": hello["torch"], "tvm": hello["tvm"]},
        "bundled_with": bundle.versions,
        "counts": counts,
        "results": [asdict(each) for each in verdicts],
    }
    results.write_text(json.dumps(report, indent=2) + "\n")
    if not tally["ok"] and not tally["differs"]:
        raise UnusableError("nothing was compared: no pipeline of this bundle runs here")
    return 1 if tally["differs"] else 0


def main() -> int:
    folder = Path(__file__).absolute().parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=folder / "results.json", help="where to write the results")
    parser.add_argument("--timeout", type=float, default=120, help="the seconds after which a stage counts as hung")
    arguments = parser.parse_args()
    if not 0 < arguments.timeout < 1e9:
        parser.error("--timeout must be a positive number of seconds")
    if arguments.results.is_dir() or not os.access(arguments.results.parent, os.W_OK):
        parser.error(f"cannot write {arguments.results}; name another file with --results")
    try:
        return run(read_bundle(folder), arguments.results, arguments.timeout)
    except (UnusableError, WorkerError) as error:
        print(f"gpu_check: {error}", file=sys.stderr)
        return 2 if isinstance(error, UnusableError) else 3


if __name__ == "__main__":
    sys.exit(main())
