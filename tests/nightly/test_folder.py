"""A campaign's folder under signals, kills, a full disk and new versions."""

import json
import os
import signal

import ordeals
import pytest
from conftest import NATIVE, edit
from watch import Witness, generation, processes, running, wait_until

BRIEF = (*NATIVE, "--programs", 1, "--seed", 1, "--out", "a")
NONE = {"regressions": [], "new": [], "remaining": [], "known": [], "fixed": []}


@pytest.mark.slow
def test_kills_lose_nothing(cli):
    ordeals.kills(cli, NATIVE, count=4, longest=6, seed=5)


@pytest.mark.slow
def test_a_full_disk_is_named_and_loses_nothing(cli):
    ordeals.full_disks(cli, NATIVE, count=1, longest=8, seed=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_whole_group_ends_with_a_summary_and_no_process(cli, number):
    with running(cli, "run", "--pipelines", "export", "--time", "1h", "--jobs", 2) as campaign:
        wait_until(lambda: len(processes(cli)) >= 5)
        os.killpg(campaign.pid, number)
        assert campaign.wait(600) == 0
    assert not processes(cli)
    assert "programs on cpu" in campaign.said()
    assert cli.summary()["ended"]
    assert (cli.folder / "exportfuzz-out/report.html").exists()


@pytest.mark.slow
def test_a_worker_that_is_killed_while_it_starts_is_replaced(cli):
    run = ("run", "--pipelines", "export", "--programs", 2, "--no-sweep", "--seed", 1, "--jobs", 1)
    with running(cli, *run) as campaign:
        (worker,) = wait_until(lambda: generation(cli, generation(cli, [campaign.pid])))
        os.kill(worker, signal.SIGKILL)
        assert campaign.wait(600) == 0, campaign.said()
    assert "starting another" in campaign.said()
    assert cli.summary()["programs"] == 2


def test_a_worker_that_never_starts_is_a_broken_harness(cli):
    done = cli("run", "--pipelines", "export", "--jobs", 1, "--python", "false", code=3)
    assert "did not start" in done.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_job_that_hangs_is_killed_reported_and_replaced(cli):
    with running(cli, *NATIVE, "--programs", 3000, "--seed", 1) as campaign:
        (job,) = wait_until(lambda: generation(cli, [campaign.pid]))
        os.kill(job, signal.SIGSTOP)
        assert campaign.wait(1200) == 0, campaign.said()
    assert cli.summary()["programs"] == 3000
    assert "made no progress" in cli.summary()["warnings"][0]
    assert "made no progress" in (cli.folder / "exportfuzz-out/summary.md").read_text()


@pytest.mark.slow
def test_damaged_files_are_set_aside_and_the_night_goes_on(cli, copy):
    lost, unseen, *_ = findings = copy("a")
    campaign = cli.folder / "a"
    (campaign / "corpus").mkdir(exist_ok=True)
    damaged = [campaign / "summary.json", lost / "finding.json", unseen / "seen.json", campaign / "corpus/0.xf"]
    for file in damaged:
        file.write_text("")
    done = cli(*BRIEF, "--fail-on", "new", code=1)
    summary = cli.summary("a")
    assert len(summary["warnings"]) == done.stdout.count("Set aside") == len(damaged)
    assert all((campaign / "damaged" / file.relative_to(campaign)).exists() for file in damaged)
    assert summary["programs"] == 3001
    assert len(cli.findings("a")) == len(findings)


def test_drafts_of_a_killed_run_are_cleared_and_other_files_are_not(cli, copy):
    finding = copy("a")[0]
    for draft in finding / ".finding.json.77", cli.folder / "a/.summary.json.77", cli.folder / "a/.notes.1":
        draft.write_text("{")
    cli(*BRIEF)
    assert Witness(cli.folder / "a").leftovers() == [cli.folder / "a/.notes.1"]


def listed(cli):
    """The summary's lists of findings, in the order of their folders."""
    return {standing: sorted(names) for standing, names in cli.summary("a")["findings"].items()}


def age(findings):
    for finding in findings:
        edit(finding / "seen.json", versions={"torch": "2.0.0"})


def test_another_version_sorts_findings_into_fixed_remaining_and_new(cli, copy):
    mended, *others = findings = copy("a")
    failing = (mended / "program.xf").read_text()
    cli.write(mended / "program.xf", "return x\n")
    age(findings)
    done = cli(*BRIEF, "--fail-on", "new", code=1)
    names = [finding.name for finding in others]
    assert listed(cli) == NONE | {"remaining": names, "fixed": [mended.name]}
    assert f"fixed: {mended.name}" in done.stdout
    assert "remaining from earlier runs" in done.stdout
    assert "not confirmed" not in done.stdout

    # It stays fixed, but is no longer news.
    assert "fixed:" not in cli(*BRIEF).stdout
    assert cli.summary("a")["findings"]["fixed"] == [mended.name]

    (mended / "program.xf").write_text(failing)
    age(findings)
    assert "1 new fault." in cli(*BRIEF).stdout
    assert listed(cli) == NONE | {"new": [mended.name], "remaining": names}


def test_fixed_findings_are_told_and_do_not_fail_the_run(cli, copy):
    findings = copy("a")
    for finding in findings:
        cli.write(finding / "program.xf", "return x\n")
    age(findings)
    edit(cli.folder / "a/summary.json", ended=False)
    assert f"rechecked, {len(findings)} no longer occur:" in cli(*BRIEF, "--fail-on", "new").stdout


@pytest.mark.slow
def test_a_fixed_finding_comes_back_only_if_its_own_program_fails(cli, copy):
    stale, mended = copy("a")[:2]
    programs = [cli.folder / "stale.xf", cli.folder / "mended.xf"]
    for finding, program in zip((stale, mended), programs, strict=True):
        program.write_text((finding / "program.xf").read_text())
        edit(finding / "seen.json", fixed=True)
    cli.write(mended / "program.xf", "return x\n")
    count = len(cli.findings("a"))

    cli("reduce", programs[0], "--pipelines", "functionalize", "--out", "a")
    assert not json.loads((stale / "seen.json").read_text())["fixed"]
    assert len(cli.findings("a")) == count

    cli("reduce", programs[1], "--pipelines", "functionalize", "--out", "a")
    assert json.loads((mended / "seen.json").read_text())["fixed"]
    assert len(cli.findings("a")) == count + 1


def test_what_a_killed_run_found_is_still_new_to_the_next(cli, copy):
    names = [finding.name for finding in copy("a")]
    edit(cli.folder / "a/summary.json", ended=False)
    cli(*BRIEF)
    assert listed(cli)["new"] == names
    cli(*BRIEF)
    assert listed(cli)["remaining"] == names
