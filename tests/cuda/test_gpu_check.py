"""The parts of gpu_check.py: its comparison, and how it keeps a real worker going."""

import contextlib
import copy
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
sys.path.insert(0, str(ROOT / "tools"))

import gpu_check  # noqa: E402

gpu_check.ORACLE = ROOT / "src/oracle/libxf_oracle.so"

EXPORT = {"export": "aliasing"}
MODULE = """
import torch

class M(torch.nn.Module):
    def forward(self, x):
        {}
        return x + 1

def inputs():
    return (torch.ones(2),)
"""
SOUND = MODULE.format("pass")

# As on CUDA, an index out of range makes every later synchronization fail, until the process ends.
STICKY_INDEX_ERRORS = """
import torch

def getitem(tensor, index, plain=torch.Tensor.__getitem__, cuda=torch.cuda):
    def fail():
        raise RuntimeError("device-side assert triggered")

    try:
        return plain(tensor, index)
    except IndexError:
        cuda.is_initialized, cuda.synchronize = lambda: True, fail
        raise

torch.Tensor.__getitem__ = getitem
"""


def observed(value=1.0):
    leaf = {"dtype": "float32", "shape": [2], "device": "cuda", "values": [value, "nan"]}
    return {
        "structure": "*",
        "outputs": [{"name": "output 0", **leaf, "storage": 0}],
        "state": [{"name": "input 0", **leaf, "storage": 1}],
    }


EAGER = {"calls": [observed(), observed(2.0)], "fresh": [observed(), observed(3.0)], "mutates_shared": False}


@pytest.mark.parametrize(
    ("part", "change", "promise", "kind"),
    [
        ("outputs", {}, "aliasing", None),
        ("outputs", {"dtype": "float64"}, "state", "dtype"),
        ("outputs", {"shape": [1, 2]}, "state", "shape"),
        ("outputs", {"device": "cpu"}, "state", "device"),
        ("outputs", {"values": [2.0000001, "nan"]}, "state", "value"),
        ("state", {"values": [0.0, "nan"]}, "state", "state"),
        ("outputs", {"storage": 1}, "aliasing", "alias"),
        ("outputs", {"storage": 1}, "state", None),
    ],
)
def test_holds_a_pipeline_to_its_promise(part, change, promise, kind):
    calls = copy.deepcopy(EAGER["calls"])
    calls[1][part][0] |= change
    wrong = gpu_check.judge(EAGER, {"calls": calls}, promise)
    assert (wrong and wrong[0]) == kind


def test_a_stateless_pipeline_is_held_against_a_fresh_module():
    assert gpu_check.judge(EAGER, {"calls": [observed(), observed(3.0)]}, "outputs") is None
    assert gpu_check.judge(EAGER, {"calls": EAGER["calls"]}, "outputs")[0] == "value"


def test_a_moved_program_must_end_up_on_the_new_device():
    assert gpu_check.judge(EAGER, {"calls": EAGER["calls"], "moved_to": "cpu"}, "state")[0] == "device"


def test_a_moved_program_is_held_against_eager_on_one_device():
    on_one_device = [observed(5.0), observed(6.0)]
    moved = {"reference": on_one_device, "moved_to": on_one_device[0]["outputs"][0]["device"]}
    assert gpu_check.judge(EAGER, {"calls": on_one_device, **moved}, "state") is None
    assert gpu_check.judge(EAGER, {"calls": EAGER["calls"], **moved}, "state")[0] == "value"


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    log = tmp_path_factory.mktemp("worker") / "worker.log"
    flags = ["--device", "cpu", "--pipelines", "export"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", os.environ.get("XF_PYTHON", sys.executable))
        with contextlib.closing(gpu_check.Worker(ROOT / "src/worker/python/main.py", flags, 120, log)) as started:
            yield started


def kinds(worker, source):
    return [each.kind or each.verdict for each in gpu_check.check_program(worker, "program.py", source, EXPORT)]


@pytest.mark.slow
def test_survives_a_hang(worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(worker, "_timeout", 2)
        assert kinds(worker, MODULE.format("__import__('time').sleep(600)")) == ["hang"]
    assert kinds(worker, SOUND) == ["ok"]


@pytest.mark.slow
def test_recovery_needs_a_restart(worker):
    verdict = gpu_check.check_recovery(worker, "program.py", SOUND, EXPORT)
    assert verdict.verdict == "differs"
    assert "did not restart" in verdict.detail


@pytest.mark.slow
def test_the_worker_restarts_after_a_sticky_error(worker):
    worker.ask(command="check", source=STICKY_INDEX_ERRORS + SOUND, file="sticky.py", pipelines=[])
    verdict = gpu_check.check_recovery(worker, "program.py", SOUND, EXPORT)
    assert verdict.verdict == "ok", verdict.detail
