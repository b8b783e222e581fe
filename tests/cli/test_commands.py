import json
import os
import subprocess

import pytest

SOUND = "v = add.Scalar(x, 1)\nreturn v\n"
UNFOLD = (
    "a = neg(x)\nv = unfold(x, 0, 2, 4)\nb = mul.Scalar(a, 2)\nmul_.Scalar(v, -1)\nw = add.Scalar(x, 1)\nreturn w, b\n"
)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["chek"], "did you mean 'check'"),
        (["run", "--time", "soon"], "90, 90s, 5m or 8h"),
        (["run", "--jobs", "0"], "--jobs"),
        (["run", "--pipelines", "relx"], "did you mean 'relax'"),
        (["run", "--device", "tpu"], "cpu, sim or cuda"),
        (["run", "--python", "/no/such/python"], "no such program"),
        (["run", "--python", ""], "--python: the value is empty"),
        (["run", "--jobs", "01025"], "1025 not in range"),
        (["run", "--known", "nowhere"], "nowhere: no such folder"),
        (["check", "missing.xf"], "missing.xf: No such file"),
        (["reduce", "model.py"], "model.py: No such file"),
        (["known", "add", "nowhere"], "finding.json: No such file"),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(cli, args, message):
    assert message in cli(*args, code=2).stderr
    assert list(cli.folder.iterdir()) == []


def test_an_interpreter_without_pytorch_exits_3(cli):
    (cli.folder / "torch.py").write_text("raise ImportError('no torch here')")
    cli.env["PYTHONPATH"] = str(cli.folder)
    assert "no torch here" in cli("doctor", code=3).stderr


def test_one_bad_file_does_not_stop_the_others(cli):
    files = [cli.write("bad.xf", "v = slect.int(x, 0, 0)\n"), cli.write("ub.xf", "v = empty_like(x)\nreturn v\n")]
    (cli.folder / "raises.py").write_text("1 / 0")
    done = cli("check", *files, "raises.py", cli.write("ça va.xf", SOUND), "--json", "--pipelines", "export", code=2)
    assert "bad.xf:3: unknown op 'slect.int'; did you mean 'select.int'?" in done.stderr
    assert "ub.xf:4: it returns uninitialised memory" in done.stderr
    assert "raises.py:1: ZeroDivisionError" in done.stderr
    line = json.loads(done.stdout)
    assert line["file"] == "ça va.xf"
    assert line["results"] == [{"pipeline": "export", "verdict": "ok", "kind": "", "detail": "", "known": None}]


def test_check_defaults_to_six_pipelines_and_exits_1_on_a_difference(cli):
    # The pipeline relax-fused takes a parameter as an input.
    weighted = "parameter w float32 [6] data=[2, 3]\nv = mul.Tensor(x, w)\nu = neg(v)\nreturn u\n"
    found = cli.verdicts(cli.write("p.xf", UNFOLD), cli.write("weighted.xf", weighted), code=1)
    assert found["weighted.xf"]["relax-fused"]["verdict"] == "ok"
    assert {name: result["verdict"] for name, result in found["p.xf"].items()} == {
        "export": "ok",
        "strict": "ok",
        "portable": "ok",
        "decomposed": "differs",
        "relax": "unsupported",
        "relax-fused": "unsupported",
    }


def test_no_rule_excuses_an_error_for_the_ops_of_its_program(cli):
    # The write goes to the storage that set_ left behind.
    body = "v = neg(x)\nu = select.int(v, 0, 0)\nset_.source_Tensor(v, x)\nadd_.Scalar(u, 1)\nreturn u\n"
    file = cli.write("p.xf", body)
    assert "frozen storage" in cli("check", file, "--pipelines", "functionalize", code=1).stdout


def test_reduce_blames_the_earliest_stage_and_the_finding_stands_alone(cli):
    cli("reduce", cli.write("sound.xf", SOUND), "--pipelines", "functionalize", code=1)
    cli("reduce", cli.write("p.xf", UNFOLD), "--pipelines", "decomposed")
    (finding,) = cli.findings()
    assert (finding["pipeline"], finding["statements"], finding["flaky"]) == ("functional", 2, False)
    assert cli.repro_fails(finding)
    folder = finding["folder"]
    checked = cli("check", folder / "program.xf", folder / "repro.py", "--pipelines", "functional", code=1).stdout
    assert checked.count("differs (value)") == 2
    assert "Wrong with: `run_decompositions({})`" in (folder / "report.md").read_text()
    assert "differs (value)" in cli("bisect", folder, "--python", os.environ["XF_PYTHON"]).stdout


@pytest.mark.slow
def test_doctor_names_the_interpreter_and_what_works(cli):
    report = json.loads(cli("doctor", "--json").stdout)
    version = subprocess.check_output([report["python"], "-c", "import torch; print(torch.__version__)"], text=True)
    assert report["versions"]["torch"] == version.strip()
    assert all(entry["works"] or entry["on_request"] for entry in report["pipelines"].values())
    assert all(report["pipelines"][name]["works"] for name in ("functionalize", "export", "relax"))
    assert report["devices"]["cpu"]["works"] and report["devices"]["sim"]["works"]
    assert report["devices"]["cuda"]["works"] != bool(report["devices"]["cuda"]["reason"])


def test_ops_leaves_no_schema_unaccounted_for(cli):
    printed = cli("ops").stdout
    assert "unfold" in printed
    assert "excluded: takes a generator" in printed
    assert "NOT COVERED" not in printed
