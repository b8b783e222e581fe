"""How the CPU time of `merge` grows when its input doubles.

The findings are the dearest kind to tell apart: wrong values on one pipeline, each with a cause of its own.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OPS = ("neg", "abs", "relu", "floor", "clone", "t", "detach", "alias", "ravel", "squeeze", "positive", "conj")
MODEL = ROOT / "corpus/known/functionalize-value-67805f7a/finding.json"


def write_finding(folder: Path, ops: tuple[str, ...]) -> None:
    trigger = {"program": {}, "statements": [{"ops": op} for op in ops]}
    statements = "".join(f"v{i + 1} = {op}(v{i})\n" for i, op in enumerate(ops))
    folder.mkdir(parents=True)
    fields = json.loads(MODEL.read_text()) | {"known": False, "triggers": [trigger]}
    (folder / "finding.json").write_text(json.dumps(fields))
    (folder / "program.xf").write_text(f"xf 1\ninput v0 float32 [2] data=[1, 2]\n{statements}return v{len(ops)}\n")


def merge_seconds(command: str, count: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        for number, ops in enumerate(itertools.islice(itertools.product(OPS, repeat=3), count)):
            write_finding(Path(scratch, "ab"[number % 2], "findings", "-".join(ops)), ops)
        before = os.times()
        subprocess.run([command, "merge", "a", "b", "--out", "all"], cwd=scratch, stdout=subprocess.DEVNULL, check=True)
        after = os.times()
        if len(os.listdir(f"{scratch}/all/findings")) != count:
            raise SystemExit("the merge joined findings that have different causes")
    return after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 400, 800, 1600], help="findings in all")
    options = parser.parse_args()
    subprocess.run([options.exportfuzz, "--help"], stdout=subprocess.DEVNULL, check=True)
    last = 0.0
    for count in options.sizes:
        seconds = merge_seconds(options.exportfuzz, count)
        print(f"{count} findings: {seconds:.1f} s" + (f", {seconds / last:.2f} times the last" if last else ""))
        last = seconds


if __name__ == "__main__":
    main()
