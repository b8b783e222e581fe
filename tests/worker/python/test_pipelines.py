"""The PyTorch pipelines, and how they share stages."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from client import Worker
from modules import ACCUMULATOR, STATEFUL, TO_THEN_MUTATE, TWO_FACED, contents, line_of, module, values


def test_every_pipeline_starts_from_fresh_state(worker):
    names = [*STATEFUL, "aot-eager"]
    reply = worker.check(ACCUMULATOR, names)
    expected = reply["eager"]["calls"]
    for name in names:
        calls = reply[name]["calls"]
        assert contents(calls) == contents(expected), name
        assert calls[0]["structure"] == expected[0]["structure"], name
        for seen, wanted in zip(contents(calls, "state"), contents(expected, "state"), strict=True):
            assert {key: seen[key] for key in wanted} == wanted, name
    # One, or two on versions that edit the program that they are given.
    assert reply["stages"].count("export") <= 2


def test_torch_compile_goes_on_after_a_graph_break(worker):
    source = module(
        "x = x + 1", "torch._dynamo.graph_break()", "return x * (3 if torch.compiler.is_compiling() else 2)"
    )
    assert values(worker.check(source, ["aot-eager"])["aot-eager"]["calls"])[0] == [[3, 6, 9]]


def test_every_pipeline_really_traces(worker):
    reply = worker.check(TWO_FACED, STATEFUL)
    assert values(reply["eager"]["calls"])[0] == [[1, 2, 3]]
    assert {name: values(reply[name]["calls"])[0] for name in STATEFUL} == {name: [[2, 3, 4]] for name in STATEFUL}


def test_functionalize_keeps_one_tensor_under_two_names_as_one(worker):
    init = ['self.register_buffer("a", torch.ones(3))', 'self.register_buffer("b", self.a)']
    reply = worker.check(module("self.a.add_(x)", "return self.b + 0", init=init), ["functionalize"])
    assert values(reply["functionalize"]["calls"]) == values(reply["eager"]["calls"]) == [[[1, 2, 3]], [[1, 3, 5]]]


def test_state_whose_layout_changed_is_not_reused(worker):
    source = module("self.b.t_()", "return self.b + 0", init=['self.register_buffer("b", torch.arange(6).view(2, 3))'])
    alone = worker.check(source, ["unflatten"])["unflatten"]
    assert worker.check(source, ["export", "unflatten"])["unflatten"]["calls"] == alone["calls"]


def test_a_graph_that_a_stage_edited_is_not_reused(worker):
    source = module("y = x + 1", "with torch.no_grad():", "    torch.add(x, y, out=y)", "return y")
    alone = worker.check(source, ["export"], explain=True)["export"]
    for other in ("decomposed", "unflatten", "reexport", "saveload"):
        after = worker.check(source, [other, "export"], explain=True)["export"]
        assert (after["graph"], after["calls"]) == (alone["graph"], alone["calls"]), other


def test_a_failed_stage_is_the_result_of_all_below_it(worker):
    reply = worker.check(module("return x if x.sum() > 0 else -x"), ["export", "decomposed", "saveload"])
    assert reply["export"]["error"]["stage"] == "export"
    assert reply["export"]["error"] == reply["decomposed"]["error"] == reply["saveload"]["error"]
    assert reply["stages"].count("export") == 1


def test_a_failure_to_load_keeps_the_cause_that_pytorch_only_logs(worker):
    top = """
from torch._export.serde.serialize import ExportedProgramDeserializer as Reader
real = Reader.deserialize
def fail_once(*args, **kwargs):
    Reader.deserialize = real
    raise RuntimeError("the real cause")
