"""Runs one campaign on a target with planted faults, and records when its canaries and its findings appeared."""

import csv
import json
import os
import shutil
import subprocess
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomllib

ROOT = Path(__file__).resolve().parents[1]
PLANTED = ROOT / "tests" / "planted"
EDITS = {file.stem: file for file in sorted((PLANTED / "edits").glob("*.toml"))}
SETS = ("all", "late", "unseen", "held_out", "steps", "models", "lookalikes", *EDITS)
SETS_WITH_CANARIES = ("all", "late", "unseen", "held_out")
POLL_SECONDS = 0.25
INCONCLUSIVE = 3


@dataclass(frozen=True)
class Fault:
    name: str
    pipeline: str
    has_canary: bool
    function: str | None  # A finding should blame this one, if the table names it.


@dataclass(frozen=True)
class Contender:
    name: str
    command: str
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """What all the campaigns of a comparison have in common."""

    plants: str
    seconds: int
    jobs: int
    baseline: bool
    no_sweep: bool
    python: str  # The sound interpreter.

    def environment(self, plants: str, canaries: Path) -> dict[str, str]:
        return {**os.environ, "XF_PLANT": plants, "XF_PLANT_PYTHON": self.python, "XF_CANARIES": str(canaries)}


@dataclass(frozen=True)
class Finding:
    id: str
    pipeline: str
    program: str
    seconds: float
    regression: bool
    function: str | None


@dataclass(frozen=True)
class Campaign:
    """Times are in seconds from its start. Findings that are known are left out."""

    folder: Path
    reached: dict[str, float]
    triggered: dict[str, float]
    findings: list[Finding]
    summary: dict[str, Any]


def read_faults(plants: str) -> list[Fault]:
    if plants in EDITS:
        edits = tomllib.loads(EDITS[plants].read_text())
        return [Fault(name, edit["pipeline"], "harm" in edit, None) for name, edit in edits.items()]
    with (PLANTED / ("faults.tsv" if plants == "all" else f"{plants}.tsv")).open() as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Fault(row["name"], row["pipeline"], plants in SETS_WITH_CANARIES, row.get("function")) for row in rows]


def write_json(file: Path, value: object) -> None:
    """The file appears whole, since its presence says that some work is done."""
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(value, indent=1) + "\n")
    draft.replace(file)


def is_finished(folder: Path, settings: Settings) -> bool:
    if not (folder / "times.json").exists():
        return False
    if (earlier := json.loads((folder / "times.json").read_text())["settings"]) != asdict(settings):
        raise SystemExit(f"{folder} was run with other settings: {earlier}")
    return True


def run(contender: Contender, seed: int, settings: Settings, folder: Path) -> bool:
    """Starts afresh, and returns whether the campaign ran to its end."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Learned support is cached by interpreter, so under a name of its own each campaign starts with none.
    python = folder / f"python-{time.time_ns()}"
    python.symlink_to(PLANTED / "python")
    (folder / "canaries.tsv").touch()
    env = settings.environment(settings.plants, folder / "canaries.tsv")
    # The user's own list of known faults is looked for here.
    env["XDG_DATA_HOME"] = str(folder / "no-data")
    command = [contender.command, "run", *contender.flags, "--python", str(python), "--out", str(folder / "out")]
    command += ["--time", f"{settings.seconds}s", "--jobs", str(settings.jobs), "--seed", str(seed)]
    if settings.no_sweep:
        command.append("--no-sweep")
    if settings.baseline:
        command += ["--baseline", settings.python, "--fail-on", "regression"]

    # A finding's files are written again when it is reduced further, so their times would not do.
    first_seen: dict[str, float] = {}
    started = time.time()
    with (folder / "log.txt").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
        while process.returncode is None:
            time.sleep(POLL_SECONDS)
            process.poll()
            for finding in folder.glob("out/findings/*"):
                first_seen.setdefault(finding.name, time.time() - started)

    was_cut_short = time.time() - started < 0.95 * settings.seconds
    if was_cut_short or process.returncode not in (0, 1, INCONCLUSIVE) or _is_broken(folder):
        return False
    write_json(folder / "times.json", {"settings": asdict(settings), "started": started, "findings": first_seen})
    return True


def _is_broken(folder: Path) -> bool:
    summary = folder / "out" / "summary.json"
    return not summary.exists() or bool(json.loads(summary.read_text()).get("broken"))


def read(folder: Path) -> Campaign:
    times = json.loads((folder / "times.json").read_text())
    events: dict[str, dict[str, float]] = {"reached": {}, "triggered": {}}
    for line in (folder / "canaries.tsv").read_text().splitlines():
        event, name, moment = line.split("\t")
        seconds = float(moment) - times["started"]
        events[event][name] = min(seconds, events[event].get(name, seconds))
    findings = []
    for file in sorted(folder.glob("out/findings/*/finding.json")):
        fields = json.loads(file.read_text())
        if fields["known"]:
            continue
        stack = (fields.get("step") or {}).get("stack")
        finding = Finding(
            id=file.parent.name,
            pipeline=fields["pipeline"],
            program=file.with_name("program.xf").read_text(),
            seconds=times["findings"][file.parent.name],
            regression=bool(fields.get("regression")),
            function=stack[0]["function"].rpartition(".")[2] if stack else None,
        )
        findings.append(finding)
    summary = json.loads((folder / "out" / "summary.json").read_text())
    return Campaign(folder, events["reached"], events["triggered"], findings, summary)
