"""Speed: runs campaigns beside the plain mode, one program and one pipeline at a time, and prints the ratios.

A rate is in programs per CPU second of the whole process tree, triage included and start-up aside. With several
pipelines, a program counts once all of them have checked it.
"""

import argparse
import ctypes
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SETS = ("export", "decomposed", "export,decomposed,relax")
_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Run:
    summary: dict[str, Any]
    cpu: float
    largest_mb: int

    def checked(self) -> int:
        return min(int(counts["checked"]) for counts in self.summary["pipelines"].values())

    def length(self) -> float:
        return float(self.summary["statements"] / self.summary["programs"])


def adopt_orphans(*commands: str) -> None:
    # A launcher may leave Bazel's server running, which must not become a child to wait for.
    for command in commands:
        subprocess.run([command, "--help"], stdout=subprocess.DEVNULL, check=True)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def campaign(command: str, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [command, "run", "--out", folder, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        cpu, largest = 0.0, 0
        # Workers die with their job, unreaped, so their time reaches only a subreaper.
        while True:
            try:
                pid, status, usage = os.wait4(-1, 0)
            except ChildProcessError:
                break
            cpu, largest = cpu + usage.ru_utime + usage.ru_stime, max(largest, usage.ru_maxrss)
            if pid == process.pid:
                process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{command} run {' '.join(flags)}: exit {process.returncode}")
        return Run(json.loads(Path(folder, "summary.json").read_text()), cpu, largest >> 10)


def without_start_up(command: str, time: str, *flags: str) -> Run:
    run = campaign(command, *flags, "--time", time)
    run.cpu -= campaign(command, *flags, "--programs", "1").cpu
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="60s", help="of each campaign")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--pipelines", action="append", help=f"one set, in place of {' and '.join(SETS)}")
    parser.add_argument("--no-scaling", action="store_true", help="leave out two jobs against one")
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    options = parser.parse_args()
    adopt_orphans(options.exportfuzz)

    print(
        f"{'pipelines':<26}{'default':>9}{'plain':>8}{'ratio':>7}{'length':>8}{'triage':>8}{'harness':>9}{'worker':>9}"
    )
    for pipelines in options.pipelines or SETS:
        flags = ("--pipelines", pipelines, "--seed", options.seed, "--jobs", "1")
        tuned = without_start_up(options.exportfuzz, options.time, *flags, "--no-sweep")
        plain = without_start_up(options.exportfuzz, options.time, *flags, "--plain")
        rate = tuned.checked() / tuned.cpu
        # Its scheduler gives the pipelines unequal counts, so add up what one program costs on each.
        counts = plain.summary["pipelines"].values()
        in_stages = sum(each["seconds"] for each in counts)
        plain_rate = in_stages / plain.cpu / sum(each["seconds"] / max(each["checked"], 1) for each in counts)
        seconds = tuned.summary["seconds"]
        triage = (seconds.get("triage", 0) + seconds.get("known", 0)) / (sum(seconds.values()) - seconds["start"])
        print(
            f"{pipelines:<26}{rate:>9.1f}{plain_rate:>8.1f}{rate / plain_rate:>7.1f}"
            f"{tuned.length():>8.1f}{triage:>8.0%}"
            f"{tuned.summary['cpu']['harness'] / tuned.cpu:>9.1%}{tuned.largest_mb:>6} MB",
            flush=True,
        )
    if not options.no_scaling:
        common = ("--pipelines", "export", "--no-sweep", "--seed", options.seed, "--time", options.time, "--jobs")
        one, two = (campaign(options.exportfuzz, *common, jobs).checked() for jobs in "12")
        print(f"\nIn the same time on export, two jobs check {two / one:.2f} times as many programs as one.")


if __name__ == "__main__":
    main()
