"""Checks the architectures of corpus/models, and records the evidence that ranks faults.

Each entry of corpus/known gets the models that meet it, and corpus/models/ops.txt the ops that the models use. Run it
in an interpreter with the pinned PyTorch and TVM, and with transformers.
"""

import argparse
import collections
import inspect
import json
import runpy
import subprocess
import sys
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[1]
_PIPELINES = "export,strict,saveload,decomposed,relax,relax-fused"
# `check` cannot name a fault with no blamed step. `reduce` brings each such difference down to this entry's program.
_BY_REDUCTION = {("saveload", "gradient"): "saveload-gradient-daf16c5b"}


def ops_of(file: Path) -> set[str]:
    names = runpy.run_path(str(file))
    given = names["inputs"]()
    given = next(given) if inspect.isgenerator(given) else given
    args, kwargs = ((), given) if isinstance(given, dict) else ((given,), {})
    program = torch.export.export((names.get("M") or names["model"])(), args, kwargs, strict=False)
    graphs = [each.graph for each in program.graph_module.modules() if isinstance(each, torch.fx.GraphModule)]
    targets = [str(node.target) for graph in graphs for node in graph.nodes]
    return {target.split(".")[1] for target in targets if target.startswith("aten.")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools/exportfuzz"))
    files = sorted(ROOT.glob("corpus/models/*.py"))
    flags = ["--json", "--python", sys.executable, "--pipelines", _PIPELINES]
    done = subprocess.run(
        [parser.parse_args().exportfuzz, "check", *flags, *files], stdout=subprocess.PIPE, check=False
    )
    lines = list(map(json.loads, done.stdout.splitlines()))
    if len(lines) != len(files):
        raise SystemExit(f"check left out some of the models, and exited with {done.returncode}")
    entries = {file.parent.name: json.loads(file.read_text()) for file in ROOT.glob("corpus/known/*/finding.json")}
    met = collections.defaultdict(set)
    for line in lines:
        name = Path(line["file"]).stem
        for result in line["results"]:
            result["known"] = result["known"] or _BY_REDUCTION.get((result["pipeline"], result["kind"]))
            if result["verdict"] != "ok":
                print(
                    f"{name} on {result['pipeline']}: {result['known'] or result['verdict']}: {result['detail']:.200}"
                )
            if result["known"]:
                met[entries[result["known"]]["cause"]].add(name)
    for name, entry in entries.items():
        if entry.pop("models", []) or entry["cause"] in met:
            entry |= {"models": sorted(met[entry["cause"]])} if entry["cause"] in met else {}
            text = json.dumps(entry, indent=2, ensure_ascii=False)
            (ROOT / "corpus/known" / name / "finding.json").write_text(text + "\n")
    (ROOT / "corpus/models/ops.txt").write_text("".join(f"{op}\n" for op in sorted(set().union(*map(ops_of, files)))))


if __name__ == "__main__":
    main()
