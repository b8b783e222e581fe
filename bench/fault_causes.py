"""Tells which planted fault each finding belongs to.

A finding belongs to a fault only if its program has another verdict with the faults on than on the sound build. The
suspects are the faults whose canaries it triggers. Where there are several, each is tried alone.
"""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fault_campaigns import PLANTED, Campaign, Fault, Settings, write_json

# These are the causes of findings that belong to no planted fault.
REAL = "(fails on the sound build)"
UNEXPLAINED = "(unexplained)"


class Case(NamedTuple):
    pipeline: str
    program: str


class Result(NamedTuple):
    verdict: str
    detail: str
    triggered: set[str]


@dataclass(frozen=True)
class Verifier:
    command: str
    settings: Settings

    def verify(self, plants: str, cases: list[Case]) -> dict[Case, Result]:
        """One worker checks each case on its own pipeline."""
        if not cases:
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            folder, log = Path(scratch, "cases"), Path(scratch, "log")
            folder.mkdir()
            for number, case in enumerate(cases):
                expectation = f"# exportfuzz: format 1\n# exportfuzz: expect ok on {case.pipeline}\n"
                (folder / f"{number:05}.xf").write_text(case.program + expectation)
            # The canaries and `verify` append to one file, so a case's canaries come just before its verdict.
            env = self.settings.environment(plants, log) | {"XF_CANARIES_REPEAT": "1"}
            command = [self.command, "verify", str(folder), "--python", str(PLANTED / "python")]
            with log.open("a") as output:
                done = subprocess.run(command, env=env, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
            results = _parse(log.read_text(errors="replace"), folder)
        # Another build's finding may have a program that has no defined result by this build's rules.
        for invalid in re.findall(r"(\d+)\.xf:\d+: ", done.stderr):
            results.setdefault(int(invalid), Result("ok", "", set()))
        if len(results) != len(cases):
            raise SystemExit(f"`verify` checked {len(results)} of {len(cases)} programs:\n{done.stderr}")
        return {cases[number]: result for number, result in results.items()}


def _parse(log: str, folder: Path) -> dict[int, Result]:
    results, triggered = {}, set[str]()
    lines = iter(log.splitlines())
    for line in lines:
        if line.startswith("triggered\t"):
            triggered.add(line.split("\t")[1])
        elif line.startswith(str(folder)) and line.endswith(".xf"):
            verdict, _, detail = next(lines).partition("CHANGED from ok to ")[2].partition(":")
            # An error's detail may begin with the case's path, which differs from pass to pass.
            detail = re.sub(rf"{re.escape(line)}:\d+: ", "", detail)
            results[int(Path(line).stem)] = Result(verdict or "ok", detail, triggered)
            triggered = set()
    return results


def _is_suspect(fault: Fault, case: Case, result: Result) -> bool:
    if fault.has_canary:
        return fault.name in result.triggered
    # Nothing that is planted in TVM can show in PyTorch.
    return case.pipeline.startswith("relax") or not fault.pipeline.startswith("relax")


def _find_causes(verifier: Verifier, faults: list[Fault], cases: list[Case]) -> dict[Case, str]:
    planted = verifier.verify(verifier.settings.plants, cases)
    failing = [case for case in cases if planted[case].verdict != "ok"]
    sound = verifier.verify("", failing)
    causes = {case: REAL for case in failing if sound[case].verdict == planted[case].verdict}
    suspects = {
        case: [fault for fault in faults if _is_suspect(fault, case, planted[case])]
        for case in failing
        if case not in causes
    }
    settled = {case for case, own in suspects.items() if len(own) == 1 and own[0].has_canary}
    causes |= {case: suspects[case][0].name for case in settled}
    for fault in faults:
        tied = [case for case, own in suspects.items() if case not in settled and fault in own]
        for case, alone in verifier.verify(fault.name, tied).items():
            # A fault that alone gives the very same failure wins over one that merely breaks the program too.
            if (alone.verdict, alone.detail) == (planted[case].verdict, planted[case].detail):
                causes[case] = fault.name
                settled.add(case)
            elif alone.verdict != sound[case].verdict:
                causes.setdefault(case, fault.name)
    return causes


def attribute(verifier: Verifier, faults: list[Fault], campaigns: list[Campaign]) -> dict[Path, dict[str, str]]:
    """The cause of each finding, by its campaign's folder and its id. The campaigns share the passes of `verify`."""
    pending = [campaign for campaign in campaigns if not (campaign.folder / "causes.json").exists()]
    # No planted fault changes eager, which `verify` does not take as a pipeline.
    cases = {Case(f.pipeline, f.program) for campaign in pending for f in campaign.findings if f.pipeline != "eager"}
    causes = _find_causes(verifier, faults, sorted(cases))
    for campaign in pending:
        own = {f.id: causes.get(Case(f.pipeline, f.program), UNEXPLAINED) for f in campaign.findings}
        write_json(campaign.folder / "causes.json", own)
    return {campaign.folder: json.loads((campaign.folder / "causes.json").read_text()) for campaign in campaigns}
