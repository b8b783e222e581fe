"""Prints docs/faults.md from the built-in list, in the order that `exportfuzz known list` gives."""

import argparse
import collections
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Cause = dict[str, Any]

_TOP = 20
_INTRODUCTION = """# Faults found

These {faults} faults occur in the pinned PyTorch and TVM, or in ExecuTorch 1.5.1, on the CPU and the simulated device:
{projects}. After them come {limits} documented limits and {lints} lints.
`corpus/known` holds them as {entries} entries, since one cause can show in several ways. The grouping, the labels, the
descriptions and the workarounds are model-labelled, from the programs, the graphs and the targets' source; upstream has
confirmed none beyond those that have a link. The list is not complete: campaigns still find more, above all in TVM.

They stand in [the order in which a maintainer would fix them](findings.md#the-order). To filter them, run
`exportfuzz known list` with `--project`, `--pipeline` or `--op`. `exportfuzz reduce ID` writes one's script and report.

## The first {top}
"""
_LABELS = {
    "fault": "The others",
    "limit": "Documented limits\n\nPyTorch's manual, its source or a warning says not to do these.",
    "lint": "Our own lints\n\nThese come from [`portable`](reference.md#portable). PyTorch promises nothing here.",
}


def _link(cause: Cause) -> str:
    return "[{0}](../corpus/known/{0}/program.xf)".format(cause["ids"][0])


def _in_full(number: int, cause: Cause) -> str:
    facts = [cause["project"], _link(cause)]
    facts += [f"met by {', '.join(cause['models'])}"] * bool(cause["models"])
    facts += [f"{versions} {answer}" for versions, answer in cause["releases"].items()]
    facts += [f"[upstream]({cause['link']})"] * bool(cause["link"])
    lines = [f"**{cause['title']}**", cause["description"], "; ".join(facts)]
    lines += [f"Workaround: {cause['workaround']}"] * bool(cause["workaround"])
    return f"{number}. " + "\\\n    ".join(lines) + "\n"


def _row(number: int, cause: Cause) -> str:
    text = cause["description"] + f" [Upstream]({cause['link']})" * bool(cause["link"])
    function = f"`{cause['function']}`" if cause["function"] else ""
    newest = max(cause["releases"].items(), default=("", ""))[1]
    cells = [number, cause["project"], text, function, ", ".join(cause["pipelines"]), newest, _link(cause)]
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    # The user's own list stays out of the page.
    with tempfile.TemporaryDirectory() as empty:
        command = [parser.parse_args().exportfuzz, "known", "list", "--json"]
        lines = subprocess.check_output(command, env=os.environ | {"XDG_DATA_HOME": empty}).splitlines()
    causes = list(map(json.loads, lines))
    labels = collections.Counter(cause["label"] for cause in causes)
    projects = collections.Counter(cause["project"] for cause in causes if cause["label"] == "fault")
    counts = {f"{label}s": count for label, count in labels.items()}
    shares = ", ".join(f"{count} in {project}" for project, count in projects.most_common())
    print(_INTRODUCTION.format(**counts, entries=sum(len(cause["ids"]) for cause in causes), projects=shares, top=_TOP))
    for number, cause in enumerate(causes[:_TOP], 1):
        print(_in_full(number, cause))
    for label, heading in _LABELS.items():
        print(f"## {heading}\n\n| | Project | Cause | Function | Pipelines | The newest release | Program |")
        print("|---" * 7 + "|")
        rows = [
            _row(number, cause) for number, cause in enumerate(causes, 1) if number > _TOP and cause["label"] == label
        ]
        print("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
