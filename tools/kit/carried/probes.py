"""The kit's checks. Each runs one process, and yields what it has tried with each outcome."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Outcomes = Iterator[tuple[str, str]]

FOUNDING = "export,strict,functional,decomposed,portable,moved"
# A process has this long to end after SIGTERM.
GRACE = 5


class UnfinishedError(Exception):
    """A process broke or ran out of time. Its outcomes until then have been yielded."""

    def __init__(self, text: str, status: int = 3) -> None:
        super().__init__(text)
        self.status = status


@dataclass
class Runner:
    """Runs one process in the kit's folder. All that it prints goes straight to the log, so none of it is ever lost."""

    kit: Path
    log: Path
    seconds: float
    stopped: threading.Event = field(default_factory=threading.Event)
    status: int | None = None  # It stays None if the process had to be ended.

    def run(self, *args: object) -> list[Any]:
        """Returns each line of its output that is JSON."""
        deadline, command = time.monotonic() + self.seconds, [sys.executable, "-B", "-u", *map(str, args)]
        with self.log.open("w") as log, subprocess.Popen(command, cwd=self.kit, stdout=log, stderr=log) as process:
            while process.poll() is None and time.monotonic() < deadline and not self.stopped.wait(0.1):
                pass
            self.status = process.poll()
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE)
            process.kill()
        lines = []
        for line in self.log.read_bytes().splitlines():
            with contextlib.suppress(ValueError):
                lines += [json.loads(line)] if line.startswith((b"{", b"[")) else []
        return lines

    def require(self, is_whole: bool) -> None:
        if self.status is None:
            raise UnfinishedError("it was stopped" if self.stopped.is_set() else f"it took over {self.seconds:.0f} s")
        if not is_whole:
            ending = self.log.read_text(errors="replace").strip()[-1500:]
            raise UnfinishedError(f"exit {self.status}: {ending}", 2 if self.status == 2 else 3)


def check(runner: Runner, folder: str, device: str, pipelines: str, *flags: str) -> Outcomes:
    """A module that mixes in a CPU tensor fails in eager on a second device, which is an outcome too."""
    flags = ("--json", "--device", device, "--pipelines", pipelines, *flags)
    lines = runner.run("-m", "exportfuzz", "check", folder, *flags)
    for line in lines:
        for result in line["results"]:
            yield f"{line['file']} on {result['pipeline']}", f"{result['verdict']} {result['kind']}".strip()
        yield line["file"], line["outcome"]
    files = {f"{folder}/{file.name}" for file in (runner.kit / folder).iterdir() if file.suffix in (".py", ".xf")}
    left = files - {line["file"] for line in lines}
    runner.require(bool(lines) and (not left or runner.status == 2))
    for file in sorted(left):
        yield file, "not valid"


def mixing(runner: Runner, device: str) -> Outcomes:
    folder = runner.kit / "exportfuzz/bin/exportfuzz.runfiles/exportfuzz/src/device"
    sim_files = (folder / "sim_device.py", folder / "libsim_device.so") if device == "sim" else ()
    yield from runner.run("mix_devices.py", device, *sim_files)
    runner.require(runner.status == 0)


def _campaign(runner: Runner, out: Path, *flags: object) -> dict[str, Any]:
    runner.run("-m", "exportfuzz", "run", "--fail-on", "new", "--out", out, *flags)
    if not (out / "summary.json").exists():
        runner.require(False)
    summary: dict[str, Any] = json.loads((out / "summary.json").read_text())
    return summary


def campaign(runner: Runner, device: str, out: Path, seconds: float, *flags: str) -> Outcomes:
    summary = _campaign(runner, out, "--device", device, "--time", seconds, *flags)
    for name, counts in summary["record"]["pipelines"].items():
        compared = counts["agreed"] + counts["differs"]
        yield f"{compared} programs on {name}", "ok" if compared else "inconclusive"
    if summary["invalid"]:
        yield "programs that are valid on the CPU", f"{summary['invalid']} fail in eager"
    yield from ((reason, summary["outcome"]) for reason in summary["reasons"])
    yield "the campaign", summary["outcome"]
    runner.require(summary["ended"] and not summary["broken"])


def recovery(runner: Runner, device: str, out: Path) -> Outcomes:
    flags = ("--pipelines", "asserting.py", "--ops", "flip", "--programs", 40, "--no-sweep", "--jobs", 1, "--seed", 1)
    summary = _campaign(runner, out, "--device", device, *flags)
    runner.require(summary["ended"] and not summary["broken"])
    found = [name for name in summary["findings"]["new"] if name.startswith("asserting-")]
    counts = summary["record"]["pipelines"]["asserting"]
    yield "it is reported once", "ok" if len(found) == 1 else f"{len(found)} findings"
    yield "the campaign goes on", "ok" if counts["agreed"] and not counts["lost"] else json.dumps(counts)