Reader.deserialize = fail_once
"""
    error = worker.check(module("return x + 1", top=top), ["saveload"])["saveload"]["error"]
    assert "the real cause" in error["message"]
    assert (error["stage"], error["frames"][0]["function"]) == ("serialize", "fail_once")


def test_explain_adds_the_last_graph_without_paths(worker):
    reply = worker.check(module("return x.clone().add_(1)"), ["export", "decomposed"], explain=True)
    assert "aten.add_." in reply["export"]["graph"]
    assert "aten.add." in reply["decomposed"]["graph"]
    assert "program.py" not in reply["export"]["graph"]


def test_an_unavailable_pipeline_is_skipped(worker):
    assert "CXX is no-such-compiler" in worker.check(ACCUMULATOR, ["moved"])["moved"]["skipped"]


def test_portable_forces_a_copy_on_both_sides_and_leaves_the_shared_graph_alone(worker):
    source = module("with torch.no_grad():", '    y = x.to("cpu")', "    y.add_(1)", "return x + 0")
    reply = worker.check(source, ["portable", "export"])
    assert values(reply["portable"]["reference"])[0] == [[0, 1, 2]]
    assert values(reply["portable"]["premise"]) == values(reply["export"]["calls"]) == [[[1, 2, 3]]] * 2


def test_portable_shows_a_write_that_went_to_the_copy(worker):
    portable = worker.check(TO_THEN_MUTATE, ["portable"])["portable"]
    assert values(portable["reference"])[0] == [[1, 2, 3]]
    graph = worker.check(TO_THEN_MUTATE, ["export"], explain=True)["export"]["graph"]
    assert values(portable["calls"])[0] == ([[2, 3, 4]] if "add_.Tensor(to" in graph else [[1, 2, 3]])


@pytest.mark.parametrize("conversion", ["x.to(torch.float32)", "torch.as_tensor(x, dtype=torch.float32)"])
def test_portable_forces_no_copy_where_no_device_is_named(worker, conversion):
    source = module(f"y = {conversion}", "y.add_(1)", "x.cpu()", "return x + 0")
    portable = worker.check(source, ["portable"])["portable"]
    assert values(portable["calls"]) == values(portable["reference"]) == [[[1, 2, 3]]] * 2


def test_portable_tells_where_each_device_came_from(worker):
    calls = {
        "torch.ones(3)": ("ones", "default"),
        "torch.zeros(3, device=x.device)": ("zeros", "tensor"),
        "torch.eye(3, device=torch.device('cpu'))": ("eye", "named"),
        "torch.ops.aten.arange.start(0, 3, device='cpu')": ("arange.start", "named"),
    }
    source = module(*(f"x = x + {call}" for call in calls), "return x")
    portable = worker.check(source, ["portable"])["portable"]
    seen = [(call["place"]["line"], call["call"], call["origin"]) for call in portable["device_calls"]]
    for text, (call, origin) in calls.items():
        assert (line_of(source, text), call, origin) in seen
    fixed = [(node["line"], node["call"], node["device"]) for node in portable["fixed_devices"]]
    assert fixed == [(line_of(source, text), call, "cpu") for text, (call, _) in calls.items()]
    assert "calls" not in portable


@pytest.mark.parametrize(("device", "second"), [("cpu", "sim"), ("sim", "cpu")])
def test_moved_ends_on_the_second_device(sim_library, tmp_path, device, second):
    with Worker(["moved"], device, sim_library) as worker:
        reply = worker.check(ACCUMULATOR, ["moved", "export"])
        assert reply["moved"]["moved_to"] == second
        for name, where in [("eager", device), ("export", device), ("moved", second)]:
            assert contents(reply[name]["calls"]) == contents(reply["eager"]["calls"])
            assert {leaf["device"] for call in reply[name]["calls"] for leaf in call["outputs"]} == {where}
        source = module("return x + 1", top=f'DEVICE = "{device}"', inputs="(torch.ones(2, device=DEVICE),)")
        repro = worker.repro(source, "moved")
        assert "sim_device.so" in repro
        assert worker.script(tmp_path / "repro.py", repro)["exit"] == 0


def test_a_worker_that_is_given_no_device_builds_one_once(tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\necho >>{tmp_path}/runs\nexec {Path(sys.executable).with_name("clang++")} "$@"\n')
    compiler.chmod(0o755)
    env = {"CXX": str(compiler), "EXPORTFUZZ_CACHE": str(tmp_path / "cache")}

    def check():
        with Worker(["moved"], env=env) as worker:
            return worker.check(ACCUMULATOR, ["moved"])

    with ThreadPoolExecutor() as pool:
        replies = [pool.submit(check), pool.submit(check)]
    for reply in (each.result() for each in replies):
        assert contents(reply["moved"]["calls"]) == contents(reply["eager"]["calls"])
        assert {leaf["device"] for leaf in reply["moved"]["calls"][0]["outputs"]} == {"sim"}
    assert (tmp_path / "runs").read_text() == "\n"
