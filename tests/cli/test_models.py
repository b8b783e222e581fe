"""`check` on modules as people write them. One process checks them all, since starting a worker is the dear part."""

import json

import pytest
from conftest import Cli

TRACING = "torch.compiler.is_compiling()"


def module(*forward, name="M", args="x", inputs="(torch.randn(8),)", init=(), top="", bottom=""):
    lines = ["import torch", top, f"class {name}(torch.nn.Module):", "    def __init__(self):"]
    lines += [f"        {line}" for line in ("super().__init__()", *init)]
    lines += [f"    def forward(self, {args}):", *(f"        {line}" for line in forward)]
    return "\n".join([*lines, "def inputs():", f"    return {inputs}", bottom, ""])


def two_faced(name):
    return f"class {name}(torch.nn.Module):\n    def forward(self, x):\n        return x + (2 if {TRACING} else 1)\n"


FLIP_IMPORTED_AS_IDENTITY = """
from tvm.relax.frontend.torch.base_fx_graph_translator import BaseFXGraphImporter
def _flip(self, node):
    return self.env[node.args[0]]
BaseFXGraphImporter._flip = _flip
"""
SOUND = {
    "only_class.py": module("return x + 1", name="Net", top="from torch.nn import Linear", bottom="Alias = Net"),
    "function.py": module("return x", name="A", bottom=two_faced("B") + "def model():\n    return A()"),
    "instance.py": module(
        "self.total.add_(x)",
        "return self.total + 0",
        name="Net",
        init=["self.register_buffer('total', torch.zeros(8))"],
        bottom="model = Net()",
    ),
    "keywords.py": module(
        "return x * scale + bias if mode == 'affine' else x",
        args="x, *, bias, scale=1.0, mode=None",
        inputs="{'scale': 2.5, 'bias': torch.ones(8), 'mode': 'affine', 'x': torch.randn(8)}",
    ),
    "pair.py": module("return x - y * n", args="x, n, y=None", inputs="(torch.randn(8), 3), {'y': torch.randn(8)}"),
    "nested.py": module(
        "return pair[0] - pair[1] * options['by']",
        args="pair, options",
        inputs="(torch.randn(2), torch.randn(2)), {'by': torch.randn(2)}",
    ),
    "structured.py": module(
        "return {'out': Out(x + 1, [x * 2, None]), 'count': 3, 'mode': 'eval'}",
        top="import collections\nOut = collections.namedtuple('Out', 'first rest')",
    ),
    "numpy_weights.py": module(
        "return x * self.w",
        top="import numpy",
        init=["self.w = torch.nn.Parameter(torch.tensor(numpy.random.rand(8)))"],
    ),
    "large.py": module(
        "return self.net(x).softmax(-1), x > 0, x.bfloat16(), (x * 9).int()",
        init=["self.net = torch.nn.Sequential(torch.nn.Linear(64, 300), torch.nn.GELU(), torch.nn.LayerNorm(300))"],
        inputs="torch.randn(40, 64)",
    ),
    "cancels.py": module(f"return (x + 300) - 300 if not {TRACING} else x * 1", inputs="(torch.randn(500).half(),)"),
    "nan.py": module("return x.log()"),
    "pkg/net.py": module("return twice(x) + STEP", top="from .layers import twice\nfrom steps import STEP"),
    "mended.py": module("z = x + x.new_ones(8)", "y = z.to('cpu', copy=True)", "z.add_(1)", "return y"),
}
OTHERS = {
    "several.py": module("return x", name="Good", bottom=two_faced("Bad")),
    "lost_cast.py": module(f"return x * 1 if {TRACING} else x.half().float()"),
    "beside_a_mask.py": module(f"y = x + (0.01 if {TRACING} else 0)", "return torch.cat([y, y.new_full([99], -3e38)])"),
    "tiny.py": module(f"return x.softmax(0) * (0 if {TRACING} else 1)", inputs="(torch.randn(9000).bfloat16(),)"),
    "lost_copy.py": module(
        "y = x @ self.w",
        f"return y if {TRACING} else torch.empty_like(y, dtype=torch.half).copy_(y).float()",
        init=["self.w = torch.nn.Parameter(torch.randn(64, 200))"],
        inputs="(torch.randn(50, 64),)",
    ),
    "one_of_many.py": module(
        "y = x.clone()",
        f"y[70, 3] += 1 if {TRACING} else 0",
        "return {'logits': y}",
        inputs="(torch.randn(100, 50),)",
    ),
    "large_state.py": module(
        f"self.seen[-1] += 2 if {TRACING} else 1",
        "return x + 1",
        init=["self.register_buffer('seen', torch.zeros(500_000))"],
    ),
    "dropout.py": module("return self.drop(x)", init=["self.drop = torch.nn.Dropout()"], inputs="(torch.ones(64),)"),
    "clock.py": module("return x + time.time_ns() % 9973", top="import time"),
    "burn_in.py": module("return x + ramp(x)", top="from helpers import ramp"),
    "target.py": module("x.cpu()", "z = x + 1", "y = z.to('cpu')", "z.add_(1)", "return y"),
    "branch.py": module("y = x + 1", "return y if y.sum() > 0 else -y"),
    "unregistered.py": module(
        "return Out(x + 1)", top="import dataclasses\n@dataclasses.dataclass\nclass Out:\n    y: torch.Tensor"
    ),
    "bool_cumsum.py": module("y = x + 1", "z = (y > 0).cumsum(0)", "return z * 2"),
    "bad_import.py": module("y = x + 1", "z = y.flip([0])", "return z * 2", top=FLIP_IMPORTED_AS_IDENTITY),
    "patches.py": module("return x", top="torch.Tensor.neg = None"),
    "unpatched.py": module("return x.neg()"),
}
BAD = {
    "syntax.py": ("import torch\n\ndef (", "syntax.py:3: SyntaxError"),
    "raises.py": (module("y = x", "return y.view(7)"), "raises.py:8: RuntimeError in eager: shape '[7]' is invalid"),
    "neighbour.py": (module("return fail()", top="from helpers import fail"), "neighbour.py: helpers.py:5: Zero"),
    "imports.py": ("import torch\nimport nowhere\n", "imports.py:2: ModuleNotFoundError"),
    "empty.py": ("", "empty.py: it defines no torch.nn.Module class"),
    "no_inputs.py": ("import torch\n" + two_faced("M"), "no_inputs.py: it needs a function inputs()"),
    "needs.py": ("from torch.nn import Linear as M", "needs.py: M() needs in_features, out_features; add a function"),
    "aborts.py": ("import os\nos.abort()", "aborts.py: SIGABRT while loading"),
    "several.py": (OTHERS["several.py"], "several.py: it has several modules (Good, Bad); choose one"),
    "several.py:God": (None, "several.py: it does not define 'God'; did you mean 'Good'?"),
}
HELPERS = {
    "helpers.py": "import torch\ndef ramp(x):\n    return torch.arange(8.0, device=x.device)\ndef fail():\n    1 / 0\n",
    "pkg/__init__.py": "",
    "pkg/layers.py": "def twice(x):\n    return x * 2\n",
    "pkg/steps.py": "STEP = 1\n",
}


