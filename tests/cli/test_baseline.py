"""A build with planted faults, held against the pinned one."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from conftest import ROOT, SOUND

BASELINE = ("--baseline", SOUND)
GATE = (*BASELINE, "--fail-on", "regression")
BRIEF = ("run", "--programs", 1, "--no-sweep", "--seed", 1, "--jobs", 1)
TRIL = "m = view(x, [2, 3])\nv = tril(m)\nreturn v\n"
UNFOLD = "v = unfold(x, 0, 2, 4)\nadd_.Scalar(v, 1)\nreturn x\n"


def regressions(cli):
    return [finding for finding in cli.findings() if finding["regression"]]


def test_check_passes_a_fault_that_the_baseline_has_too(cli):
    done = cli("check", cli.write("old.xf", UNFOLD), "--pipelines", "functionalize", *BASELINE)
    assert "differs (value)" in done.stdout
    assert "no regression" in done.stdout


@pytest.mark.slow
def test_reduction_frees_a_regression_from_the_old_fault_beside_it(cli):
    body = "v = unfold(x, 0, 2, 4)\nadd_.Scalar(v, 1)\nm = view(x, [2, 3])\nw = tril(m)\nreturn x, w\n"
    flags = ("--pipelines", "decomposed", *BASELINE)
    done = cli("reduce", cli.write("both.xf", body), *flags, plant="tril_fails_as_unsupported")
    (finding,) = cli.findings()
    assert "(regression)" in done.stdout
    assert (finding["regression"], finding["known"], finding["statements"]) == (True, False, 1)
    assert "tril" in finding["title"]
    assert cli.repro_fails(finding, "tril_fails_as_unsupported")
    assert not cli.repro_fails(finding)


@pytest.mark.slow
def test_the_gate_is_red_for_a_regression_until_it_is_accepted_or_mended(cli):
    plant, run = "tril_fails_as_unsupported", (*BRIEF, "--pipelines", "decomposed", "--no-known", *GATE)
    cli.leave_unexamined("old", UNFOLD, "decomposed")
    cli(*run[:-1], "never", plant=plant)
    assert {finding["regression"] for finding in cli.findings()} == {False}

    cli.leave_unexamined("new", TRIL, "decomposed")
    done = cli(*run, plant=plant, code=1)
    (finding,) = regressions(cli)
    name, out = finding["folder"].name, cli.folder / "exportfuzz-out"
    assert cli.summary()["findings"]["regressions"] == [name]
    assert finding["baseline"] == {"versions": cli.summary()["baseline"]["versions"], "verdict": "ok"}
    assert done.stdout.index("1 regression against the baseline") < done.stdout.index("remaining")
    assert (out / "summary.md").read_text().split("\n## ")[1].startswith("Regressions (1)")
    assert "A regression: on the baseline (torch" in (finding["folder"] / "report.md").read_text()
    assert [case.get("name") for case in ElementTree.parse(out / "junit.xml").iterfind(".//failure/..")] == [name]
    assert not list(out.glob("unexamined/*"))
    cli("merge", out, "--out", "all", "--fail-on", "regression", code=1)

    rows = cli("bisect", out, "--python", SOUND, plant=plant).stdout.splitlines()
    assert name in rows[0]
    assert rows[1].endswith(" ok") and rows[2].endswith("differs (error)")
    assert len(rows) == 3 * len(cli.findings())

    cli("known", "add", finding["folder"], "--known", "accepted")
    cli(*BRIEF, "--pipelines", "decomposed", "--known", "accepted", *GATE, plant=plant)
    cli(*run, plant=plant, code=1)
    cli(*run)
    assert cli.summary()["findings"]["fixed"] == [name]


@pytest.mark.slow
def test_a_regression_is_one_no_longer_once_the_baseline_has_it(cli):
    plant, flags = "tril_fails_as_unsupported", ("--pipelines", "decomposed")
    cli("reduce", cli.write("p.xf", TRIL), *flags, plant=plant)
    assert cli.findings()[0]["regression"] is None
    cli(*BRIEF, *flags, *GATE, plant=plant, code=1)
    cli(*BRIEF, *flags, "--baseline", ROOT / "tests/planted/python", "--fail-on", "regression", plant=plant)
    assert not regressions(cli)


@pytest.mark.slow
def test_a_listed_error_does_not_excuse_the_wrong_result_that_it_turns_into(cli):
    entry = ROOT / "corpus/known/relax-error-ec046f91"
    # Its program is an error on the pinned build, and a wrong result with the plant.
    body = "w = to.dtype(x, float64)\nc = gt.Scalar(x, 2)\nv = where.self(c, x, w)\nreturn v\n"
    cli.leave_unexamined("mixed", body, "relax")
    run = (*BRIEF, "--pipelines", "relax", *GATE)
    cli(*run, plant="where_casts_in_place_of_failing", code=1)
    (finding,) = regressions(cli)
    assert (finding["known"], finding["baseline"]["verdict"]) == (False, "differs error")
    shutil.copytree(entry, cli.folder / "list" / entry.name)
    cli(*run, "--known", "list", plant="where_casts_in_place_of_failing", code=1)


@pytest.mark.slow
def test_the_shipped_list_excuses_no_regression_and_the_users_does(cli):
    baseline = cli.folder / "mended"
    baseline.write_text(f'#!/bin/sh\nXF_PLANT=select_wraps_its_index exec "{ROOT}/tests/planted/python" "$@"\n')
    baseline.chmod(0o755)
    cli.leave_unexamined("select", "v = select.int(x, 0, -6)\nreturn v\n", "relax")
    run = (*BRIEF, "--pipelines", "relax", "--baseline", baseline, "--fail-on", "regression")
    cli(*run, code=1)
    found = regressions(cli)
    assert found
    assert all(finding["site"] == "_select value" and not finding["known"] for finding in found)
    cli("known", "add", *[finding["folder"] for finding in found])
    cli(*run)


@pytest.mark.slow
def test_lost_support_fails_the_night_with_or_without_a_baseline(cli):
    run = ("run", "--pipelines", "strict", "--programs", 24, "--no-sweep", "--seed", 1, "--jobs", 1)
    cli(*run, "--fail-on", "new", "--out", "alone")
    shutil.copytree(cli.folder / "alone", cli.folder / "gated")
    for out, flags in ("alone", ("--fail-on", "new")), ("gated", GATE):
        cli(*run, *flags, "--out", out, plant="strict_refuses_writes", code=1)
        lost = [finding for finding in cli.findings(out) if finding["kind"] == "unsupported"]
        assert lost, out
        assert cli.summary(out)["rechecked"]["fixed"] == []
    assert cli.repro_fails(lost[0], "strict_refuses_writes")
    assert not cli.repro_fails(lost[0])


def test_a_fault_that_comes_and_goes_is_kept_and_weighed_against_the_baseline(cli):
    cli.leave_unexamined("flip", "v = flip(x, [0])\nreturn v\n", "export")
    done = cli(*BRIEF, "--pipelines", "export", *GATE, plant="flip_segfaults_now_and_then", code=1)
    (finding,) = regressions(cli)
    assert (finding["kind"], finding["flaky"], finding["hits"]) == ("crash", True, 1)
    assert "(flaky, seen once)" in done.stdout


@pytest.mark.slow
def test_a_baseline_that_cannot_answer_is_no_pass(cli):
    assert "needs --baseline" in cli("run", "--fail-on", "regression", code=2).stderr
    assert "no such program" in cli("run", "--baseline", "nowhere", code=2).stderr
    assert "empty" in cli("run", "--baseline", "", code=2).stderr
    file = cli.write("p.xf", "return x\n")
    assert "did not start" in cli("check", file, "--pipelines", "export", "--baseline", "false", code=3).stderr
    cli(*BRIEF, "--pipelines", "functionalize", "--out", "plain")
    assert "had no --baseline" in cli("merge", "plain", "--out", "all", "--fail-on", "regression", code=2).stderr
    assert json.loads((cli.folder / "plain/summary.json").read_text())["baseline"] is None
