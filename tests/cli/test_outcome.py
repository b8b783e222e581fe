"""A gate passes only with proof. The back end runs the real exported program, and misbehaves as it is told to."""

import json
import os
import random
import signal
import time
from xml.etree import ElementTree

import pytest
from conftest import ROOT, SOUND

# Each build's interpreter sets BUILD. A program's marker is the scalar that it adds.
BACK_END = """
import ctypes, json, os, random, resource, signal, time
from pathlib import Path

HERE = Path(__file__).parent

def ancestor(generations):
    pid = os.getpid()
    for _ in range(generations):
        pid = int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])
    return pid

def misbehave(how):
    if how == "refuses":
        raise NotImplementedError("this is not supported")
    if how == "hangs":
        time.sleep(3600)
    if how == "dies":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    if how == "loses its worker":
        os.kill(ancestor(1), signal.SIGKILL)
    if how == "loses its job":
        os.kill(ancestor(2), signal.SIGKILL)
    if how == "is signalled":
        os.kill(ancestor(3), signal.SIGTERM)
    if how == "raises":
        raise KeyError("it went wrong")
    return how == "is wrong" or (how == "is flaky" and random.SystemRandom().random() < 0.4)

def build(program):
    plan = json.loads((HERE / "plan.json").read_text()).get(os.environ["BUILD"], {})
    nodes = [node for node in program.graph.nodes if node.op == "call_function"]
    is_trivial = [str(node.target) for node in nodes] == ["aten.add.Tensor"] and len(set(nodes[0].args)) == 1
    wrong = False
    if not is_trivial:
        with (HERE / (os.environ["BUILD"] + ".calls")).open("ab", buffering=0) as calls:
            calls.write(b".")
            count = calls.tell()
        if plan.get("from", count + 1) <= count <= plan.get("until", count):
            wrong = misbehave(plan["always"])
        if "once published" in plan and list(HERE.glob("exportfuzz-out/findings/*")):
            misbehave(plan["once published"])
        for marker in {str(arg) for node in nodes for arg in node.args} & plan.keys():
            wrong = misbehave(plan[marker]) or wrong
    module = program.module()
    return (lambda *args: module(*args) + 1) if wrong else module
"""
GATE = ("--pipelines", "back_end.py", "--python", "./new", "--baseline", "./old")
RUN = ("run", *GATE, "--programs", 4, "--no-sweep", "--seed", 1, "--jobs", 1)
MODEL = """
import os, torch
{top}
class M(torch.nn.Module):
    def forward(self, x):
        {body}
        return x + 77
def inputs():
    return (torch.ones(2),)
"""


@pytest.fixture
def plan(cli):
    (cli.folder / "back_end.py").write_text(BACK_END)
    for build in "new", "old":
        (cli.folder / build).write_text(f'#!/bin/sh\nBUILD={build} exec "{SOUND}" "$@"\n')
        (cli.folder / build).chmod(0o755)
    return lambda **builds: (cli.folder / "plan.json").write_text(json.dumps(builds))


def marked(marker):
    return f"m = neg(x)\nv = add.Scalar(m, {marker})\nreturn v\n"


def outcome_of(cli, process, out="exportfuzz-out"):
    """The outcome, which the exit code, the terminal, the summary and the reports all have to agree on."""
    said, errors = process.communicate()
    summary = cli.summary(out)
    outcome, record = summary["outcome"], summary["record"]
    assert process.returncode == {"pass": 0, "fail": 1, "inconclusive": 3}[outcome], said + errors
    assert f"Outcome: {outcome}." in said
    assert f"Outcome: {outcome}." in (cli.folder / out / "summary.md").read_text()
    junit = ElementTree.parse(cli.folder / out / "junit.xml").getroot()
    assert (junit.get("failures") != "0") == (outcome == "fail")
    assert (junit.get("failures") == junit.get("errors") == "0") == (outcome == "pass")
    assert bool(summary["reasons"]) == (outcome != "pass")
    for counts in record["pipelines"].values():
        assert counts["sent"] == sum(counts[end] for end in ("agreed", "differs", "unsupported", "skipped", "lost"))
    assert 2 * record["differences"]["seen"] == sum(record["differences"].values())
    return outcome