class Checked:
    def __init__(self, folder):
        self.cli = Cli(folder)
        (folder / "pkg").mkdir()
        for name, text in {**SOUND, **OTHERS, **HELPERS, **{name: bad[0] for name, bad in BAD.items()}}.items():
            if text is not None:
                (folder / name).write_text(text)
        files = dict.fromkeys([*BAD, *SOUND, *OTHERS, "several.py:Good", "several.py:Bad"])
        done = self.cli("check", *files, "--json", "--pipelines", "export,portable,relax", code=2)
        self.errors = done.stderr.splitlines()
        lines = map(json.loads, done.stdout.splitlines())
        self._results = {line["file"]: {row["pipeline"]: row for row in line["results"]} for line in lines}

    def __getitem__(self, file):
        assert file in self._results, self.errors
        return self._results[file]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return Checked(tmp_path_factory.mktemp("models"))


def line_of(file, text):
    return next(number for number, line in enumerate(OTHERS[file].splitlines(), 1) if text in line)


@pytest.mark.parametrize("file", [*SOUND, "several.py:Good", "unpatched.py"])
def test_a_sound_module_raises_no_alarm(checked, file):
    assert [(row["verdict"], row["detail"]) for row in checked[file].values()] == [("ok", "")] * 3


@pytest.mark.parametrize("file", BAD)
def test_a_bad_file_names_its_line_and_cause(checked, file):
    assert any(line.startswith(BAD[file][1]) for line in checked.errors), checked.errors


