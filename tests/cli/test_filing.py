"""The way from a finding to an upstream report: the ranked list, the report itself, and models that meet a fault."""

import json
import subprocess

import pytest
from conftest import SOUND

COPIES_A_BUFFER = "buffer b float64 [6] data=[1]\ncopy_(b, x)\nv = neg(b)\nreturn v\n"
# A cache that is a buffer, and that a plain object holds too, as in the decoders of transformers.
DECODER = """
import types
import torch

class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = torch.nn.Embedding(9, 4), torch.nn.Linear(4, 9)
        self.keys = torch.nn.Buffer(torch.zeros(8, 4))
        self.cache = types.SimpleNamespace(keys=self.keys)

    def forward(self, tokens, positions):
        hidden = self.embed(tokens).tanh()
        self.cache.keys.index_copy_(0, positions, hidden.detach())
        return self.head((hidden @ self.cache.keys.T).softmax(-1) @ self.cache.keys)

TOKENS = torch.export.Dim("tokens", max=8)
DYNAMIC = ({0: TOKENS}, {0: TOKENS})

def inputs():
    yield torch.tensor([1, 2, 3]), torch.arange(3)
    for position in (3, 4):
        yield torch.tensor([5]), torch.tensor([position])
"""
NARROWS = """
import torch

class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.total = torch.nn.Buffer(torch.zeros(4, dtype=torch.float64))

    def forward(self, x):
        self.total.copy_((x + 1).relu())
        return self.total.neg()

def inputs():
    return (torch.arange(4.0),)
"""


def listed(cli, *flags):
    return list(map(json.loads, cli("known", "list", "--json", *flags).stdout.splitlines()))


def test_the_list_is_ranked_with_one_row_for_each_cause(cli):
    rows = listed(cli)
    assert [row["rank"] for row in rows] == sorted(row["rank"] for row in rows)
    assert len({row["cause"] for row in rows}) == len(rows)
    assert sum(len(row["ids"]) for row in rows) == len(list(cli.root.glob("corpus/known/*/finding.json")))
    assert "llama" in rows[0]["models"] + rows[1]["models"]
    assert sum(bool(row["function"]) for row in rows[:20]) >= 15
    assert not [row["title"] for row in rows if "end()" in row["title"] or "_call_impl" in row["title"]]
    text = cli("known", "list", "--top", 2).stdout
    assert (rows[1]["title"] in text, rows[2]["title"] in text) == (True, False)


def test_the_list_is_filtered(cli):
    rows = listed(cli, "--project", "tvm", "--pipeline", "relax", "--op", "cumsum")
    assert rows and all(row["project"] == "TVM" and "cumsum" in row["ops"] for row in rows)
    assert cli("known", "list", "--project", "tvm", "--pipeline", "export").stdout == "There is no such fault.\n"


@pytest.mark.slow
def test_a_report_has_what_upstream_asks_for(cli):
    cli("reduce", "functional-error-55c120a5")
    (finding,) = cli.findings()
    cli("bisect", finding["folder"], "--python", SOUND)
    report = (finding["folder"] / "report.md").read_text()
    assert report.startswith("# `run_decompositions` raises AssertionError on")
    logs = report.partition("### Error logs")[2]
    assert 'Traceback (most recent call last):\n  File "repro.py", line' in logs and "exportfuzz_worker" not in logs
    assert "- Right with: `torch.export`" in report
    assert f"- torch {finding['versions']['torch']}: has it" in report
    assert "PyTorch version: " in report.partition("### Versions")[2]
    assert len([line for line in (finding["folder"] / "repro.py").read_text().splitlines() if line]) <= 15


@pytest.mark.slow
def test_a_rounded_result_is_held_against_float64(cli):
    (cli.folder / "mine.py").write_text(
        "import torch\ndef build(program):\n"
        "    for node in program.graph.find_nodes(op='call_function', target=torch.ops.aten.sigmoid.default):\n"
        "        node.target = torch.ops.aten.tanh.default\n"
        "    return program.module()\n"
    )
    cli("reduce", cli.write("p.xf", "v = sigmoid(x)\nreturn v\n"), "--pipelines", "mine.py")
    (finding,) = cli.findings()
    assert "fp64_ref=" in (finding["folder"] / "repro.py").read_text()
    assert cli.repro_fails(finding)


