"""Recall: runs campaigns with every planted fault on, and reports how soon each was found, and how many times.

A finding belongs to a planted fault if that fault alone changes its program's verdict, and otherwise to a real one.
"""

import argparse
import csv
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLANTED = ROOT / "tests" / "planted"
TABLES = {"all": "faults.tsv", "steps": "steps.tsv", "models": "models.tsv"}


@dataclass(frozen=True)
class Finding:
    folder: Path
    pipeline: str
    program: str
    after: float  # Seconds into its campaign.
    regression: bool
    function: str  # The finding blames this one.
    symptoms: int


class Product:
    def __init__(self, command: str) -> None:
        self.command = command
        doctor = subprocess.check_output([command, "doctor", "--json"], text=True)
        self.python: str = json.loads(doctor)["python"]

    def run(self, plant: str, *args: str, python: Path = PLANTED / "python") -> str:
        env = {**os.environ, "XF_PLANT": plant, "XF_PLANT_PYTHON": self.python}
        command = [self.command, *args, "--python", str(python)]
        done = subprocess.run(command, env=env, text=True, stdout=subprocess.PIPE, check=False)
        if done.returncode > 1:
            raise SystemExit(f"{' '.join(command)}: exit {done.returncode}")
        return done.stdout

    def verdicts(self, plant: str, findings: list[Finding]) -> dict[Finding, str]:
        """Each is checked on its own pipeline only, by one worker."""
        if not findings:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            for number, finding in enumerate(findings):
                case = f"{finding.program}# exportfuzz: format 1\n# exportfuzz: expect ok on {finding.pipeline}\n"
                Path(folder, f"{number:05}.xf").write_text(case)
            lines = self.run(plant, "verify", folder).splitlines()
        rows = [row for name, row in itertools.pairwise(lines) if name.startswith(folder)]
        words = [row.partition("CHANGED from ok to ")[2].partition(":")[0] or "ok" for row in rows]
        return dict(zip(findings, words, strict=True))


def campaign(product: Product, plants: str, folder: Path, flags: list[str]) -> list[Finding]:
    """Its new findings. A campaign that is there already is read, not resumed."""
    stamp = folder.with_suffix(".started")
    if not folder.exists():
        # Learned support is cached by interpreter, so under a name of its own each campaign starts with none.
        python = folder.with_suffix(f".python-{time.time_ns()}")
        python.symlink_to(PLANTED / "python")
        stamp.touch()
        product.run(plants, "run", "--out", str(folder), *flags, python=python)
    findings = []
    for file in sorted(folder.glob("findings/*/program.xf")):
        fields = json.loads(file.with_name("finding.json").read_text())
        if not fields["known"]:
            after = file.stat().st_mtime - stamp.stat().st_mtime
            function = fields["step"]["stack"][0]["function"].rpartition(".")[2] if "step" in fields else ""
            seen = bool(fields.get("regression")), function, 1 + len(fields.get("symptoms", []))
            findings.append(Finding(file.parent, fields["pipeline"], file.read_text(), after, *seen))
    return findings


def attribute(
    product: Product, plants: str, findings: list[Finding], faults: list[dict[str, str]]
) -> dict[Finding, str]:
    """The planted fault of each finding that has one, or "" if it fails in the same way with none."""
    sound, planted = product.verdicts("", findings), product.verdicts(plants, findings)
    causes = {finding: "" for finding in findings if sound[finding] == planted[finding] != "ok"}
    for fault in faults:
        # Nothing that is planted in TVM can show in PyTorch.
        in_tvm = fault["pipeline"].startswith("relax")
        suspects = [f for f in findings if f not in causes and (f.pipeline.startswith("relax") or not in_tvm)]
        alone = product.verdicts(fault["name"], suspects)
        causes.update({finding: fault["name"] for finding in suspects if alone[finding] != sound[finding]})
    return causes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the campaigns")
    parser.add_argument("--plants", choices=TABLES, default="all", help="`steps` also scores blame")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--seeds", nargs="+", default=["1"])
    parser.add_argument("--also-unguided", action="store_true", help="repeat each campaign with --no-guidance")
    parser.add_argument("--baseline", action="store_true", help="hold each campaign against the sound build")
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with (PLANTED / TABLES[options.plants]).open() as table:
        faults = list(csv.DictReader(table, delimiter="\t"))

    product = Product(options.exportfuzz)
    modes = {"on": [], "off": ["--no-guidance"]} if options.also_unguided else {"on": []}
    runs = {}
    for seed in options.seeds:
        for mode, extra in modes.items():
            flags = ["--time", options.time, "--jobs", options.jobs, "--seed", seed, *extra]
            flags += ["--baseline", product.python] if options.baseline else []
            runs[f"{mode}-{seed}"] = campaign(product, options.plants, options.out / f"{mode}-{seed}", flags)
    causes = attribute(product, options.plants, [finding for findings in runs.values() for finding in findings], faults)
    (options.out / "causes.tsv").write_text("".join(f"{f.folder}\t{cause}\n" for f, cause in causes.items()))

    def row(title: str, cells: Iterable[object]) -> None:
        print(f"{title:<50}" + "".join(f"{cell!s:>10}" for cell in cells))

    def first(findings: list[Finding], name: str) -> str:
        own = [finding.after for finding in findings if causes.get(finding) == name]
        return f"{min(own):.0f} s" + (f" x{len(own)}" if len(own) > 1 else "") if own else "-"

    row("guidance and seed", runs)
    for fault in faults:
        row(f"{fault['name']} ({fault['pipeline']})", (first(findings, fault["name"]) for findings in runs.values()))
    named = [[causes.get(finding) for finding in findings] for findings in runs.values()]
    planted = [list(filter(None, names)) for names in named]
    row(f"found, of {len(faults)}", (len(set(names)) for names in planted))
    row("findings for each", (f"{len(names) / max(len(set(names)), 1):.2f}" for names in planted))
    if "function" in faults[0]:
        wanted = {(fault["name"], fault["function"]) for fault in faults}
        blamed = [{(causes.get(each), each.function) for each in findings} for findings in runs.values()]
        row("with their own function named", (len(pairs & wanted) for pairs in blamed))
        row("their symptoms", (sum(f.symptoms for f in findings if causes.get(f)) for findings in runs.values()))
    row("findings of real faults", (names.count("") for names in named))
    row("findings of no single planted fault", (names.count(None) for names in named))
    if options.baseline:
        for title, is_planted in (
            ("planted faults' findings that are no regression", True),
            ("real faults' that are", False),
        ):
            own = [[f for f in findings if f in causes and bool(causes[f]) == is_planted] for findings in runs.values()]
            row(title, (sum(f.regression != is_planted for f in findings) for findings in own))
    row("lines reached", (json.loads((options.out / name / "summary.json").read_text())["lines"] for name in runs))


if __name__ == "__main__":
    main()