def mishaps(seed):
    """Each kind comes at a random call of the back end, on a random one of the builds that it can befall."""
    chance = random.Random(seed)
    for how, builds, lasts in [
        ("loses its worker", ["new", "old"], False),
        ("loses its job", ["new", "old"], False),
        ("is signalled", ["new", "old"], False),
        ("dies", ["old"], True),
        ("refuses", ["new", "old", "new old"], True),
        ("hangs", ["new", "old"], False),
    ]:
        call, plant = chance.choice([1, 1, 2, 5, 9]), chance.choice(["is wrong", "raises"])
        where = chance.choice(builds)
        mishap = {"always": how, "from": call} | ({} if lasts else {"until": call})
        name = f"{seed}: {where} {how} at {call}, and the plant {plant}"
        yield pytest.param(where.split(), mishap, plant, id=name, marks=() if how == "dies" else pytest.mark.slow)


SEEDS = os.environ.get("EXPORTFUZZ_SEED", "1").split(",")


@pytest.mark.parametrize(("builds", "mishap", "plant"), [each for seed in SEEDS for each in mishaps(seed)])
def test_no_mishap_lets_a_regression_pass(cli, plan, builds, mishap, plant):
    """Only one program meets the regression, so the run has no second chance."""
    plans = {build: mishap if build in builds else {} for build in ("new", "old")}
    plan(new={"77": plant, **plans["new"]}, old=plans["old"])
    cli.leave_unexamined("once", marked(77), "back_end")
    assert outcome_of(cli, cli.start(*RUN, "--timeout", 4)) != "pass"
    assert all(len((cli.folder / f"{build}.calls").read_bytes()) >= mishap["from"] for build in builds[:1])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_healthy_run_passes_and_leaves_old_faults_alone(cli, plan, seed):
    old_faults = {"77": "is wrong", "78": "raises", "79": "is flaky"}
    plan(new=old_faults, old=old_faults)
    for number in range(30):
        cli.leave_unexamined(number, f"w = mul.Scalar(x, {number})\n" + marked(77 + number % 3), "back_end")
    process = cli.start(*RUN[:-4], "--seed", seed, "--jobs", 1)
    assert outcome_of(cli, process) == "pass"
    assert cli.summary()["record"]["differences"]["old"] >= 20
    assert not [finding for finding in cli.findings() if finding["pipeline"] == "back_end" and not finding["flaky"]]
    assert not list(cli.folder.glob("exportfuzz-out/unexamined/*"))
    assert "imports the same files" in cli.summary()["baseline"]["shared"]


def test_a_merge_passes_only_with_all_its_shards(cli):
    for shard in "0", "1":
        run = ("run", "--pipelines", "functionalize", "--baseline", SOUND, "--programs", 300, "--jobs", 1)
        cli(*run, "--shard", f"{shard}/2", "--out", shard)
    merge = ("--fail-on", "regression", "--out")
    assert outcome_of(cli, cli.start("merge", "0", "0", *merge, "half"), "half") == "inconclusive"
    assert "1 of the 2 shards" in cli.summary("half")["reasons"][0]
    assert outcome_of(cli, cli.start("merge", "half", "1", *merge, "all"), "all") == "pass"
    assert cli.summary("all")["record"]["pipelines"]["functionalize"]["sent"] == 600


@pytest.mark.slow
def test_a_hang_ends_with_the_runs_time_and_is_a_finding(cli, plan):
    plan(new={"always": "hangs", "from": 1})
    process = cli.start("run", *GATE[:4], "--fail-on", "new", "--time", 1, "--timeout", "1h", "--jobs", 1)
    assert outcome_of(cli, process) == "fail"
    assert [finding["kind"] for finding in cli.findings()] == ["hang"]


@pytest.mark.slow
def test_a_difference_is_a_finding_before_it_is_reduced_and_the_next_run_reduces_it(cli, plan):
    run = ("run", *GATE[:4], "--fail-on", "new", "--programs", 1, "--no-sweep", "--seed", 1, "--jobs", 1)
    plan(new={"77": "is wrong", "once published": "hangs"})
    cli.leave_unexamined("given", marked(77), "back_end")
    with cli.start(*run, "--timeout", "1h") as campaign:
        while campaign.poll() is None and not cli.findings():
            time.sleep(0.1)
        campaign.send_signal(signal.SIGTERM)
        assert outcome_of(cli, campaign) == "fail"
    (first,) = cli.findings()
    assert (first["minimal"], first["statements"]) == (False, 2)
    cli("merge", "exportfuzz-out", "--out", "all")

    plan(new={"77": "is wrong"})
    cli(*run, code=1)
    cli("merge", "exportfuzz-out", "--out", "all")
    for out in "exportfuzz-out", "all":
        found = [finding for finding in cli.findings(out) if finding["pipeline"] == "back_end"]
        assert [(finding["minimal"], finding["statements"]) for finding in found] == [(True, 1)]


