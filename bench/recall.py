"""Recall: runs campaigns with every planted fault on, and reports how soon each was found, and how many times."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from planted import ROOT, TABLES, Finding, Product, attribute, campaign, table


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
    faults = table(options.plants)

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
