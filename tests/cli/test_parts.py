"""Programs with the parts of models, through the real targets."""

import pytest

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


def write(cli, name, text):
    (cli.folder / name).write_text("xf 1\n" + text.replace("; ", "\n") + "\n")
    return name


def test_sound_programs_pass(cli):
    files = [write(cli, f"{name}.xf", text) for name, text in WITNESSES.items()]
    verdicts = cli.verdicts(*files, "--pipelines", "export,decomposed")
    assert {result["verdict"] for file in files for result in verdicts[file].values()} == {"ok"}


@pytest.mark.parametrize("plant", WITNESSES)
def test_a_fault_in_a_part_gets_a_script_that_fails_only_with_it(cli, plant):
    cli("reduce", write(cli, "case.xf", WITNESSES[plant]), "--pipelines", "export", plant=plant)
    (finding,) = cli.findings()
    assert cli.repro_fails(finding, plant)
    assert not cli.repro_fails(finding)


def test_no_pass_is_blamed_for_a_constant_that_the_caller_overwrites(cli):
    file = write(cli, "reads.xf", "v = scalar_tensor(2); return v")
    assert cli.verdicts(file, "--pipelines", "relax-raw")[file]["relax-raw"]["verdict"] == "ok"
    cli("reduce", write(cli, "writes.xf", "v = scalar_tensor(2); return v @caller_writes"), "--pipelines", "relax-raw")
    (finding,) = cli.findings()
    assert "in call 2" in finding["detail"]
    assert "step" not in finding


def test_only_a_pipeline_that_promises_it_gets_a_new_layout(cli):
    file = write(cli, "case.xf", "input x float32 [2] next_strides=[2] data=[1, 2, 3]; neg_(x); return x")
    results = cli.verdicts(file, "--pipelines", "functionalize,export", code=3)[file]
    assert (results["functionalize"]["verdict"], results["export"]["verdict"]) == ("ok", "skipped")


def test_tvm_is_not_blamed_for_what_symbolic_trace_leaves_in_a_rebound_buffer(cli):
    file = write(cli, "case.xf", f"{X}; buffer b float32 [2] data=[1]; v = add.Tensor(b, x); rebind(b, v); return x")
    assert "leaves a proxy" in cli.verdicts(file, "--pipelines", "relax-fx", code=3)[file]["relax-fx"]["detail"]
