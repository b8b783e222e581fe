"""Metadata, layout, gradients, random numbers, rounding and size, through the real targets."""

import pytest
from conftest import ROOT

# Each faulty back end has the kind of its difference, and a program that shows it.
WITNESSES = {
    "stale_metadata": ("metadata", "input x float32 [2, 3] strides=[1, 2] data=[1, 2]; v = clone(x); return v"),
    "lost_layout": ("layout", "input x float32 [2, 3] strides=[1, 2] data=[1, 2]; v = to.dtype(x, int64); return v"),
    "lost_gradient": ("gradient", "input x float32 [2] data=[1] @grad; v = zeros([2]); copy_(v, x); return v"),
    "wide_draw": ("value", "input x int64 [64] data=[1]; v = randint_like(x, 2); return v"),
    "truncating_cast": ("value", "input x float32 [2] data=[1.005859375]; v = to.dtype(x, bfloat16); return v"),
    "lost_tail": ("value", "input x float32 [40001] data=[1, 2, 3]; v = clone(x); return v"),
}
MODEL = """
import torch

class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(8, 8)

    def forward(self, x):
        return {}

def inputs():
    return (torch.randn(4, 8),)
"""


def back_end(name):
    return ROOT / f"tests/planted/back_ends/{name}.py"


def write(cli, text):
    (cli.folder / "case.xf").write_text("xf 1\n" + text.replace("; ", "\n") + "\n")
    return "case.xf"


def model(cli, result):
    (cli.folder / "model.py").write_text(MODEL.format(result))
    return "model.py"


def kinds(cli, file, pipelines, code):
    results = cli.verdicts(file, "--pipelines", pipelines, code=code)[file]
    return [result.get("kind") or result["verdict"] for result in results.values()]


@pytest.mark.slow
@pytest.mark.parametrize("name", WITNESSES)
def test_a_fault_of_each_kind_gets_a_script_that_fails_until_it_is_mended(cli, name):
    kind, text = WITNESSES[name]
    file = write(cli, text)
    cli("reduce", file, "--pipelines", back_end(name))
    (finding,) = cli.findings()
    assert (finding["pipeline"], finding["kind"]) == (name, kind)
    assert cli.repro_fails(finding)
    cli.env["XF_MENDED"] = "1"
    assert not cli.repro_fails(finding)
    assert kinds(cli, file, back_end(name), code=0) == ["ok"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "result", "kind"),
    [
        ("lost_gradient", "x.clone().copy_(self.linear(x)) + self.linear.bias", "gradient"),
        ("lost_layout", "self.linear(x).t().to(torch.float64)", "layout"),
        ("stale_metadata", "self.linear(x).t().clone()", "metadata"),
    ],
)
def test_a_model_shows_these_kinds_too(cli, name, result, kind):
    assert kinds(cli, model(cli, result), f"export,{back_end(name)}", code=1) == ["ok", kind]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw", "verdict"),
    [
        ("lambda x: (lambda r: (r, r.clone(), torch.rand(64)))(1 - torch.rand(64))", "ok"),
        ("lambda x: (torch.rand(64), torch.rand(64), torch.rand(64))", "read twice"),
        ("lambda x: (lambda r: (r, r.clone(), r.clone()))(torch.rand(64))", "two draws"),
        ("(lambda r, s: lambda x: (r.clone(), r.clone(), s.clone()))(torch.rand(64), torch.rand(64))", "each call"),
        ("lambda x: (lambda r: (r, r.clone(), torch.rand(64)))(2 * torch.rand(64))", "outside its range"),
    ],
)
def test_another_stream_is_held_to_what_any_stream_gives(cli, draw, verdict):
    (cli.folder / "mine.py").write_text(f"import torch\n\ndef build(program):\n    return {draw}\n")
    file = write(cli, "input x float32 [] data=[1]; r = rand([64]); c = clone(r); s = rand([64]); return r, c, s")
    result = cli.verdicts(file, "--pipelines", "mine.py", code=int(verdict != "ok"))[file]["mine"]
    assert verdict in (result["detail"] or result["verdict"])


@pytest.mark.slow
def test_joint_and_chain_take_constants_gradients_and_dynamic_sizes(cli):
    text = "input x float32 [3] data=[1, 2] @grad; attribute c float32 [] data=[2]; v = mul.Tensor(x, c); return v"
    assert kinds(cli, write(cli, text), "chain,joint", code=0) == ["ok", "ok"]
    assert kinds(cli, write(cli, text.replace("@grad", "dynamic=[0, 5]")), "chain", code=0) == ["ok"]


@pytest.mark.slow
def test_a_backward_pass_that_eager_refuses_is_no_finding(cli):
    text = "input x float32 [2] data=[1, 2] @grad; u = add.Scalar(x, 1); v = mul.Tensor(u, u); neg_(u); return v"
    assert kinds(cli, write(cli, text), "export,joint", code=3) == ["ok", "skipped"]


@pytest.mark.slow
def test_wrong_metadata_is_blamed_on_the_pass_that_recorded_it(cli):
    cli(
        "reduce",
        write(cli, "input x float32 [3, 3] data=[1, 2]; v = unbind.int(x, 1)[0]; return v"),
        "--pipelines",
        "moved",
    )
    (finding,) = cli.findings()
    assert (finding["kind"], finding["step"]["stack"][0]["function"]) == ("metadata", "move_to_device_pass")
