"""Repro scripts pass on a sound module and fail on a faulty one."""

import ast
from pathlib import Path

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
    assert "Greatest absolute difference: 1.0" in faulty["output"]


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
def test_a_short_script_is_given_only_if_it_fails(worker, tmp_path, name):
    detail = "the value of output 0 in call 1: expected [1], got [2]"
    sound = module("return x + 1")
    assert worker.repro(sound, name, "value", detail, "brief") == worker.repro(sound, name, "value", detail, "full")
    text = worker.repro(TWO_FACED, name, "value", detail, "brief")
    assert len(text.splitlines()) <= 25 and text.count("assert_close") == 1
    assert worker.script(tmp_path / "repro.py", text)["exit"] == 1
    mended = text.replace("2 if tracing else 1", "1")
    assert worker.script(tmp_path / "repro.py", mended)["exit"] == 0


@pytest.mark.parametrize("form", ["brief", "full"])
def test_a_script_passes_keywords(worker, tmp_path, form):
    source = TWO_FACED.partition("def inputs")[0] + 'def inputs():\n    return (), {"x": torch.arange(3.0)}\n'
    text = worker.repro(source, "export", "value", "output 0 in call 1: expected [1], got [2]", form)
    assert worker.script(tmp_path / "repro.py", text)["exit"] == 1
    assert worker.script(tmp_path / "repro.py", text.replace("2 if tracing else 1", "1"))["exit"] == 0


@pytest.mark.parametrize("form", ["brief", "full"])
def test_eagers_script_is_made_without_running_it(worker, tmp_path, form):
    dies = module("if x[0]: os.abort()", "return x", inputs2="(torch.ones(3),)", top="import os")
    text = worker.repro(dies, "eager", "crash", form=form)
    assert len(text.splitlines()) <= 25
    assert worker.script(tmp_path / "repro.py", text)["event"] == "died"
    assert worker.script(tmp_path / "repro.py", text.replace("os.abort()", "pass"))["exit"] == 0


def test_a_script_writes_only_to_results_that_are_the_callers_own(run):
    cached = module(
        "return self.kept if torch.compiler.is_compiling() else self.kept.clone()",
        init=['self.register_buffer("kept", torch.ones(3))'],
    )
    assert [run(cached + f"CALLER_WRITES = {writes}\n", "reexport")["exit"] for writes in (False, True)] == [0, 1]
    shared = cached.replace(".clone()", "") + "CALLER_WRITES = True\n"
    assert run(shared, "reexport")["exit"] == 0


def test_no_local_variable_hides_a_function_that_a_script_carries():
    """A script spells `tensors.plain` as `plain`."""
    package = Path(__file__).absolute().parents[3] / "src/worker/python/exportfuzz_worker"
    files = list(package.rglob("*.py"))
    modules, hidden = {file.stem for file in files}, []
    for file in files:
        tree = ast.parse(file.read_text())
        ours = modules & {name.name for node in tree.body if getattr(node, "level", 0) for name in node.names}
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            nodes = list(ast.walk(function))
            own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
            own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
            callees = [node.func for node in nodes if isinstance(node, ast.Call)]
            used = {each.attr for each in callees if getattr(getattr(each, "value", None), "id", "") in ours}
            hidden += [f"{file.name}: {function.name}: {name}" for name in own & used]
    assert len(files) > 50
    assert hidden == []
