"""Recall: runs a campaign with every planted fault on, and reports how soon each was found, and how many times.

A finding belongs to a planted fault if its program differs with that fault alone, and does not with none.
"""

import argparse
import csv
import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLANTED = ROOT / "tests" / "planted"


class Product:
    def __init__(self, command: str) -> None:
        self.command = command
        doctor = subprocess.check_output([command, "doctor", "--json"], text=True)
        self.python: str = json.loads(doctor)["python"]

    def run(self, plant: str, *args: str) -> str:
        env = {**os.environ, "XF_PLANT": plant, "XF_PLANT_PYTHON": self.python}
        command = [self.command, *args, "--python", str(PLANTED / "python")]
        done = subprocess.run(command, env=env, text=True, stdout=subprocess.PIPE, check=False)
        if done.returncode > 1:
            raise SystemExit(f"{' '.join(command)}: exit {done.returncode}")
        return done.stdout

    def differences(self, plant: str, findings: dict[Path, str]) -> set[Path]:
        """The findings whose programs differ, each on its own pipeline."""
        if not findings:
            return set()
        programs = [str(folder / "program.xf") for folder in findings]
        lines = self.run(plant, "check", "--json", "--pipelines", ",".join(set(findings.values())), *programs)
        return {
            folder
            for (folder, pipeline), line in zip(findings.items(), lines.splitlines(), strict=True)
            for result in json.loads(line)["results"]
            if result["pipeline"] == pipeline and result["verdict"] == "differs"
        }


def family(pipeline: str) -> str:
    """Findings are tried against the faults of their own library only, since each try starts a worker."""
    return "tvm" if pipeline.startswith("relax") else "torch"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the campaign")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists, and a resumed campaign would not be a fair measure")

    product = Product(options.exportfuzz)
    started = time.time()
    flags = ["--time", options.time, "--jobs", options.jobs, "--seed", options.seed]
    product.run("all", "run", "--out", str(options.out), *flags)

    findings = {}
    for file in sorted(options.out.glob("findings/*/finding.json")):
        finding = json.loads(file.read_text())
        if not finding["known"]:
            findings[file.parent] = finding["pipeline"]
    real = product.differences("", findings)
    with (PLANTED / "faults.tsv").open() as table:
        faults = list(csv.DictReader(table, delimiter="\t"))

    print(f"{'fault':<44}{'pipeline':<12}{'depth':>5}{'findings':>10}{'found after':>13}")
    counts = []
    claimed = set(real)
    for fault in faults:
        suspects = {f: p for f, p in findings.items() if f not in real and family(p) == family(fault["pipeline"])}
        own = product.differences(fault["name"], suspects)
        claimed |= own
        counts.append(len(own))
        first = f"{min((f / 'program.xf').stat().st_mtime for f in own) - started:.0f} s" if own else "missed"
        print(f"{fault['name']:<44}{fault['pipeline']:<12}{fault['depth']:>5}{len(own):>10}{first:>13}", flush=True)
    found = sum(count > 0 for count in counts)
    print(f"\nFound {found} of {len(faults)}, with {sum(counts) / max(found, 1):.2f} findings for each.")
    print(f"Other findings: {len(real)} of real faults, {len(findings) - len(claimed)} of no single planted fault.")


if __name__ == "__main__":
    main()
