"""Flags, exit codes and bad files. No worker runs here."""

import os
import subprocess

import pytest

NAME = "to_chain/plain/export/10"


def test_names_can_be_listed_and_filtered(cli):
    def names(*flags):
        return cli("bench", "--list", *flags).stdout.split()

    assert names("--filter", "^buffers/plain/export/") == [f"buffers/plain/export/{size}" for size in (10, 100, 1000)]
    assert {name.partition("/")[0] for name in names("--filter=-/10")} == {"harness"}
    assert set(names("--full")) > set(names())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--out FILE"),
        (["--out", "a.json", "--filter", "("], "not a regular expression"),
        (["--out", "a.json", "--filter", "nothing"], "no benchmark matches"),
        (["--out", "a.json", "--python", "missing"], "no such program"),
        (["--out", "."], "this is a folder"),
        (["--out", "a.json/b.json"], "a.json/b.json"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_lost(cli, flags, message):
    (cli.folder / "a.json").write_text("kept")
    assert message in cli("bench", *flags, code=2).stderr
    assert (cli.folder / "a.json").read_text() == "kept"


def test_an_interpreter_that_does_not_work_is_a_broken_harness(cli):
    assert "did not start" in cli("bench", "--out", "a.json", "--python", "false", code=3).stderr
    assert not (cli.folder / "a.json").exists()


def test_the_bazel_target_writes_where_it_was_called(cli):
    command = [cli.root / "bench/bench", "--out", "new/a.json", "--filter", "harness/compare"]
    subprocess.run(command, env={**os.environ, "BUILD_WORKING_DIRECTORY": str(cli.folder)}, check=True)
    assert {row["name"] for row in cli.read("new/a.json")["benchmarks"]} == {"harness/compare"}
    assert "Compared: 1." in cli("bench", "compare", "new/a.json", "new/a.json").stdout


def test_only_a_change_for_the_worse_fails(cli):
    few, many = cli.write("few.json", {NAME: {"guards": 8}}), cli.write("many.json", {NAME: {"guards": 9}})
    assert f"{NAME} guards 8 9 +12.5%" in " ".join(cli("bench", "compare", few, many, code=1).stdout.split())
    assert "Improvements: 1. Regressions: 0." in cli("bench", "compare", many, few).stdout
    assert NAME not in cli("bench", "compare", few, few).stdout
    assert NAME in cli("bench", "compare", few, few, "--all").stdout


def test_a_slowdown_alone_fails(cli):
    brief, long = cli.write("brief.json", {NAME: {}}), cli.write("long.json", {NAME: {"cpu_time": 300}})
    table = cli("bench", "compare", brief, long, code=1).stdout.partition("\nRegressions:\n")[2]
    assert table.split("\n\n")[0].split().count("cpu_time") == 1
    assert NAME in table


def test_files_with_nothing_in_common_do_not_pass(cli):
    one, other = cli.write("one.json", {NAME: {}}), cli.write("other.json", {"harness/compare": {}})
    assert "No benchmark could be compared" in cli("bench", "compare", one, other, code=3).stdout
    both = cli.write("both.json", {NAME: {}, "harness/compare": {}})
    assert "lacks 1 benchmark" in cli("bench", "compare", both, one, code=3).stdout
    assert "Outcome: pass" in cli("bench", "compare", one, both).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}]}", "", "parse error"),
        ('"format": 1', '"format": 2', "this is format 2"),
        ('"context"', '"other"', "not a file that `exportfuzz bench` wrote"),
        ('"cpu_time": 10', '"cpu_time": 0', "not positive"),
        ('"cpu_time": 10', '"cpu_time": 10, "guards": "many"', NAME),
        ('"ms"', '"days"', "unknown time_unit"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(cli, old, new, message):
    good = cli.write("history/good.json", {NAME: {}})
    (cli.folder / "history/bad.json").write_text((cli.folder / good).read_text().replace(old, new))
    for command in (["bench", "compare", good, "history/bad.json"], ["dashboard", "history", "--out", "site"]):
        error = cli(*command, code=2).stderr
        assert "history/bad.json: " in error and message in error


def test_a_dashboard_needs_a_history(cli):
    assert "missing: no such folder" in cli("dashboard", "missing", "--out", "site", code=2).stderr
    assert "it has no .json file" in cli("dashboard", ".", "--out", "site", code=2).stderr
