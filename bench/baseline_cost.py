"""What `--baseline` costs: two campaigns of one job run side by side, one against the pinned build and one without.

Each pair starts with nothing learned, which is when the baseline is asked most, as it is on a new build. The two
builds are the same, so a regression is a false alarm, and ends the benchmark.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def checked(folder: Path) -> int:
    """The native lane is left out, since its thousands of programs would hide the traced pipelines' cost."""
    pipelines = json.loads((folder / "summary.json").read_text())["pipelines"]
    return sum(counts["checked"] for name, counts in pipelines.items() if name != "functionalize")


def pair(command: str, python: str, time: str, seed: str, out: Path) -> list[int]:
    folders = [out / f"{name}-{seed}" for name in ("without", "with")]
    runs = []
    for folder, flags in zip(folders, ([], ["--baseline", python, "--fail-on", "regression"]), strict=True):
        # Learned support is cached by interpreter, so under a name of its own each campaign starts with none.
        launcher = folder.with_suffix(".python")
        launcher.write_text(f'#!/bin/sh\nexec "{python}" "$@"\n')
        os.chmod(launcher, 0o755)
        flags += ["--python", str(launcher), "--time", time, "--seed", seed, "--jobs", "1", "--out", str(folder)]
        runs.append(subprocess.Popen([command, "run", *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    if failed := [code for code in [run.wait() for run in runs] if code]:
        raise SystemExit(f"{command} run: exit {failed[0]}")
    return [checked(folder) for folder in folders]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the campaigns")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--seeds", nargs="+", default=["1"])
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    python = json.loads(subprocess.check_output([options.exportfuzz, "doctor", "--json"], text=True))["python"]
    for seed in options.seeds:
        without, beside = pair(options.exportfuzz, python, options.time, seed, options.out)
        print(
            f"seed {seed}: {without} checked without a baseline and {beside} with one, {1 - beside / without:.1%} fewer"
        )


if __name__ == "__main__":
    main()
