"""tools/nightly, on the real program and the installed PyTorch."""

import json
import signal
import subprocess

import pytest
from conftest import NATIVE
from watch import processes, running, wait_until

from tests.cli.conftest import SOUND


@pytest.fixture
def night(cli):
    cli.env["EXPORTFUZZ_COMMAND"] = str(cli.root / "src/cli/exportfuzz")

    def start(*flags, run=("--programs", 1, "--seed", 1), benchmarks="to_chain/plain/export/10$", python=SOUND):
        words = ("my nights", "--python", python, "--bench-filter", benchmarks, *flags)
        return running(
            cli,
            *words,
            "--",
            *(run if "--pipelines" in run else (*NATIVE[1:], *run)),
            program=cli.root / "tools/nightly",
        )

    return start


def finish(started, code):
    with started as process:
        assert process.wait(1200) == code, process.said()
    return process.said()


def test_a_night_fails_on_a_regression_or_a_fault_and_keeps_its_pages(cli, night, copy):
    state = cli.folder / "my nights"
    finish(night(), code=0)
    (history,) = state.glob("benchmarks/*.json")
    results = json.loads(history.read_text())
    for benchmark in results["benchmarks"]:
        benchmark["python_calls"] /= 2
    history.write_text(json.dumps(results))
    (state / "campaign").rename(state / "unused")
    findings = copy("my nights/campaign")

    finish(night("--keep", 1), code=1)
    latest = state / "pages/latest"
    told = (latest / "night.md").read_text()
    assert "**a regression**" in told
    assert "**faults that are not known**" in told
    assert (latest / "report.html").exists()
    assert (latest / "findings" / findings[0].name / "repro.py").exists()
    assert {page.name for page in state.glob("pages/*")} == {latest.resolve().name, "latest", "dashboard"}
    assert len(list(state.glob("benchmarks/*.json"))) == 2


def test_the_last_good_environment_is_the_baseline_until_a_night_is_good_again(cli, night):
    subprocess.run([SOUND, "-m", "venv", "--without-pip", "--system-site-packages", cli.folder / "venv"], check=True)
    (site,) = cli.folder.glob("venv/lib/python3.1[0-9]/site-packages")
    run = ("--pipelines", "export", "--programs", 1, "--seed", 1, "--jobs", 1)
    state = cli.folder / "my nights"

    def tonight(code):
        finish(night(run=run, python=cli.folder / "venv/bin/python"), code)
        return (state / "pages/latest/night.md").read_text(), (state / "baseline/python").read_text()

    told, first = tonight(code=0)
    assert "there is no baseline" in told
    # The environment is upgraded in place, to a build that crashes on flip.
    plant = f"import sys; sys.path.append({str(cli.root / 'tests/planted')!r}); import xf_planted; "
    (site / "plant.pth").write_text(plant + "xf_planted.plant(['export_segfaults'])\n")
    cli.leave_unexamined("flip", "v = flip(x, [0])\nreturn v\n", "export", out="my nights/campaign")
    told, kept = tonight(code=1)
    assert "the campaign: **regressions**" in told
    assert kept == first
    (site / "plant.pth").unlink()
    _, last = tonight(code=0)
    assert last != first
    assert len(list(cli.folder.glob("cache/baseline-*/*"))) == 1


def test_a_step_that_fails_is_written_down_and_the_night_goes_on(cli, night):
    finish(night("--time", "soon", benchmarks="no such benchmark"), code=3)
    told = (cli.folder / "my nights/pages/latest/night.md").read_text()
    assert "the campaign: **failed with exit 2**" in told
    assert "the benchmarks: **failed with exit 2**" in told
    assert not list(cli.folder.glob("my nights/benchmarks/*"))


def test_a_second_night_is_refused_and_sigterm_keeps_the_pages(cli, night):
    with night(run=()) as first:
        wait_until((cli.folder / "my nights/campaign/summary.json").exists)
        assert "another night is still running" in finish(night(), code=2)
        first.send_signal(signal.SIGTERM)
        assert first.wait(600) == 3
    assert not processes(cli)
    assert (cli.folder / "my nights/pages/latest/report.html").exists()
