"""Pipelines that users give: a file of their own, or a list of Relax passes."""

import re
import subprocess

import pytest
from conftest import ROOT, SOUND

MENDED = (ROOT / "examples/drop_clones.py").read_text()
# It forgets that a write to a view is a write to its base.
FAULTY = MENDED.replace("StorageWeakRef(value.untyped_storage()) if", "node if")
THROUGH_A_VIEW = "a = neg(x)\nc = clone(a)\nv = view(c, [-1])\nadd_.Scalar(v, 1)\nw = add.Tensor(a, c)\nreturn w\n"
THROUGH_UNFOLD = "v = unfold(x, 0, 2, 3)\nadd_.Scalar(v, 1)\nreturn x\n"
IDENTITY = "def build(program):\n    return program.module()\n"
ACCUMULATOR = "buffer b float32 [6] data=[1]\nadd_.Tensor(b, x)\nv = neg(b)\nreturn v\n"


def write(cli, **files):
    for name, text in files.items():
        (cli.folder / f"{name}.py").write_text(text)
    return ",".join(f"{name}.py" for name in files)


@pytest.mark.slow
def test_a_faulty_pass_gets_a_finding_that_lives_as_any_other(cli):
    assert FAULTY != MENDED
    write(cli, mine=FAULTY)
    cli("reduce", cli.write("p.xf", THROUGH_A_VIEW), "--pipelines", "export,mine.py")
    (finding,) = cli.findings()
    assert (finding["pipeline"], finding["stage"], finding["affected"]) == ("mine", "mine", ["mine"])
    assert finding["statements"] <= 3
    assert cli.repro_fails(finding)

    # None of these has the pipeline's file.
    cli("merge", "exportfuzz-out", "--out", "merged", "--fail-on", "new", code=1)
    cli("report", "merged")
    cli("known", "add", finding["folder"], "--known", "list")
    assert finding["folder"].name in cli("known", "list", "--known", "list").stdout
    assert "give it with --pipelines" in cli("promote", finding["folder"], "--out", "cases", code=2).stderr

    cli("promote", finding["folder"], "--out", "cases", "--pipelines", "mine.py")
    assert "unknown pipeline 'mine'" in cli("verify", "cases", code=2).stderr

    write(cli, mine=MENDED)
    assert not cli.repro_fails(finding)
    changed = cli("verify", "cases", "--pipelines", "mine.py", code=1).stdout
    assert "CHANGED from differs" in changed
    assert re.search(r"^  export +ok$", changed, re.M)
    cli("run", "--pipelines", "mine.py", "--programs", 20, "--no-sweep", "--seed", 1, "--jobs", 1)
    summary = cli.summary()
    assert not [reason for reason in summary["reasons"] if " mine: " in reason]
    assert summary["findings"]["fixed"] == [finding["folder"].name]
    assert summary["pipelines"]["mine"]["checked"] > 0

    (cli.folder / "mine.py").unlink()
    assert cli.repro_fails(finding), "the copy in the folder stands in for the file"


@pytest.mark.slow
def test_what_a_pipeline_inherits_is_not_blamed_on_it(cli):
    pipelines = write(cli, mine='AFTER = "decomposed"\n' + IDENTITY)
    cli("reduce", cli.write("p.xf", THROUGH_UNFOLD), "--pipelines", pipelines)
    assert [finding["pipeline"] for finding in cli.findings()] == ["functional"]


def test_each_declaration_has_its_effect(cli):
    raises = "def build(program):\n    raise {}\n"
    pipelines = write(
        cli,
        keeps_state=IDENTITY,
        forgets_state="import copy\nbuild = lambda program: lambda x: copy.deepcopy(program.module())(x)\n",
        loses_state='PROMISE = "state"\ndef build(p):\n    p.state_dict["b0"].zero_()\n    return p\n',
        after_it=IDENTITY,
        refuses=raises.format("NotImplementedError('no buffers')"),
        own_refusal=raises.format("KeyError('op')") + "def refuses(error):\n    return isinstance(error, KeyError)\n",
        only_its_own=raises.format("NotImplementedError") + "def refuses(error):\n    return False\n",
        fails="print('loading')\n" + raises.format("ValueError('boom')"),
    )
    # This one is saved as Windows saves it, in a folder with an awkward name.
    (folder := cli.folder / "my passes é").mkdir()
    (folder / "windows.py").write_bytes(("# é\n" + IDENTITY).replace("\n", "\r\n").encode("utf-8-sig"))
    pipelines += f",{folder}/windows.py"
    (results,) = cli.verdicts(cli.write("p.xf", ACCUMULATOR), "--pipelines", pipelines, code=1).values()
    assert {name: result["kind"] or result["verdict"] for name, result in results.items()} == {
        "keeps_state": "ok",
        "forgets_state": "ok",
        "loses_state": "value",
        "after_it": "ok",
        "refuses": "unsupported",
        "own_refusal": "unsupported",
        "only_its_own": "error",
        "fails": "error",
        "windows": "ok",
    }
    assert "fails.py:3" in results["fails"]["notes"][0]


