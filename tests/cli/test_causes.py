"""Findings name the function at fault, and those with one cause are one."""

import json
import re
import shutil

import pytest

BUFFER_COPIES = [
    f"input x {dtype} [2] data=[1, 2]\nbuffer b float32 {sizes} data=[0]\ncopy_(b, x)\nv = {use}\nreturn v\n"
    for dtype, sizes, use in [
        ("float32", [2, 2], "neg(b)"),
        ("int32", [2], "neg(b)"),
        ("float32", [2, 2], "select.int(b, 1, 0)"),
    ]
]


def reduce(cli, text, pipeline, *flags, **options):
    (cli.folder / "case.xf").write_text("xf 1\n" + text)
    cli("reduce", "case.xf", "--pipelines", pipeline, *flags, **options)


def witness(cli, name):
    return (cli.root / f"tests/planted/witnesses/{name}.xf").read_text().partition("xf 1\n")[2]


@pytest.mark.slow
def test_the_symptoms_of_one_pass_are_one_finding_that_names_it(cli):
    for text in BUFFER_COPIES:
        reduce(cli, text, "functional")
    (finding,) = cli.findings()
    step = finding["step"]
    assert (step["stack"][0]["function"], step["mistake"]) == ("_remove_unnecessary_copy_op_pass", "removes `copy`")
    assert step["stack"][0]["file"] == "torch/export/exported_program.py"
    assert any("copy" in line for line in step["before"])
    assert finding["symptoms"] and finding["priority"]["rank"] == 2

    report = (finding["folder"] / "report.md").read_text()
    assert re.search(r"Describe the bug\n\n`_remove_unnecessary_copy_op_pass` \(`torch/export/\w+\.py:\d+`\)", report)
    script = (finding["folder"] / "repro.py").read_text()
    assert len(script.splitlines()) <= 25 and script.count("assert_close") == 1
    assert cli.repro_fails(finding)
    (results,) = cli.verdicts(finding["folder"] / "repro.py", "--pipelines", "functional", code=1).values()
    assert (results["functional"]["verdict"], results["functional"]["kind"]) == ("differs", finding["kind"])

    # The list's entry came from another program in another folder.
    listed = json.loads((cli.root / "corpus/known/functional-shape-39900010/finding.json").read_text())
    assert finding["cause"] == listed["cause"]


@pytest.mark.slow
def test_a_pass_that_copies_a_graph_without_some_nodes_is_one_cause(cli):
    for op in ("add.Scalar", "mul.Scalar", "clamp"):
        text = f"input x int64 [2] data=[1, 2]\nv = {op}(x, 2)\nw = {op}(x, 2.0)\nreturn v, w\n"
        reduce(cli, text, cli.root / "tests/planted/back_ends/merging.py")
    (finding,) = cli.findings()
    assert (finding["step"]["evidence"], finding["step"]["stack"][0]["function"]) == ("pass", "CSEPass.call")


@pytest.mark.slow
def test_a_converter_is_named_in_a_report_for_tvm(cli):
    reduce(cli, witness(cli, "copy_drops_cast"), "relax", plant="copy_drops_cast")
    (finding,) = cli.findings()
    site = finding["step"]["stack"][0]
    assert site["function"].endswith("_copy_") and site["file"].startswith("tvm/relax/frontend/torch/")
    assert (finding["step"]["evidence"], finding["step"]["mistake"]) == ("converter", "gives a wrong dtype")
    report = (finding["folder"] / "report.md").read_text()
    headings = ["Expected behavior", "Actual behavior", "Environment", "Steps to reproduce", "Triage"]
    assert report.startswith("# [Bug] ") and re.findall("^### (.*)", report, re.MULTILINE) == headings
    assert cli.repro_fails(finding, "copy_drops_cast") and not cli.repro_fails(finding)


@pytest.mark.slow
def test_an_op_that_misjudges_fake_tensors_is_named_though_a_later_one_raises(cli):
    program = "input x float32 [2, 3] data=[1]\nv = t(x)\nw = select.int(v, 0, 2)\nreturn w\n"
    reduce(cli, program, "export", plant="wide_matrix_not_transposed")
    (finding,) = cli.findings()
    assert (finding["kind"], finding["step"]["stack"][0]["function"]) == ("error", "t")


def test_a_pass_that_rebuilds_the_graph_is_one_cause(cli):
    sources = "input x float32 [2] data=[1, 2]\ninput y int64 [2] data=[1, 0]\n"
    for call in ("sub.Tensor(x, y)", "index_select(x, 0, y)"):
        reduce(cli, f"{sources}v = {call} @no_grad\nreturn v\n", "export", plant="region_operands_reversed")
    (finding,) = cli.findings()
    assert finding["step"]["stack"][0]["function"] == "_replace_with_hop_helper"
    assert {finding["kind"], *(each["kind"] for each in finding["symptoms"])} == {"value", "error"}


@pytest.mark.slow
def test_a_pass_that_exchanges_outputs_is_one_cause_whichever_ops_make_them(cli):
    sources = "input x float32 [2] data=[1, 2]\ninput y int64 [3] data=[1, 0]\n"
    for call in ("neg(x)", "view(x, [2, 1])"):
        program = f"{sources}u = {call}\nv = neg(y)\nw = abs(y) @no_grad\nreturn u, v, w\n"
        reduce(cli, program, "export", plant="inlined_results_reversed")
    (finding,) = cli.findings()
    assert (finding["step"]["stack"][0]["function"], finding["hits"]) == ("node_inline_", 2)


@pytest.mark.slow
def test_a_finding_says_so_if_no_step_can_be_told(cli):
    reduce(cli, (cli.root / "corpus/known/functionalize-value-67805f7a/program.xf").read_text()[5:], "functionalize")
    (finding,) = cli.findings()
    assert "step" not in finding
    assert "cannot be told" in (finding["folder"] / "report.md").read_text()


@pytest.fixture
def old_list(cli):
    """A list as it was stored before steps were blamed."""
    entry = shutil.copytree(cli.root / "corpus/known/functional-shape-39900010", cli.folder / "list/entry")
    fields = json.loads((entry / "finding.json").read_text())
    (entry / "finding.json").unlink()
    old = {key: value for key, value in fields.items() if key not in ("step", "cause", "priority", "symptoms")}
    (entry / "finding.json").write_text(json.dumps(old))
    return fields


@pytest.mark.slow
def test_an_old_list_gains_its_steps(cli, old_list):
    assert "_remove_unnecessary_copy_op_pass" in cli("known", "blame", "--known", "list").stdout
    blamed = json.loads((cli.folder / "list/entry/finding.json").read_text())
    assert blamed.pop("cause").startswith("_remove_unnecessary_copy_op_pass-")
    assert blamed == {key: value for key, value in old_list.items() if key != "cause"}
