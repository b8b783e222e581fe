"""A campaign's worker: the lines and suspects that it reports, and that its shortcuts change no graph."""

import pickle
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).absolute().parents[2] / "src/worker/python"))

import torch
from exportfuzz_worker.check import check, errors
from exportfuzz_worker.feedback import coverage, suspects
from exportfuzz_worker.relax import kernels
from exportfuzz_worker.runtime.options import Options
from exportfuzz_worker.shortcuts import lazy_code, reuse
from torch._subclasses import fake_impls
from torch.export import exported_program


class Composite(torch.nn.Module):
    """Composite ops, which are what the reused set-up overrides."""

    def forward(self, x):
        y = x.flatten()
        y[1:].add_(1)
        return torch.nn.functional.linear(x, x).type_as(y.double()), x.tile(2), x.diff(), torch.outer(y, y).fliplr()


def graphs():
    tables = [None, {}, None, {}, None, {}]
    return [
        torch.export.export(Composite(), (torch.ones(2, 2),)).run_decompositions(t).graph_module.code for t in tables
    ]


def registrations():
    ops = [torch.ops.aten.linear.default, torch.ops.aten.tile.default, torch.ops.aten.diff.default]
    return [(dict(op.py_kernels), op in fake_impls.op_implementations_dict) for op in ops]


def test_reused_set_up_gives_the_same_graphs_and_leaves_the_same_state(monkeypatch):
    expected = graphs()
    assert expected[0] != expected[1]
    before = registrations()
    real, calls = exported_program._override_composite_implicit_decomp, []

    def counting(table):
        calls.append(table)
        return real(table)

    monkeypatch.setattr(exported_program, "_override_composite_implicit_decomp", counting)
    with reuse.enabled():
        assert graphs() == expected
        recorded = len(calls)
        assert graphs() == expected
        assert len(calls) == recorded > 0
        assert registrations() == before
    assert exported_program._override_composite_implicit_decomp is counting


class Members(torch.nn.Module):
    def forward(self, a, b, c, d):
        a.add_(1)
        return a * 2, torch.heaviside(b, b) + 1, c.neg(), torch.logaddexp2(d, d)


def test_what_tvm_refuses_is_traced_to_the_results_that_hang_on_it():
    from tvm.relax.frontend.torch import from_exported_program

    program = torch.export.export(Members(), tuple(torch.ones(2) for _ in range(4))).run_decompositions({})
    assert len(program.graph_signature.output_specs) == 5
    with pytest.raises(errors.TargetError) as refusal, errors.blame("tvm-import"):
        from_exported_program(program, run_ep_decomposition=False)
    assert suspects.outputs(program, refusal.value) == [1, 3]
    assert suspects.outputs(program, errors.TargetError(ValueError("It names no op."), "build")) == []


PACK = """
import torch

class M(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("count", torch.ones(2))
        self.table = torch.tensor([3.0, 4.0])

    def forward(self, a, refused, b, uncompiled, unimported):
        self.count.add_(a)
        first = self.count * self.table, a.neg()
        return *first, torch.logaddexp2(refused, refused), b.abs(), uncompiled.pow(2), unimported.neg()

def inputs():
    x = torch.tensor([1.0, -2.0])
    return x, x + 1, x + 2, x.bfloat16(), x.to(torch.complex64)
"""


def result_of_pack(source, pipeline):
    events = {}
    request = {"source": source, "file": "pack.py", "pipelines": [pipeline], "screen": True, "parts": [2, 1, 1, 1, 1]}
    check.check(request, Options(0, "cpu", (pipeline,), None), lambda event, /, **rest: events.update({event: rest}))
    return events["result"]


@pytest.mark.parametrize("pipeline", ["relax", "relax-fused"])
def test_a_pack_goes_on_without_the_programs_that_tvm_stops_at(pipeline):
    result = result_of_pack(PACK, pipeline)
    stages = {error["part"]: error["stage"] for error in result["part_errors"]}
    assert stages.keys() == {1, 3, 4}
    assert stages[1] == stages[4] == "tvm-import" != stages[3]
    outputs = result["calls"][0]["outputs"]
    assert [outputs[position]["values"] for position in (0, 1, 3)] == [[6, -4], [-1, 2], [3, 0]]
    assert len(outputs) == 6


def test_an_argument_that_no_result_needs_still_stops_the_pack():
    result = result_of_pack(PACK.replace("unimported.neg()", "torch.ones(2)"), "relax")
    assert "complex64" in result["error"]["message"]


def test_code_that_is_generated_late_is_the_same():
    expected, x = graphs(), torch.ones(2, 2)
    with lazy_code.enabled():
        assert graphs() == expected
        traced = torch.fx.symbolic_trace(lambda x: torch.neg(x))
        assert "_code" not in vars(traced)
        assert pickle.loads(pickle.dumps(traced))(x).equal(-x)
        traced.graph.find_nodes(op="call_function", target=torch.neg)[0].target = torch.abs
        traced.recompile()
    assert traced(-3 * x).equal(3 * x)
    assert traced(3 * x).equal(3 * x)


def test_only_an_equal_kernel_is_reused():
    tvm = pytest.importorskip("tvm")
    from tvm.relax.frontend.torch import from_exported_program

    def kernels_compiled(function, x):
        module = type("M", (torch.nn.Module,), {"forward": lambda self, x: function(x)})()
        before = len(kernels._compiled)
        machine = kernels.start_machine(from_exported_program(torch.export.export(module, (x,))), misshapen=False)
        (result,) = machine["main"](tvm.runtime.tensor(x.numpy()))
        assert result.numpy().tolist() == function(x).tolist()
        return len(kernels._compiled) - before

    x = torch.arange(3.0)
    assert kernels_compiled(lambda x: -x + 1, x) == 2
    assert kernels_compiled(lambda x: -(x + 1), x) == 0
    assert kernels_compiled(lambda x: -x + 2, x) == 1
    assert kernels_compiled(lambda x: -x, x.double()) == 1
    assert kernels_compiled(lambda x: -x, x[1:]) == 1


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs sys.monitoring")
def test_each_line_is_reported_once_and_a_new_op_reaches_more():
    def reached(function):
        module = type("M", (torch.nn.Module,), {"forward": lambda self, x: function(x)})()
        torch.export.export(module, (torch.ones(2, 2),), strict=True).run_decompositions()
        return set(coverage.take())

    coverage.start()
    first = reached(torch.neg)
    again = reached(torch.neg) | reached(torch.neg)
    assert len(first) > 1000
    assert len(again) < len(first) / 10
    assert not reached(torch.neg)
    assert reached(lambda x: x.rot90(3))
