import signal
import time
from pathlib import Path

import pytest

NATIVE = ("run", "--pipelines", "functionalize", "--jobs", "1")


@pytest.mark.slow
def test_a_seed_repeats_its_programs_and_a_resumed_run_adds_others(cli):
    run = ("run", "--pipelines", "export", "--programs", 25, "--no-sweep", "--jobs", 1, "--seed", 7)
    cli(*run, "--out", "a")
    cli(*run, "--out", "b")
    first = cli.summary("a")
    assert (first["format"], first["programs"], first["invalid"]) == (1, 25, 0)
    assert first["pipelines"]["export"]["checked"] >= 20
    assert cli.summary("b")["digest"] == first["digest"]
    cli(*run, "--out", "a")
    resumed = cli.summary("a")
    assert resumed["programs"] == 50
    assert int(resumed["digest"], 16) != 2 * int(first["digest"], 16) % 2**64


@pytest.mark.slow
def test_the_founding_lint_faults_are_found_from_generated_programs(cli):
    run = ("run", "--pipelines", "portable", "--programs", 150, "--no-sweep", "--jobs", 1, "--seed", 1, "--no-known")
    done = cli(*run, "--fail-on", "new", code=1)
    lints = [finding for finding in cli.findings() if finding["pipeline"] == "portable"]
    assert sorted(finding["kind"] for finding in lints) == ["burn-in", "burn-in", "mutation-target"]
    for finding in lints:
        assert finding["statements"] <= 2
        assert not finding["known"]
        assert cli.repro_fails(finding)
        assert f"{finding['title']} [{finding['folder'].name}]" in done.stdout


@pytest.mark.slow
def test_known_faults_are_reported_as_known_and_fixed_ones_as_fixed(cli):
    run = (*NATIVE, "--programs", 3000, "--seed", 1)
    cli(*run, "--no-known", "--fail-on", "new", "--out", "first", code=1)
    found = cli.findings("first")
    assert any("unfold" in finding["title"] for finding in found)
    cli("known", "add", *[finding["folder"] for finding in found], "--known", "list")
    # One more, whose program gives the right result.
    mended = cli.folder / "list" / "0-mended"
    mended.mkdir()
    (mended / "finding.json").write_text((found[0]["folder"] / "finding.json").read_text())
    cli.write(mended / "program.xf", "return x\n")

    done = cli(*run, "--known", "list", "--out", "second")
    assert any(finding["known"] and finding["hits"] > 0 for finding in cli.findings("second"))
    assert {finding["known"] for finding in cli.findings("second") if "unfold" in finding["title"]} == {True}
    assert cli.summary("second")["rechecked"]["fixed"] == ["0-mended"]
    assert "fixed: 0-mended" in done.stdout


def descendants(pid):
    children = [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.slow
def test_a_folder_in_use_is_refused_and_sigterm_ends_with_a_summary(cli):
    campaign = cli.start("run", "--pipelines", "export", "--time", "1h", "--jobs", 1)
    try:
        summary = cli.folder / "exportfuzz-out/summary.json"
        wait_until(lambda: campaign.poll() is not None or (summary.exists() and cli.summary()["programs"] > 0))
        assert "another campaign is running" in cli(*NATIVE, code=2).stderr
        family = descendants(campaign.pid)
    finally:
        campaign.send_signal(signal.SIGTERM)
    out, _ = campaign.communicate()
    assert campaign.returncode == 0
    assert " on cpu (torch" in out
    assert len(family) >= 3
    wait_until(lambda: not any(map(is_alive, family)))


def test_a_damaged_summary_is_named_and_left_alone(cli):
    summary = cli.folder / "exportfuzz-out/summary.json"
    summary.parent.mkdir()
    summary.write_text('{"format": 99}')
    assert "summary.json: this is format 99" in cli(*NATIVE, code=2).stderr
    assert summary.read_text() == '{"format": 99}'


def test_the_simulated_device_runs_a_campaign(cli):
    cli("run", "--device", "sim", "--pipelines", "export", "--programs", 20, "--jobs", 1, "--seed", 1)
    summary = cli.summary()
    assert (summary["device"], summary["invalid"]) == ("sim", 0)
    assert summary["pipelines"]["export"]["checked"] >= 15
