"""Runs campaigns on planted faults, and tells how soon each fault was reached, triggered and reported.

A fault is reached when its line runs, triggered when it runs in a state in which it does harm, and reported when a
finding that is not known belongs to it. A campaign that has finished in the folder is read, and not run again.
"""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import fault_campaigns
from fault_campaigns import ROOT, SETS, Contender, Settings
from fault_causes import Verifier, attribute
from fault_scores import Score, fault_table, score, summary_table


def duration(text: str) -> int:
    match = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?", text)
    if not text or not match:
        raise ValueError(text)
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def other(text: str) -> Contender:
    name, command = text.split("=", 1)
    return Contender(name, command)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the campaigns and the results")
    add("--plants", nargs="+", choices=SETS, default=["all"], help="sets of faults, which are all on at once")
    add("--time", type=duration, default="10m", help="of each campaign")
    add("--jobs", type=int, default=2, help="of each campaign")
    add("--seeds", type=int, nargs="+", default=[1, 2, 3])
    add("--parallel", type=int, default=1, metavar="N", help="how many campaigns run at once")
    add("--baseline", action="store_true", help="make each campaign a gate against the sound build")
    add("--exportfuzz", default=str(ROOT / "tools" / "exportfuzz"), metavar="COMMAND", help="this build")
    add("--without", action="append", default=[], metavar="NAME", help="a contender: this build without a mechanism")
    add("--no-sweep", action="store_true", help="run only random programs, which a short campaign has few of")
    add("--other", action="append", default=[], type=other, metavar="NAME=COMMAND", help="a contender: another build")
    add("--commit", action="append", default=[], metavar="REV", help="a contender: this commit, built under DIR")
    return parser.parse_args()


def build_commit(revision: str, out: Path) -> Contender:
    def output(folder: Path, *command: str | Path) -> str:
        return subprocess.check_output(command, cwd=folder, text=True).strip()

    commit = output(ROOT, "git", "rev-parse", "--verify", f"{revision}^{{commit}}")[:7]
    tree = out / "builds" / commit
    if not tree.exists():
        output(ROOT, "git", "worktree", "add", "--force", "--detach", tree, commit)
    bazel = tree / "tools" / "bazel"
    output(tree, bazel, "build", "//src/cli:exportfuzz")
    command = output(tree, bazel, "info", "bazel-bin") + "/src/cli/exportfuzz"
    # Bazel's server would hold its memory through the campaigns.
    output(tree, bazel, "shutdown")
    return Contender(commit, command)


def run_campaigns(folders: dict[tuple[Contender, int], Path], settings: Settings, parallel: int) -> None:
    def run(key: tuple[Contender, int]) -> bool:
        print(f"Running {key[0].name} on seed {key[1]}.", file=sys.stderr, flush=True)
        return fault_campaigns.run(*key, settings, folders[key])

    pending = [key for key, folder in folders.items() if not fault_campaigns.is_finished(folder, settings)]
    with ThreadPoolExecutor(parallel) as pool:
        failed = [key for key, finished in zip(pending, pool.map(run, pending), strict=True) if not finished]
    if failed:
        raise SystemExit("\n".join(f"A campaign did not finish: see {folders[key] / 'log.txt'}" for key in failed))


def main() -> None:
    options = parse_options()
    out = options.out.resolve()
    contenders = [
        Contender("this", options.exportfuzz),
        *(Contender(f"without-{name}", options.exportfuzz, ("--without", name)) for name in options.without),
        *options.other,
        *(build_commit(revision, out) for revision in options.commit),
    ]
    scores: dict[str, list[Score]] = {contender.name: [] for contender in contenders}
    if len(scores) != len(contenders):
        raise SystemExit("Two contenders have the same name.")
    sets = sorted(set(options.plants))
    faults = [fault for name in sets for fault in fault_campaigns.read_faults(name)]
    python = json.loads(subprocess.check_output([options.exportfuzz, "doctor", "--json"], text=True))["python"]
    settings = Settings(",".join(sets), options.time, options.jobs, options.baseline, options.no_sweep, python)

    # The campaigns go seed by seed, so that a drift in the machine's speed meets all contenders alike.
    folders = {(each, seed): out / each.name / f"seed-{seed}" for seed in options.seeds for each in contenders}
    run_campaigns(folders, settings, options.parallel)
    campaigns = {key: fault_campaigns.read(folder) for key, folder in folders.items()}
    causes = attribute(Verifier(options.exportfuzz, settings), faults, list(campaigns.values()))
    for (contender, seed), campaign in campaigns.items():
        scores[contender.name].append(score(campaign, causes[campaign.folder], faults, seed, settings.seconds))

    results = {name: [asdict(each) for each in own] for name, own in scores.items()}
    record = {"settings": asdict(settings), "faults": [asdict(fault) for fault in faults], "contenders": results}
    fault_campaigns.write_json(out / "results.json", record)
    seeds = ", ".join(str(each.seed) for each in scores["this"])
    print(f"Seconds until reached/triggered/reported, in campaigns of {settings.seconds} s on the seeds {seeds}.")
    print(f"\n{fault_table(faults, scores)}\n\n{summary_table(faults, scores)}")


if __name__ == "__main__":
    main()