@pytest.mark.slow
def test_check_names_the_known_fault_of_a_program_and_of_a_model(cli):
    (cli.folder / "narrows.py").write_text(NARROWS)
    (cli.folder / "decoder.py").write_text(DECODER)
    files = (cli.write("p.xf", COPIES_A_BUFFER), "narrows.py", "decoder.py")
    results = cli.verdicts(*files, "--pipelines", "export,decomposed", code=1)
    functions = {each: row["function"] for row in listed(cli) for each in row["ids"]}
    assert [functions.get(results[file]["decomposed"]["known"]) for file in files] == [
        "_remove_unnecessary_copy_op_pass",
        "_remove_unnecessary_copy_op_pass",
        "aot_stage2_export",
    ]
    assert [results[file]["export"]["known"] for file in files] == [None] * 3
    assert "Workaround: " in results["decoder.py"]["decomposed"]["notes"][-1]


@pytest.mark.slow
def test_a_planted_fault_is_no_known_one(cli):
    source = NARROWS.replace("self.total.copy_((x + 1).relu())", "pass")
    (cli.folder / "m.py").write_text(source.replace("self.total.neg()", "(x - 2).relu()"))
    results = cli.verdicts("m.py", "--pipelines", "relax-fx", plant="relu_imported_as_abs", code=1)["m.py"]
    assert (results["relax-fx"]["kind"], results["relax-fx"]["known"]) == ("value", None)


@pytest.mark.slow
@pytest.mark.parametrize(("source", "gone"), [(DECODER, "softmax"), (NARROWS, "relu")], ids=["error", "dtype"])
def test_a_model_is_cut_down_to_a_script_of_its_own(cli, source, gone):
    (cli.folder / "model.py").write_text(source)
    printed = cli("reduce", "model.py", "--pipelines", "decomposed").stdout
    (cli.folder / "model.py").unlink()
    folder = cli.folder / "exportfuzz-out/models/model"
    assert printed == (folder / "repro.py").read_text()
    assert len(printed.splitlines()) < 25 and gone not in printed
    assert cli.repro_fails({"folder": folder})


def test_a_sequence_is_called_as_it_is_given(cli):
    late = "x + (torch.compiler.is_compiling() and 1) * (x.sum() == 7)"
    source = NARROWS.replace("self.total.neg()", late).partition("def inputs")[0]
    (cli.folder / "m.py").write_text(
        source + "def inputs():\n    for n in range(6):\n        yield torch.eye(4)[0] * (n + 2)"
    )
    (cli.folder / "none.py").write_text(source + "def inputs():\n    yield from ()")
    done = cli("check", "m.py", "none.py", "--pipelines", "export", code=2)
    assert "(call 6 takes item 6 of inputs())" in " ".join(done.stdout.split())
    assert "none.py: inputs() must yield the arguments of 1 to 1000 calls" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("step", ["accept", "refuse"])
def test_one_step_gets_a_back_ends_gate_green(cli, step):
    source = (
        "import torch\ndef build(program):\n"
        "    for node in program.graph.find_nodes(op='call_function', target=torch.ops.aten.flip.default):\n"
        "        node.update_arg(1, [])\n"
        "    return program.module()\n"
    )
    (cli.folder / "my_back.py").write_text(source)
    gate = ("run", "--pipelines", "my_back.py", "--ops", "flip", "--programs", 25, "--no-sweep", "--fail-on", "new")
    gate += ("--jobs", 1, "--seed", 1, "--out", "it's out")
    lines = cli(*gate, code=1).stdout.splitlines()
    assert lines[-1].startswith("Outcome: fail") and any(line.startswith("  1. `my_back.py` gives") for line in lines)
    if step == "accept":
        (command,) = [line.partition(": exportfuzz")[2] for line in lines if "To accept it" in line]
        subprocess.run(f"{cli.root}/src/cli/exportfuzz {command}", shell=True, cwd=cli.folder, env=cli.env, check=True)
    else:
        assert "  To refuse such input: raise NotImplementedError in my_back.py" in lines
        refusing = source.replace("node.update_arg(1, [])", "raise NotImplementedError('flip')")
        (cli.folder / "my_back.py").write_text(refusing)
    assert cli(*gate).stdout.splitlines()[-1].startswith("Outcome: pass")
