"""Nothing passes, and nothing is dropped, because it could not be seen."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, SOUND

FLIP = "v = flip(x, [0])\nreturn v\n"
BRIEF = ("run", "--programs", 1, "--no-sweep", "--seed", 1, "--jobs", 1)
MODEL = """
import torch
{top}
class M(torch.nn.Module):
    def forward(self, x):
        return x + 1
def inputs():
    return (torch.ones(2),)
"""


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.slow
def test_a_target_that_is_installed_and_fails_to_import_exits_3(cli):
    done = cli("check", cli.write("p.xf", FLIP), plant="tvm_fails_to_import", code=3)
    assert "export        ok" in done.stdout
    assert "undefined symbol" in done.stderr
    assert "undefined symbol" in cli(*BRIEF, plant="tvm_fails_to_import", code=3).stderr
    assert "undefined symbol" in cli.summary()["broken"]


@pytest.mark.slow
def test_a_pipeline_that_was_named_and_cannot_start_exits_3(cli):
    cli.env["CXX"] = "no-such-compiler"
    flags = ("--pipelines", "export,inductor")
    for command in ("check", cli.write("p.xf", FLIP)), ("reduce", "p.xf"), BRIEF:
        assert "inductor cannot run" in cli(*command, *flags, code=3).stderr


@pytest.mark.slow
def test_a_disk_that_fills_inside_the_target_is_named_and_is_no_fault(cli):
    done = cli("check", cli.write("p.xf", FLIP), "--pipelines", "export", plant="flip_fills_the_disk", code=3)
    assert done.stderr.rstrip().endswith(": No space left on device")
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_verdicts_stay_with_their_programs_after_an_idle_worker_is_killed(cli):
    os.mkfifo(cli.folder / "pause.xf")
    bad = ROOT / "corpus/known/export-value-ab70be58/program.xf"
    files = cli.write("first.xf", FLIP), "pause.xf", bad, cli.write("last.xf", FLIP)
    with cli.start("check", "--json", "--pipelines", "export", *files) as check:
        check.stdout.readline()
        (serving,) = children(*children(check.pid))
        os.kill(serving, signal.SIGKILL)
        cli.write("pause.xf", FLIP)
        verdicts = [json.loads(line)["results"][0]["verdict"] for line in check.stdout]
    assert verdicts == ["ok", "differs", "ok"]


@pytest.mark.slow
def test_a_models_children_end_with_check_even_in_a_session_of_their_own(cli):
    start = "open('pid', 'w').write(str(subprocess.Popen(['sleep', '600'], start_new_session=True).pid))"
    (cli.folder / "m.py").write_text(MODEL.format(top=f"import subprocess\n{start}"))
    cli("check", "m.py", "--pipelines", "export")
    with pytest.raises(ProcessLookupError):
        os.kill(int((cli.folder / "pid").read_text()), signal.SIGKILL)


def test_the_memory_limit_holds_on_the_native_lane(cli):
    views = "".join(f"v{i + 1} = view(v{i}, [6])\n" for i in range(4000))
    file = cli.write("p.xf", f"v0 = view(x, [6])\n{views}neg_(v4000)\nreturn x\n")
    result = cli.verdicts(file, "--pipelines", "functionalize", "--memory-limit", 300, code=1)[file]["functionalize"]
    assert "over 300 MB" in result["detail"]


@pytest.mark.slow
def test_a_known_program_that_fails_in_another_way_is_new_on_every_night(cli):
    # Its entry says that it gives other wrong values than it does.
    cli("reduce", cli.write("p.xf", "v = unfold(x, 0, 2, 4)\nneg_(v)\nreturn x\n"), "--pipelines", "functionalize")
    (finding,) = cli.findings()
    folder = finding.pop("folder")
    (folder / "finding.json").write_text(json.dumps(finding | {"detail": "output 0 in call 1: expected [1], got [9]"}))
    cli("known", "add", folder)
    cli(*BRIEF, "--pipelines", "functionalize", "--fail-on", "new", code=1)
    assert cli.summary()["rechecked"]["changed"] == [folder.name]
    cli(*BRIEF, "--pipelines", "functionalize", "--fail-on", "new", code=1)
    (changed,) = [each for each in cli.findings() if "changed_from" in each]
    assert (changed["changed_from"], changed["known"]) == (folder.name, False)
    cli("known", "add", changed["folder"])
    cli(*BRIEF, "--pipelines", "functionalize", "--fail-on", "new")


@pytest.mark.slow
def test_a_finding_that_is_now_refused_is_not_fixed(cli):
    program = ROOT / "tests/planted/witnesses/unbind_write_lost.xf"
    cli("reduce", program, "--pipelines", "strict", plant="unbind_write_lost")
    name = cli.findings()[0]["folder"].name
    done = cli(*BRIEF, "--pipelines", "strict", "--fail-on", "new", plant="strict_refuses_writes", code=1)
    assert cli.summary()["rechecked"] == {"present": [], "fixed": [], "changed": [name]}
    assert f"{name} is not fixed" in done.stdout


@pytest.mark.slow
def test_a_difference_is_on_disk_while_it_is_investigated_and_the_next_run_takes_it_up(cli):
    cli.leave_unexamined("given", FLIP, "export")
    run, kept = (*BRIEF, "--pipelines", "export"), cli.folder / "exportfuzz-out/unexamined"
    # Each try at a hang takes seconds, so it is still to be confirmed when the signal comes.
    with cli.start(*run, "--timeout", 5, "--baseline", SOUND, plant="export_hangs") as campaign:
        while campaign.poll() is None and not list(kept.glob("export.*.xf")):
            with contextlib.suppress(subprocess.TimeoutExpired):
                campaign.wait(0.1)
        campaign.terminate()
        assert "1 difference kept in unexamined/" in campaign.stdout.read()
    assert cli.summary()["unexamined"]["kept"] == {"its investigation was interrupted": 1}
    assert (campaign.returncode, cli.summary()["record"]["differences"]["pending"]) == (3, 1)
    cli(*run, "--fail-on", "new", plant="export_segfaults", code=1)
    assert cli.summary()["unexamined"]["kept"] == {}


def test_adding_a_fault_again_keeps_the_triggers_that_it_had(cli):
    entry = ROOT / "corpus/known/relax-value-ab3711d5"
    whole = json.loads((entry / "finding.json").read_text())
    for day, triggers in enumerate([whole["triggers"][:1], whole["triggers"][1:2]]):
        folder = cli.folder / str(day) / entry.name
        folder.mkdir(parents=True)
        (folder / "program.xf").write_text((entry / "program.xf").read_text())
        (folder / "finding.json").write_text(json.dumps(whole | {"triggers": triggers}))
        cli("known", "add", folder, "--known", "list")
    listed = json.loads((cli.folder / "list" / entry.name / "finding.json").read_text())["triggers"]
    assert sorted(trigger["statements"][0]["ops"] for trigger in listed) == ["getitem", "select.int"]