def test_check_follows_the_baselines_table(cli, plan):
    table = {
        # On the baseline, here, the outcome, and `regression`.
        77: (None, "is wrong", "fail", True),
        78: ("refuses", "is wrong", "fail", True),
        79: ("raises", "is wrong", "fail", True),
        80: (None, "refuses", "fail", True),
        81: ("is wrong", "is wrong", "pass", False),
        82: ("refuses", "raises", "pass", False),
        83: ("refuses", "refuses", "inconclusive", False),
        84: ("dies", "raises", "inconclusive", None),
        85: (None, None, "pass", False),
    }
    plan(**{build: {marker: row[i] for marker, row in table.items()} for i, build in enumerate(["old", "new"])})
    expected = {cli.write(f"{marker}.xf", marked(marker)): row[2:] for marker, row in table.items()}
    for name, top, body, row in [
        ("only_new.py", "assert os.environ['BUILD'] == 'new'", "", ("inconclusive", None)),
        ("only_old.py", "assert os.environ['BUILD'] == 'old'", "", ("inconclusive", None)),
        ("raises.py", "", "assert os.environ['BUILD'] == 'old'", ("fail", True)),
    ]:
        (cli.folder / name).write_text(MODEL.format(top=top, body=body))
        expected[name] = row
    lines = map(json.loads, cli("check", "--json", *expected, *GATE, code=1).stdout.splitlines())
    assert {line["file"]: (line["outcome"], line["results"][0]["regression"]) for line in lines} == expected


@pytest.mark.slow
@pytest.mark.parametrize(("plant", "kind"), [("eager_flip_raises", "error"), ("eager_flip_segfaults", "crash")])
def test_a_valid_program_that_fails_in_eager_is_a_finding(cli, plant, kind):
    gate = ("--baseline", SOUND) if kind == "error" else ("--fail-on", "new")
    run = ("run", "--pipelines", "export", "--ops", "flip", "--programs", 4, "--no-sweep", "--seed", 1)
    cli(*run, *gate, plant=plant, code=1)
    (finding,) = [finding for finding in cli.findings() if not finding["known"]]
    assert (finding["pipeline"], finding["kind"], finding["statements"]) == ("eager", kind, 1)
    assert cli.repro_fails(finding, plant)


@pytest.mark.slow
@pytest.mark.parametrize("plant", ["flip_wraps_the_wrong_way", "unused_write_loads_without_value"])
def test_a_known_faults_message_does_not_make_a_fault_known(cli, plant):
    table = [line.split("\t") for line in (ROOT / "tests/planted/lookalikes.tsv").read_text().splitlines()]
    pipeline, entry = next(row[1:3] for row in table if row[0] == plant)
    cli("reduce", ROOT / f"tests/planted/witnesses/{plant}.xf", "--pipelines", pipeline, plant=plant)
    (finding,) = cli.findings()
    assert finding["signature"] == json.loads((ROOT / "corpus/known" / entry / "finding.json").read_text())["signature"]
    assert not finding["known"]


def test_a_reduction_does_not_slip_into_the_known_fault_whose_trigger_it_lies_in(cli):
    plant = "copy_to_attribute_is_lost"
    program = (ROOT / f"tests/planted/witnesses/{plant}.xf").read_text()
    pending = cli.folder / "exportfuzz-out/unexamined"
    pending.mkdir(parents=True)
    (pending / "planted.xf").write_text(program)
    (pending / "known.xf").write_text(program.replace("copy_(c, x)", "mul_.Scalar(c, 3)"))
    run = ("run", "--pipelines", "export", "--programs", 1, "--no-sweep", "--seed", 2)
    cli(*run, "--fail-on", "new", plant=plant, code=1)
    found = sorted((finding["known"], "copy_" in finding["title"]) for finding in cli.findings())
    assert found == [(False, True), (True, False)]
