"""What an earlier release stored still opens whole, and its flags are still there."""

import json
import re
import shutil

import pytest
from conftest import ROOT, SOUND

STORED = ROOT / "tests/cli/released/format-1"
# CHANGELOG.md has the upgrade step for these.
REMOVED = {"print": {"--out", "--programs", "--seed"}}


@pytest.mark.parametrize("row", (STORED / "flags.tsv").read_text().splitlines())
def test_no_flag_has_gone(cli, row):
    command, flags = row.split("\t")
    kept = set(flags.split()) - REMOVED.get(command, set())
    assert kept <= set(re.findall(r"--[\w-]+", cli(*command.split(), "--help").stdout))


def test_a_campaign_is_reported_merged_and_resumed_with_a_baseline(cli):
    shutil.copytree(STORED / "campaign", cli.folder / "old")
    programs = json.loads((STORED / "campaign/summary.json").read_text())["programs"]
    hits = {finding["folder"].name: finding["hits"] for finding in cli.findings("old")}
    cli("report", "old")
    cli("merge", "old", "--out", "all")
    assert cli.summary("all")["programs"] == programs
    flags = ("--baseline", SOUND, "--fail-on", "regression", "--known", STORED / "known")
    run = ("run", "--pipelines", "export,functionalize", "--programs", 1, "--no-sweep", "--seed", 1, "--jobs", 1)
    cli(*run, "--out", "old", *flags)
    summary = cli.summary("old")
    assert (summary["programs"], summary["warnings"]) == (programs + 1, [])
    assert set(summary["findings"]["known"]) == set(hits)
    assert all(finding["hits"] >= hits[finding["folder"].name] for finding in cli.findings("old"))


def test_a_known_list_a_case_and_a_benchmark_open(cli):
    assert "unflatten-state-b005c2a2" in cli("known", "list", "--known", STORED / "known").stdout
    assert "differs error" in cli("verify", STORED / "cases").stdout
    cli("bench", "compare", STORED / "bench.json", STORED / "bench.json")
