"""The time from a fault to its finding, beside an older release. Each part prints its own table.

Nothing runs at the same time as a campaign. One that is in the folder already is read, and not run again.
"""

import argparse
import json
import math
import statistics
import subprocess
from pathlib import Path
from typing import Any

import speed
from planted import ROOT, Product, attribute, campaign, table


def row(title: str, *cells: object) -> None:
    print(f"{title:<46}" + "".join(f"{cell!s:>12}" for cell in cells), flush=True)


def race(options: argparse.Namespace, plants: str, time: str, with_baseline: bool) -> list[Path]:
    """Returns the folders of this release's campaigns."""
    products = {"now": Product(options.exportfuzz), "older": Product(options.older)}
    runs = {}
    for seed in options.seeds:
        for name, product in products.items():
            flags = ["--time", time, "--jobs", "2", "--seed", seed]
            flags += ["--baseline", product.python] if with_baseline and name == "now" else []
            runs[name, seed] = campaign(product, plants, options.out / f"{plants}-{name}-{seed}", flags)
    faults = table(plants)
    causes = attribute(products["now"], plants, [finding for each in runs.values() for finding in each], faults)
    times = {
        run: [min((f.after for f in found if causes.get(f) == fault["name"]), default=math.inf) for fault in faults]
        for run, found in runs.items()
    }
    row(f"\nSeconds to a finding, in {time}", *(" ".join(run) for run in runs))
    for i, fault in enumerate(faults):
        row(fault["name"], *(f"{each[i]:.0f}" if each[i] < math.inf else "-" for each in times.values()))
    row(f"found, of {len(faults)}", *(sum(after < math.inf for after in each) for each in times.values()))
    row("median, with a miss as never", *(f"{statistics.median(each):.0f}" for each in times.values()))
    now, older = (statistics.median(t for seed in options.seeds for t in times[name, seed]) for name in products)
    ratio = f"a ratio of {now / older:.2f}" if older < math.inf else "with no ratio, since the older misses half"
    print(f"Over all seeds the medians are {now:.0f} s and {older:.0f} s, {ratio}.")
    return [options.out / f"{plants}-now-{seed}" for seed in options.seeds]


def plants(options: argparse.Namespace) -> None:
    folders = race(options, options.plants, options.time, with_baseline=False)
    counts = [json.loads((folder / "summary.json").read_text())["pipelines"] for folder in folders]
    row("\nPrograms refused, the sweep's aside", *options.seeds)
    for name in counts[0]:
        own = [each[name] for each in counts]
        row(name, *(f"{c['unsupported'] / max(c['unsupported'] + c['checked'], 1):.1%}" for c in own))


def edits(options: argparse.Namespace) -> None:
    race(options, "edits", "2m", with_baseline=True)


def relax(options: argparse.Namespace) -> None:
    row("\nrelax: programs for each CPU second", "now", "older", "ratio", "no triage", "length now", "older")
    for seed in options.seeds:
        flags = ("--pipelines", "relax", "--seed", seed, "--jobs", "1")
        runs = [
            speed.without_start_up(options.exportfuzz, options.relax_time, *flags, "--no-sweep"),
            speed.without_start_up(options.older, options.relax_time, *flags),
        ]
        now, older = (run.checked() / run.cpu for run in runs)
        lengths = (f"{run.length():.1f}" for run in runs)
        ours, theirs = (
            run.checked() / (run.summary["seconds"]["check"] + run.summary["seconds"]["generate"]) for run in runs
        )
        row(f"seed {seed}", *(f"{figure:.2f}" for figure in (now, older, now / older, ours / theirs)), *lengths)


def sweep(options: argparse.Namespace) -> None:
    records: list[dict[str, Any]] = []
    for number in (1, 2):
        file = options.out / f"sweep-{number}.json"
        # An interrupted sweep leaves a record too.
        if not file.exists() or not json.loads(file.read_text())["complete"]:
            subprocess.run([options.exportfuzz, "sweep", "--out", file], stdout=subprocess.DEVNULL, check=True)
        records.append(json.loads(file.read_text()))
    first, second = (
        {
            (case["id"], name, r["verdict"], r.get("kind"))
            for case in each["cases"]
            for name, r in case["results"].items()
        }
        for each in records
    )
    minutes = " and ".join(f"{each['cpu_seconds'] / 60:.1f}" for each in records)
    print(f"\nTwo sweeps took {minutes} CPU minutes. Of {len(first)} verdicts, {len(first - second)} did not repeat.")
    known = {path.parent.name: json.loads(path.read_text()) for path in ROOT.glob("corpus/known/*/finding.json")}
    short = {f["cause"] for f in known.values() if f["statements"] == 1 and f["pipeline"] in records[0]["pipelines"]}
    labels = {result.get("known") for case in records[0]["cases"] for result in case["results"].values()}
    found = short & {known[label]["cause"] for label in labels & known.keys()}
    print(f"Its differences match {len(found)} of the {len(short)} known one-statement causes of its pipelines.")


def main() -> None:
    parts = {part.__name__: part for part in (plants, edits, relax, sweep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--older", required=True, help="the older release's command")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the campaigns")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--plants", default="late")
    parser.add_argument("--time", default="10m", help="of each campaign on planted faults")
    parser.add_argument("--relax-time", default="2m")
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    parser.add_argument("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    speed.adopt_orphans(options.exportfuzz, options.older)
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