@pytest.mark.parametrize(
    "file", ["several.py:Bad", "lost_cast.py", "lost_copy.py", "tiny.py", "beside_a_mask.py", "one_of_many.py"]
)
def test_the_default_tolerance_hides_no_fault(checked, file):
    assert checked[file]["export"]["kind"] == "value"


def test_a_difference_in_a_large_tensor_is_located(checked):
    row = checked["one_of_many.py"]["export"]
    assert row["detail"].startswith("output['logits'] in call 1: expected [(from 3501) ")
    assert row["notes"][0].startswith("1 of 5000 values differs, first at [70, 3]. The largest error is 1,")
    assert checked["large_state.py"]["export"]["kind"] == "state"


def test_an_ok_says_that_state_was_not_compared(checked):
    assert "notes" not in checked["instance.py"]["export"]
    assert "notes" not in checked["large.py"]["relax"]
    (note,) = checked["instance.py"]["relax"]["notes"]
    assert note.startswith("State is not compared: eager changes total")


def test_dropout_in_training_is_compared(checked):
    assert checked["dropout.py"]["export"]["verdict"] == "ok"
    assert checked["dropout.py"]["relax"]["kind"] == "value"


def test_a_module_that_no_seed_repeats_is_skipped(checked):
    assert {row["verdict"] for row in checked["clock.py"].values()} == {"skipped"}
    assert checked["clock.py"]["relax"]["detail"].startswith("eager disagrees with itself")


def test_burn_in_is_found_in_a_helper_beside_the_file(checked):
    row = checked["burn_in.py"]["portable"]
    assert (row["kind"], row["detail"][:14]) == ("burn-in", "helpers.py:3: ")
    assert "new_ones" in row["advice"]


def test_mutation_target_names_only_the_transfer_that_was_written_to(checked):
    row = checked["target.py"]["portable"]
    assert row["kind"] == "mutation-target"
    assert [(p["line"], p["code"]) for p in row["places"]] == [(line_of("target.py", "y = z"), "y = z.to('cpu')")]
    assert "copy=True" in row["advice"]


def test_a_refusal_is_no_difference_and_names_its_line(checked):
    row = checked["branch.py"]["export"]
    assert row["verdict"] == "unsupported"
    assert row["detail"].startswith(f"branch.py:{line_of('branch.py', 'y.sum()')}: ")
    assert checked["unregistered.py"]["export"]["verdict"] == "unsupported"


def test_the_op_that_tvm_cannot_compile_is_named(checked):
    row = checked["bool_cumsum.py"]["relax"]
    assert row["kind"] == "error"
    assert row["detail"].startswith(f"bool_cumsum.py:{line_of('bool_cumsum.py', 'cumsum')}: ")
    assert "tvm-compile of cumsum.default(bool[8])" in row["detail"]


def test_the_op_that_tvm_gets_wrong_is_named(checked):
    row = checked["bad_import.py"]["relax"]
    assert row["kind"] == "value"
    assert row["detail"].startswith(f"bad_import.py:{line_of('bad_import.py', 'y.flip')}: from flip.default on")


@pytest.mark.slow
def test_a_person_gets_a_table_and_then_the_difference(cli):
    (cli.folder / "m.py").write_text(module("y = x + torch.ones(8)", f"return y * (1.01 if {TRACING} else 1)"))
    (cli.folder / "lint.py").write_text(module("return x + torch.ones(8)"))
    cli.write("p.xf", "a = neg(x)\nb = abs(a) @submodule\nc = ones([6]) @no_grad\nd = add.Tensor(b, c)\nreturn d\n")
    lines = cli("check", "m.py", "lint.py", "p.xf", "--pipelines", "export,portable", code=1).stdout.splitlines()
    assert lines[:2] == ["m.py", "  export        differs (value)"]
    assert lines[3:5] == ["", "  On export:"]
    assert "8 of 8 values differ" in " ".join(lines)
    assert "      lint.py:7: return x + torch.ones(8)" in lines
    assert any(line.startswith("      p.xf:5: v2 = torch.ones(") for line in lines)
    cli("check", "m.py", "--pipelines", "export", "--rtol", "0.011", "--atol", "0")
