"""Checks CUDA in under 8 minutes, with what tells most in the first 3. The results are written after each check.

Exits with 1 if something differs. Otherwise it exits with 0 if all is as expected, 2 if the device or the folder cannot
be used, and 3 if a check broke, ran out of time or compared nothing.
"""

import argparse
import importlib.util
import json
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import probes

KIT = Path(__file__).absolute().parent
RESULTS_FORMAT = 1
TOTAL_SECONDS = 465
FUZZING_SECONDS = 80
_OUTCOMES = {0: "pass", 1: "fail", 2: "inconclusive", 3: "inconclusive"}


@dataclass(frozen=True)
class Check:
    name: str
    seconds: float  # It is sure of this much time, and also gets what earlier ones have left.
    probe: Callable[[probes.Runner], probes.Outcomes]
    expected: dict[str, str] = field(default_factory=dict)  # Whatever is not listed should be ok, or pass.


def plan(device: str, out: Path) -> list[Check]:
    """Without a GPU, the simulated device is held against its own record, which tries only the kit."""
    expected = json.loads((KIT / "expected.json").read_text())
    second = "cuda" if device == "cuda" else "sim"
    # Where TVM is installed, the campaign has its pipelines too, and the modules are compiled on the spot.
    tvm = "relax" if importlib.util.find_spec("tvm") else "precompiled.py"
    return [
        Check(
            f"founding faults on {second}",
            55,
            lambda runner: probes.check(runner, "cases", second, probes.FOUNDING),
            expected["founding sim"],
        ),
        Check(f"mixing cpu and {second}", 15, lambda runner: probes.mixing(runner, second), expected["mixing"]),
        Check(
            f"a campaign on {device}",
            FUZZING_SECONDS + 25,
            lambda runner: probes.campaign(runner, device, out / "campaign", FUZZING_SECONDS),
        ),
        Check(
            "a campaign after a device-side assert", 50, lambda runner: probes.recovery(runner, device, out / "assert")
        ),
        Check(
            f"large tensors through Inductor and AOTInductor on {device}",
            140,
            lambda runner: probes.check(runner, "large", device, "inductor,aoti"),
        ),
        Check(
            f"TVM on {device}",
            70,
            lambda runner: probes.check(runner, "lowered", device, tvm, "--calls", "2"),
        ),
        Check(
            "founding faults on cpu",
            30,
            lambda runner: probes.check(runner, "cases", "cpu", probes.FOUNDING),
            expected["founding cpu"],
        ),
    ]


def carry_out(check: Check, runner: probes.Runner) -> dict[str, Any]:
    started, problems, status = time.monotonic(), [], 3
    outcomes: dict[str, str] = {}
    try:
        for name, outcome in check.probe(runner):
            outcomes[name] = outcome
    except probes.UnfinishedError as error:
        problems, status = [str(error)], error.status
    differences = []
    for name, outcome in outcomes.items():
        if outcome in ([check.expected[name]] if name in check.expected else ["ok", "pass"]):
            continue
        if outcome in ("skipped", "unsupported", "inconclusive"):
            problems.append(f"{name}: {outcome}")
        else:
            differences.append({"what": name, "expected": check.expected.get(name, "ok"), "got": outcome})
    if not problems and not differences and (not outcomes or check.expected.keys() - outcomes.keys()):
        problems.append("it left out some of what it should try")
    status = 1 if differences else status if problems else 0
    return {
        "name": check.name,
        "outcome": _OUTCOMES[status],
        "exit": status,
        "seconds": round(time.monotonic() - started),
        "problem": "; ".join(problems[:5]),
        "log": runner.log.name,
        "differences": differences,
        "outcomes": outcomes,
    }


def _write(out: Path, device: str, done: list[dict[str, Any]], complete: bool) -> int:
    """Returns the exit code that the results so far give."""
    exits = {int(each["exit"]) for each in done}
    status = 1 if 1 in exits else 2 if done and done[0]["exit"] == 2 else 0 if complete and exits == {0} else 3
    report = {"format": RESULTS_FORMAT, "device": device, "outcome": _OUTCOMES[status], "complete": complete}
    (out / ".results").write_text(json.dumps(report | {"checks": done}, indent=1) + "\n")
    (out / ".results").replace(out / "results.json")
    return status


def run(checks: list[Check], device: str, out: Path, stopped: threading.Event) -> int:
    deadline = time.monotonic() + TOTAL_SECONDS
    done: list[dict[str, Any]] = []
    status = _write(out, device, done, complete=False)
    for position, check in enumerate(checks, 1):
        reserved = sum(later.seconds for later in checks[position:])
        seconds = max(deadline - time.monotonic() - reserved, check.seconds - probes.GRACE)
        done.append(result := carry_out(check, probes.Runner(KIT, out / f"check-{position}.log", seconds, stopped)))
        status = _write(out, device, done, complete=position == len(checks) and not stopped.is_set())
        counts = f"{len(result['outcomes'])} outcomes, {len(result['differences'])} unexpected"
        print(f"{check.name}: {result['outcome']}; {counts}, in {result['seconds']} s", flush=True)
        for each in result["differences"][:10]:
            print("  {what}: expected {expected}, got {got}".format(**each))
        if result["problem"]:
            print(f"  unfinished: {result['problem']}", flush=True)
        if status == 2 or stopped.is_set():
            break
    print(f"Outcome: {_OUTCOMES[status]}. The results are in {out}.")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the kit without a GPU")
    parser.add_argument("--out", type=Path, default="kit-results", help="a new or empty folder")
    arguments = parser.parse_args()
    out = arguments.out.absolute()
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            parser.error(f"--out {out}: name a new or empty folder")
    except OSError as error:
        parser.error(f"--out {out}: {error.strerror}")
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopped.set())
    with tempfile.TemporaryDirectory() as cache:
        os.environ["EXPORTFUZZ_CACHE"] = cache
        return run(plan(arguments.device, out), arguments.device, out, stopped)


if __name__ == "__main__":
    sys.exit(main())
