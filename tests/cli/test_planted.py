"""Faults planted in the real PyTorch and TVM, from outside the product."""

import json
import signal
import time

import pytest

FLIP = "a = neg(x)\nv = flip(a, [0])\nreturn v\n"


@pytest.mark.slow
def test_a_campaign_finds_a_broken_copy_conversion(cli):
    plant = "copy_drops_broadcast"

    def planted():
        return [
            finding
            for finding in cli.findings()
            # A finding is stored before it is reduced.
            if finding["minimal"]
            and not finding["known"]
            and (finding.get("site", "").startswith("_copy_") or "copy" in finding["title"])
        ]

    campaign = cli.start("run", "--pipelines", "relax", "--programs", 600, "--jobs", 1, "--seed", 1, plant=plant)
    while campaign.poll() is None and not planted():
        time.sleep(0.5)
    campaign.send_signal(signal.SIGTERM)
    output = campaign.communicate()
    assert planted(), output
    finding = planted()[0]
    assert finding["pipeline"] == "relax"
    assert finding["statements"] <= 3
    assert cli.repro_fails(finding, plant)
    assert not cli.repro_fails(finding)


@pytest.mark.parametrize(
    ("plant", "limit", "kind", "words"),
    [
        ("export_segfaults", [], "crash", "SIGSEGV during export"),
        pytest.param("export_hangs", ["--timeout", "5"], "hang", "no answer for 5 s", marks=pytest.mark.slow),
        pytest.param("export_eats_memory", ["--memory-limit", "900"], "crash", "over 900 MB", marks=pytest.mark.slow),
    ],
)
def test_a_death_costs_one_program(cli, plant, limit, kind, words):
    files = cli.write("flip.xf", FLIP), cli.write("next.xf", "v = neg(x)\nreturn v\n")
    done = cli("check", *files, "--json", "--pipelines", "export", *limit, plant=plant, code=1)
    fatal, following = [json.loads(line)["results"][0] for line in done.stdout.splitlines()]
    assert fatal["kind"] == kind
    assert words in fatal["detail"]
    assert following["verdict"] == "ok"


@pytest.mark.slow
def test_a_crash_becomes_a_finding(cli):
    cli("reduce", cli.write("flip.xf", FLIP), "--pipelines", "export", plant="export_segfaults")
    (finding,) = cli.findings()
    assert (finding["kind"], finding["statements"], finding["flaky"]) == ("crash", 1, False)
    assert cli.repro_fails(finding, "export_segfaults")


@pytest.mark.slow
def test_a_pipeline_that_starts_refusing_everything_stops_the_run(cli):
    run = ("run", "--pipelines", "relax-fx", "--programs", 300, "--no-sweep", "--jobs", 1)
    done = cli(*run, plant="relax_refuses_everything_later", code=3)
    assert "the pipeline relax-fx is broken" in done.stderr
    assert "No new fault" not in done.stdout
    assert "relax-fx" in cli.summary()["broken"]
