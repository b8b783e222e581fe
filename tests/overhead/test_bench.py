"""`bench` and `bench compare` on the real PyTorch and TVM, sound and with regressions brought in."""

import json
import re

import pytest

pytestmark = pytest.mark.slow

STAGES = ["dynamo", "strict", "export", "saveload", "decompose", "relax-import", "tvm-compile"]
EXACT = ["graph_nodes", "guards", "torch_function_traced", "torch_function_called"]
USUAL = "to_chain/.*/10$|to_chain/plain/dynamo|to_chain/plain/(export|decompose)/100$"


def rows(cli, file):
    return {row["name"]: row for row in cli.read(file)["benchmarks"]}


def least_time(cli, file, name):
    return min(row["cpu_time"] for row in cli.read(file)["benchmarks"] if row["name"] == name)


@pytest.fixture(scope="module")
def sound(shared_cli):
    shared_cli("bench", "--out", "sound.json", "--filter", USUAL + "|harness")
    return rows(shared_cli, "sound.json")


def compare(cli):
    """What `bench compare` says once all times are made equal, so that a busy machine adds no regression."""
    for name in "sound.json", "new.json":
        results = cli.read(name)
        for row in results["benchmarks"]:
            row.update(cpu_time=10, time_unit="ms", yardstick_ms=1)
        (cli.folder / f"untimed-{name}").write_text(json.dumps(results))
    return cli("bench", "compare", "untimed-sound.json", "untimed-new.json", code=1).stdout


def regressions(cli, regress, pattern):
    """The benchmarks and counters that `bench compare` names, each with the rest of its line."""
    cli("bench", "--out", "new.json", "--filter", pattern, regress=regress)
    table = compare(cli).partition("\nRegressions:\n")[2]
    return {(name, counter): rest.split() for name, counter, rest in re.findall(r"(\S+/\S+) +(\S+)(.*)", table)}


def test_every_stage_is_measured(sound):
    for stage in STAGES:
        row = sound[f"to_chain/plain/{stage}/10"]
        assert row["cpu_time"] > 0 and row["python_calls"] > 100 and row["time_to_eager"] > 0
        assert row["repetitions"] == 3 and "peak_memory_mb" in row
    # An input, ten casts, a clone and the output.
    assert sound["to_chain/plain/dynamo/10"]["graph_nodes"] == 13
    assert sound["to_chain/plain/dynamo/1000"]["graph_nodes"] == 1003
    assert sound["to_chain/plain/dynamo/1000"]["calls_growth"] == pytest.approx(1, abs=0.02)
    for step in ["generate", "mutate", "evaluate", "functionalize", "compare"]:
        assert sound[f"harness/{step}"]["cpu_time"] > 0


@pytest.mark.parametrize("form", ["subclass", "make_subclass"])
@pytest.mark.parametrize("stage", ["dynamo", "strict"])
def test_torch_function_is_traced_as_often_as_eager_calls_it(sound, form, stage):
    row, plain = sound[f"to_chain/{form}/{stage}/10"], sound[f"to_chain/plain/{stage}/10"]
    assert row["torch_function_traced"] == row["torch_function_eager"] == 11
    assert row["guards"] > plain["guards"] > 0
    assert row["calls_to_plain"] == pytest.approx(row["python_calls"] / plain["python_calls"], rel=1e-3)


def test_the_context_says_what_was_measured(shared_cli, sound):
    context = shared_cli.read("sound.json")["context"]
    assert context["format"] == 1 and "cores" in context["machine"]
    assert {"torch", "torch_commit", "tvm", "python"} <= set(context["versions"])


def test_counters_repeat_whatever_ran_before(shared_cli, sound):
    shared_cli("bench", "--out", "again.json", "--filter", "to_chain/(subclass/strict|plain/tvm-compile)/10$")
    again = rows(shared_cli, "again.json")
    assert len(again) == 2
    for name, row in again.items():
        assert [row.get(key) for key in EXACT] == [sound[name].get(key) for key in EXACT]
        # Dynamo hashes a guard by an address, so its sets compare a few more or fewer of them from run to run.
        slack = 1e-3 if "guards" in row else 0
        assert row["python_calls"] == pytest.approx(sound[name]["python_calls"], rel=slack)


def test_tracing_method_lookups_again_is_caught(shared_cli, sound):
    found = regressions(shared_cli, "method_lookups", "to_chain/.*/dynamo/10$")
    assert found["to_chain/subclass/dynamo/10", "torch_function_traced"][:2] == ["11", "22"]
    assert not [name for name, _ in found if "/plain/" in name]
    (group,) = compare(shared_cli).split("\nGroup ")[1:]
    assert "torch/_dynamo/variables/torch_function.py" in group


def test_tracing_inside_make_subclass_again_is_caught(shared_cli, sound):
    found = regressions(shared_cli, "make_subclass", "to_chain/.*/dynamo/10$")
    # This subclass wraps its results, so Dynamo goes on dispatching inside `_make_subclass` until it gives up.
    assert set(found) == {("to_chain/make_subclass/dynamo/10", "fails")}


def test_growth_slowdowns_errors_and_crashes_are_caught(shared_cli, sound):
    pattern = "to_chain/plain/(dynamo|(saveload|relax-import)/10$|(export|decompose)/100$)"
    found = regressions(shared_cli, "quadratic_dynamo,slow_import,failing_load,crashing_export", pattern)
    assert float(found["to_chain/plain/dynamo/1000", "calls_growth"][1]) > 1.1
    # The plant spins for thirty times the stage's own CPU time, however fast the machine is, and calls nothing.
    slowed = "to_chain/plain/relax-import/10"
    assert least_time(shared_cli, "new.json", slowed) > 3 * least_time(shared_cli, "sound.json", slowed)
    assert (slowed, "python_calls") not in found
    assert " ".join(found["to_chain/plain/saveload/10", "fails"]) == "(ValueError: no archive <b>here</b>)"
    assert " ".join(found["to_chain/plain/export/100", "fails"]) == "(the process ended with SIGKILL)"
    assert found["to_chain/plain/decompose/100", "fails"][:2] == ["(export", "failed:"]
