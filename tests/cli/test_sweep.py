"""The constructed suite, on the few ops that keep each sweep short."""

import json
import shutil

import pytest
from conftest import Cli

SHORT = ("--pipelines", "decomposed", "--ops", "heaviside_,tril")


def verdicts(cli, name):
    record = json.loads((cli.folder / name).read_text())
    return {(case["id"], name): each["verdict"] for case in record["cases"] for name, each in case["results"].items()}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("sound"))
    cli("sweep", *SHORT, "--jobs", 2, "--out", "sound.json")
    return cli.folder / "sound.json"


@pytest.mark.slow
def test_shards_join_to_the_whole_whatever_the_jobs(cli, sound):
    shutil.copy(sound, cli.folder / "whole.json")
    for number in (1, 2):
        cli("sweep", *SHORT, "--jobs", 1, "--shard", f"{number}/2", "--out", f"{number}.json")
    assert not verdicts(cli, "1.json").keys() & verdicts(cli, "2.json").keys()
    cli("sweep", "--join", "1.json", "2.json", "--out", "joined.json", "--against", "whole.json")
    assert verdicts(cli, "joined.json") == verdicts(cli, "whole.json")
    assert list(verdicts(cli, "whole.json").values()).count("ok") > 10


@pytest.mark.slow
def test_what_got_worse_fails_and_is_reduced_and_what_got_better_does_not(cli, sound):
    shutil.copy(sound, cli.folder)
    against = ("--out", "broken.json", "--against", "sound.json")
    done = cli("sweep", *SHORT, *against, plant="heaviside_ignores_values", code=1)
    assert "decomposed: differs value, and was ok" in done.stdout
    (finding,) = cli.findings("broken")
    assert "heaviside" in finding["title"]
    assert cli.repro_fails(finding, "heaviside_ignores_values")
    assert "differs value, a regression" in (cli.folder / "broken.html").read_text()
    mended = cli("sweep", "--join", "sound.json", "--out", "mended.json", "--against", "broken.json")
    assert ", 0 got worse" in mended.stdout

    # A wrong value is not labelled as a known fault whose trigger it lacks.
    cases = json.loads((cli.folder / "broken.json").read_text())["cases"]
    wrong = [each for case in cases for each in case["results"].values() if each.get("kind") == "value"]
    assert {each.get("known") or None for each in wrong} == {None}

    other = ("--pipelines", "export", "--ops", "tril", "--against", "sound.json")
    assert "sound.json: it has none of" in cli("sweep", *other, code=2).stderr


def test_lost_support_is_a_regression(cli):
    back_end = (
        "def build(program):\n"
        "    if {} and 'aten.flip' in str(program.graph):\n"
        "        raise NotImplementedError('no flip')\n"
        "    return program.module()\n"
    )
    flags = ("--pipelines", "mine.py", "--ops", "flip", "--jobs", 1)
    (cli.folder / "mine.py").write_text(back_end.format(False))
    cli("sweep", *flags, "--out", "sound.json")
    (cli.folder / "mine.py").write_text(back_end.format(True))
    assert "mine: unsupported, and was ok" in cli("sweep", *flags, "--against", "sound.json", code=1).stdout
    assert {finding["kind"] for finding in cli.findings("sweep")} == {"unsupported"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--shard", "3/2"], "--shard 3/2: expected I/N"),
        (["--shard", "1/0"], "--shard 1/0: expected I/N"),
        (["--ops", "heavyside_"], "did you mean 'heaviside_'"),
        (["--out", "sweep.html"], "ends in .json"),
        (["--against", "old.json"], "old.json: "),
        (["--against", "old.json", "--out", "./old.json"], "would replace"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(cli, flags, words):
    (cli.folder / "old.json").write_text('{"format": 1')
    assert words in cli("sweep", *flags, code=2).stderr
    assert (cli.folder / "old.json").read_text() == '{"format": 1'
