"""The Python API, as a pytest user calls it."""

import os
import sys

import pytest
import torch
from conftest import ROOT

sys.path.insert(0, str(ROOT / "tools/wheel"))

import exportfuzz


@pytest.fixture(autouse=True)
def command(monkeypatch):
    monkeypatch.setenv("EXPORTFUZZ", str(ROOT / "src/cli/exportfuzz"))


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(3, 2)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, scale=1.0):
        self.calls.add_(1)
        return self.linear(x) * scale


@pytest.mark.slow
def test_a_sound_module_passes_and_is_left_as_it_was():
    module, shapes = Scaled(), {"x": {0: torch.export.Dim("n", max=9)}, "scale": None}
    report = exportfuzz.check(
        module,
        torch.randn(4, 3),
        {"scale": 2.0},
        args2=torch.randn(6, 3),
        dynamic_shapes=shapes,
        pipelines=["export", "strict"],
    )
    report.assert_ok()
    assert [(result.pipeline, result.verdict) for result in report] == [("export", "ok"), ("strict", "ok")]
    assert module.calls == 0


def test_a_failure_says_what_is_wrong_and_where():
    class TwoFaced(torch.nn.Module):
        def forward(self, x):
            return x + torch.compiler.is_compiling()

    report = exportfuzz.check(torch.nn.Sequential(torch.nn.ReLU(), TwoFaced()), (torch.ones(2),), pipelines="export")
    assert not report
    assert (report["export"].kind, report["export"].submodule) == ("value", "1")
    with pytest.raises(AssertionError, match=r"export: differs \(value\)\n.*expected \[1, 1\], got \[2, 2\]"):
        report.assert_ok()


@pytest.mark.slow
def test_other_data_and_sizes_are_the_default(tmp_path):
    class Branching(torch.nn.Module):
        def forward(self, x):
            return -x if x.shape[0] == 1 else x * 2

    (baked := tmp_path / "baked.py").write_text("def build(p):\n    return lambda x: p.example_inputs[0][0] * 2\n")
    shapes = ({0: torch.export.Dim("n", min=1, max=5)},)
    report = exportfuzz.check(Branching(), torch.ones(3), dynamic_shapes=shapes, pipelines=["export", baked], calls=3)
    assert "call 3 takes inputs() resized to n = 1" in report["export"].detail
    assert report["baked"].verdict == "differs"


@pytest.mark.slow
def test_what_was_never_compared_does_not_pass():
    class Noisy(torch.nn.Module):
        def forward(self, x):
            return x + torch.tensor(list(os.urandom(64)))

    with pytest.raises(AssertionError, match="Nothing was compared"):
        exportfuzz.check(Noisy(), torch.ones(64), pipelines="export").assert_ok()
    with pytest.raises(exportfuzz.Error, match="in eager"):
        exportfuzz.check(Scaled(), torch.ones(5), pipelines="export")