def test_its_sources_guide_the_search_take_the_blame_and_differ_from_the_baselines(cli):
    # The planted interpreter stands for the newer build of the user's compiler.
    (cli.folder / "compiler").mkdir()
    (cli.folder / "compiler/__init__.py").write_text(
        "import os\n\ndef lower(program):\n"
        "    if 'planted' in os.environ.get('PYTHONPATH', '') and 'flip' in str(program.graph):\n"
        "        raise IndexError('no axis')\n    return program.module()\n"
    )
    write(
        cli, mine='import compiler\nSOURCES = ["compiler"]\ndef build(program):\n    return compiler.lower(program)\n'
    )
    cli.leave_unexamined("flip", "v = flip(x, [0])\nreturn v\n", "mine")
    flags = ("--baseline", SOUND, "--fail-on", "regression", "--programs", 3, "--no-sweep", "--seed", 1, "--jobs", 1)
    cli("run", "--pipelines", "mine.py", *flags, plant="xor_recorded_as_or", code=1)
    (finding,) = [each for each in cli.findings() if each["regression"]]
    assert finding["signature"] == "IndexError in __init__.py:lower: no axis"


MISTAKES = {
    "def build(program)\n": "1: SyntaxError",
    "\nimport no_such_compiler\n": "2: ModuleNotFoundError",
    "x = 1\n": "1: it needs a function build(program)",
    "\ndef build(program, target):\n    pass\n": "2: it needs a function build(program)",
    IDENTITY + 'AFTER = "strict"\n': "3: AFTER is 'strict'; choose",
    IDENTITY + 'PROMISES = "state"\n': "3: PROMISES means nothing here; did you mean PROMISE?",
    IDENTITY + 'SOURCES = "torch"\n': "3: SOURCES is 'torch'",
    IDENTITY + 'SOURCES = ["no.such"]\n': "3: SOURCES names 'no.such'",
    "\ndef build(program):\n    pass\n": "2: build() returns NoneType",
    "def build(program):\n    return program.modul()\n": "2: AttributeError",
    'PROMISE = "state"\ndef build(program):\n    return print\n': "2: PROMISE = 'state' needs a torch.nn.Module",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_names_its_line(cli, text):
    done = cli("run", "--programs", 1, "--jobs", 1, "--pipelines", write(cli, mine=text), code=2)
    assert f"mine.py:{MISTAKES[text]}" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_file_is_refused_if_it_is_missing_or_has_a_pipelines_name(cli):
    program = cli.write("p.xf", ACCUMULATOR)
    assert "rename the file" in cli("check", program, "--pipelines", write(cli, relax=IDENTITY), code=2).stderr
    assert "No such file" in cli("check", program, "--pipelines", "gone.py", code=2).stderr


@pytest.mark.slow
def test_one_relax_pass_is_blamed_by_itself(cli):
    (cli.folder / "site").mkdir()
    (cli.folder / "site/sitecustomize.py").write_text(
        "import tvm\n"
        "def Broken():\n"
        "    def run(module, context):\n"
        "        assert 'R.flip' not in module.script()\n"
        "        return module\n"
        "    return tvm.transform.module_pass(run, opt_level=0, name='Broken')\n"
        "tvm.relax.transform.Broken = Broken\n"
    )
    cli.env["PYTHONPATH"] = str(cli.folder / "site")
    program = cli.write("p.xf", "v = flip(x, [0])\nreturn v\n")
    cli("reduce", program, "--pipelines", "relax+FoldConstant,relax+Broken")
    (finding,) = cli.findings()
    assert (finding["pipeline"], finding["stage"]) == ("relax+Broken", "Broken")
    script = subprocess.run([SOUND, finding["folder"] / "repro.py"], env=cli.env, capture_output=True, text=True)
    assert "assert 'R.flip' not in module.script()" in script.stderr
    assert "did you mean 'FuseOps'" in cli("check", program, "--pipelines", "relax+FuseOp", code=2).stderr
