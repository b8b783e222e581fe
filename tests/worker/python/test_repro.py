"""Repro scripts pass on a sound module and fail on a faulty one."""

import pytest
from modules import ACCUMULATOR, FLAT, STATEFUL, TO_THEN_MUTATE, TWO_FACED, module, values


@pytest.fixture
def run(worker, tmp_path):
    return lambda *args, **flags: worker.script(tmp_path / "repro.py", worker.repro(*args, **flags))


@pytest.mark.parametrize("name", [*STATEFUL, "aot-eager", *FLAT])
def test_exit_status(worker, run, name):
    if reason := worker.hello["pipelines"].get(name, {}).get("unavailable"):
        pytest.skip(reason)
    sound = run(module("return [x / x], -x") if name in FLAT else ACCUMULATOR, name)
    assert sound["exit"] == 0, sound["output"]
    faulty = run(TWO_FACED, name)
    assert faulty["exit"] == 1
    assert "[1.0, 2.0, 3.0]" in faulty["output"].partition("expected:")[2].splitlines()[0]
    assert "[2.0, 3.0, 4.0]" in faulty["output"].partition("actual:")[2]


def test_only_what_is_promised_is_compared(run):
    writes = module("if type(x) is torch.Tensor: x.add_(1)", "return x * 0")
    assert [run(writes, name)["exit"] for name in ("relax-fx", "export")] == [0, 1]
    aliases = module("return x[:] if type(x) is torch.Tensor else x.clone()")
    assert [run(aliases, name)["exit"] for name in ("reexport", "export")] == [0, 1]


def test_the_lints_scripts_agree_with_the_lint(worker, run):
    portable = worker.check(TO_THEN_MUTATE, ["portable"])["portable"]
    differs = values(portable["calls"]) != values(portable["reference"])
    assert run(TO_THEN_MUTATE, "portable", "mutation-target")["exit"] == differs
    assert run(module("return x.cpu() + 1"), "portable", "mutation-target")["exit"] == 0

    source = module("return x + torch.ones(3)")
    fixed = worker.check(source, ["portable"])["portable"]["fixed_devices"]
    assert run(source, "portable", "burn-in")["exit"] == bool(fixed)
    assert run(module('return x + torch.ones(3, device="cpu")'), "portable", "burn-in")["exit"] == 0


def test_a_repro_is_still_a_module_to_check(worker):
    text = worker.repro(ACCUMULATOR, "relax", "hang")
    assert "exportfuzz" not in text
    assert "dump_traceback_later" in text
    assert worker.check(text)["eager"] == worker.check(ACCUMULATOR)["eager"]


@pytest.mark.parametrize("name", ["export", "decomposed", "saveload", "relax"])
def test_a_brief_script_is_given_only_if_it_fails(worker, tmp_path, name):
    detail = "the value of output 0 in call 1: expected [1], got [2]"
    assert worker.repro(module("return x + 1"), name, "value", detail, "brief") == ""
    text = worker.repro(TWO_FACED, name, "value", detail, "brief")
    assert text.count("assert_close") == 1
    assert worker.script(tmp_path / "repro.py", text)["exit"] == 1
    mended = text.replace("2 if tracing else 1", "1")
    assert worker.script(tmp_path / "repro.py", mended)["exit"] == 0


def test_a_brief_script_passes_keywords(worker, tmp_path):
    source = TWO_FACED.partition("def inputs")[0] + 'def inputs():\n    return (), {"x": torch.arange(3.0)}\n'
    text = worker.repro(source, "export", "value", "output 0 in call 1: expected [1], got [2]", "brief")
    assert worker.script(tmp_path / "repro.py", text)["exit"] == 1
    assert worker.script(tmp_path / "repro.py", text.replace("2 if tracing else 1", "1"))["exit"] == 0
