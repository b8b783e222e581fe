"""Programs with the parts of models, through the real targets."""

import json
import subprocess

import pytest
from conftest import ROOT, script_fails

X = "input x float32 [2] data=[1, 2] next=[3, 5]"
# Each planted fault has a program that shows it, and that the pinned build gets right.
WITNESSES = {
    "rebinding_is_lost": f"calls 3; {X}; buffer b float32 [2] data=[1]; v = add.Tensor(b, x); rebind(b, v); "
    "w = neg(v); return w",
    "write_to_container_item_is_lost": f"{X} @keyword; input y float32 [2] data=[1] @in_dict; add_.Tensor(y, x); "
    "v = neg(y); return v",
    "branches_are_swapped": f"{X}; input p bool [] data=[1] next=[0]; cond(p); a = neg(x); else(a); b = clone(x); "
    "r = end(b); return r",
    "custom_op_misses_a_view": f"{X}; v = getitem(x, [1:]); custom_scale_(v, 2); return x",
    "autocast_is_switched_off": f"{X}; autocast(bfloat16); v = linear(x, x); end(); return v",
    "momentum_is_the_default": "input x float32 [2, 1, 2] data=[1, -1, 2, 0]; buffer m float32 [1] data=[0]; "
    "buffer s float32 [1] data=[1]; v = batch_norm_training(x, m, s); return v",
    "conjugate_is_an_alias": "input z complex64 [2] data=[1, 2]; c = conj(z); v = clone(c); return v",
}
# It imports PyTorch once, and runs each script in a fork. It prints the exit code of each, and its errors.
RUN_SCRIPTS = """
import json, os, runpy, sys, tempfile
import torch._dynamo, torch.export._trace
for script in sys.argv[1:]:
    errors = tempfile.TemporaryFile("w+")
    if not (child := os.fork()):
        os.dup2(errors.fileno(), 1), os.dup2(errors.fileno(), 2)
        runpy.run_path(script, run_name="__main__")
        sys.exit()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    errors.seek(0)
    print(json.dumps([code, errors.read()]), flush=True)
"""


def write(cli, name, text):
    (cli.folder / name).write_text("xf 1\n" + text.replace("; ", "\n") + "\n")
    return name


def test_sound_programs_pass(cli):
    files = [write(cli, f"{name}.xf", text) for name, text in WITNESSES.items()]
    verdicts = cli.verdicts(*files, "--pipelines", "export,decomposed")
    assert {result["verdict"] for file in files for result in verdicts[file].values()} == {"ok"}


def scripts_fail(cli, findings, plant=""):
    command = [ROOT / "tests/planted/python", "-c", RUN_SCRIPTS, *(each["folder"] / "repro.py" for each in findings)]
    lines = subprocess.check_output(command, env={**cli.env, "XF_PLANT": plant}).splitlines()
    return [
        script_fails(subprocess.CompletedProcess([], code, stderr=said.encode()))
        for code, said in map(json.loads, lines)
    ]


@pytest.mark.slow
def test_a_fault_in_a_part_gets_a_script_that_fails_only_with_it(cli):
    plants = ",".join(WITNESSES)
    (cli.folder / "exportfuzz-out/unexamined").mkdir(parents=True)
    for name, text in WITNESSES.items():
        write(cli, f"exportfuzz-out/unexamined/{name}.xf", f"{text}; # exportfuzz: expect differs value on export")
    cli("run", "--pipelines", "export", "--programs", 1, "--no-sweep", "--seed", 2, "--jobs", 1, plant=plants)
    findings = cli.findings()
    assert [finding["minimal"] for finding in findings] == [True] * len(WITNESSES)
    assert scripts_fail(cli, findings, plants) == [True] * len(WITNESSES)
    assert scripts_fail(cli, findings) == [False] * len(WITNESSES)


@pytest.mark.slow
def test_no_pass_is_blamed_for_a_constant_that_the_caller_overwrites(cli):
    file = write(cli, "reads.xf", "v = scalar_tensor(2); return v")
    assert cli.verdicts(file, "--pipelines", "relax-raw")[file]["relax-raw"]["verdict"] == "ok"
    cli("reduce", write(cli, "writes.xf", "v = scalar_tensor(2); return v @caller_writes"), "--pipelines", "relax-raw")
    (finding,) = cli.findings()
    assert "in call 2" in finding["detail"]
    assert "step" not in finding


@pytest.mark.slow
def test_only_a_pipeline_that_promises_it_gets_a_new_layout(cli):
    file = write(cli, "case.xf", "input x float32 [2] next_strides=[2] data=[1, 2, 3]; neg_(x); return x")
    results = cli.verdicts(file, "--pipelines", "functionalize,export", code=3)[file]
    assert (results["functionalize"]["verdict"], results["export"]["verdict"]) == ("ok", "skipped")


@pytest.mark.slow
def test_tvm_is_not_blamed_for_what_symbolic_trace_leaves_in_a_rebound_buffer(cli):
    file = write(cli, "case.xf", f"{X}; buffer b float32 [2] data=[1]; v = add.Tensor(b, x); rebind(b, v); return x")
    assert "leaves a proxy" in cli.verdicts(file, "--pipelines", "relax-fx", code=3)[file]["relax-fx"]["detail"]
