"""Campaigns that are too short to meet their fault unless they aim at it."""

import pytest
from conftest import SOUND

BRIEF = ("run", "--pipelines", "decomposed", "--programs", 60, "--no-sweep", "--seed", 1, "--jobs", 1)
REFERENCES = "torch/_refs/__init__.py"


@pytest.mark.slow
def test_an_edited_function_is_reached_and_its_fault_found(cli):
    cli(*BRIEF, "--baseline", SOUND, "--fail-on", "regression", plant="addcmul_loses_its_sign", code=1)
    summary = cli.summary()
    assert list(summary["aim"]) == [f"{REFERENCES}:addcmul"]
    assert "addcmul_" in summary["aim"][f"{REFERENCES}:addcmul"]["ops"]
    assert summary["unreached"] == []
    (finding,) = (each for each in cli.findings() if each["regression"])
    assert "addcmul_(" in finding["title"] and "value=-" in finding["title"]


@pytest.mark.slow
def test_aim_by_hand_finds_its_op_and_names_what_nothing_reached(cli):
    aim = ("--ops", "heaviside_", "--focus", "_refs/__init__.py:rot90")
    done = cli(*BRIEF, *aim, "--fail-on", "new", plant="heaviside_ignores_values", code=1)
    assert any("heaviside_" in finding["title"] for finding in cli.findings())
    assert cli.summary()["unreached"] == [f"{REFERENCES}:rot90"]
    assert f"No program reached {REFERENCES}:rot90" in done.stdout


@pytest.mark.slow
def test_a_focus_on_nothing_is_an_error(cli):
    assert "has no function rot91" in cli(*BRIEF, "--focus", f"{REFERENCES}:rot91", code=2).stderr
