"""The glue around TVM, and finding the node at which TVM departs from PyTorch."""

import pytest
from client import Worker
from modules import ACCUMULATOR, FLAT, contents, module, values

AWKWARD = module(
    'return {"a": a, "rest": [b + b, (c + 1, d + 1)]}, e * 2',
    args="a, b, c, d, e",
    inputs="torch.tensor([True, False]), torch.ones(2).bfloat16(), torch.tensor(2**40), torch.zeros(0, 2), "
    "torch.arange(6.0).view(2, 3).t().requires_grad_()",
)
NO_INPUTS = module("return self.w + 1", args="", inputs="()", init=["self.w = torch.nn.Parameter(torch.ones(2))"])
DYNAMIC = {"top": "DYNAMIC = ({0: torch.export.Dim.AUTO},)", "inputs2": "(torch.arange(5.0),)"}


def assert_outputs_match_eager(reply, name):
    assert "calls" in reply[name], reply[name]
    assert contents(reply[name]["calls"]) == contents(reply["eager"]["fresh"] or reply["eager"]["calls"]), name


@pytest.mark.parametrize(
    "source", [AWKWARD, NO_INPUTS, module("return x * 2", **DYNAMIC)], ids=["awkward", "no-inputs", "dynamic"]
)
def test_the_glue_raises_no_alarm(tvm_worker, source):
    reply = tvm_worker.check(source, FLAT)
    for name in FLAT:
        assert_outputs_match_eager(reply, name)
    assert contents(reply["relax-fx"]["premise"]) == contents(reply["relax-fx"]["calls"])


def test_mutated_tensors_are_not_outputs_and_earlier_runs_leave_no_trace(tvm_worker):
    assert_outputs_match_eager(tvm_worker.check(ACCUMULATOR, ["export", "decomposed", "relax"]), "relax")


def test_a_violated_guard_is_reported_before_tvm_sees_the_input(tvm_worker):
    reply = tvm_worker.check(module("return x + 1 if x.shape[0] < 4 else x", **DYNAMIC), ["relax"])
    assert reply["relax"]["error"]["stage"] == "run"
    assert reply["stages"].count("tvm-run") == 1


def test_the_premise_shows_what_symbolic_trace_got_wrong(tvm_worker):
    source = module("self.n.add_(1)", "return x + self.n.clone()", init=['self.register_buffer("n", torch.zeros(3))'])
    assert values(tvm_worker.check(source, ["relax-fx"])["relax-fx"]["premise"]) == [[[1, 2, 3]]] * 2


def test_uninitialised_memory_is_no_divergence(tvm_worker):
    result = tvm_worker.check(module("return torch.empty_like(x).copy_(x)"), ["relax"], explain=True)["relax"]
    assert result["probes"] == []
    assert "R.function" in result["graph"]


# Faults that the tests put into TVM's importer, the way a user patches it.
PATCH = """
from tvm import relax
from tvm.relax.frontend.torch.base_fx_graph_translator import BaseFXGraphImporter as Importer

def _flip(self, node):
    return self.env[node.args[0]]

def _cumsum(self, node):
    return self.block_builder.emit(relax.op.astype(self.env[node.args[0]], "int32"))

def _sum(self, node):
    raise KeyError("planted")

Importer._flip, Importer._cumsum, Importer._sum = _flip, _cumsum, _sum
"""


@pytest.fixture(scope="module")
def patched(tvm_worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "sitecustomize.py").write_text(PATCH)
    with Worker(FLAT, env={"PYTHONPATH": str(folder)}) as worker:
        yield worker


@pytest.mark.parametrize("name", FLAT)
def test_a_wrong_value_is_traced_to_its_node(patched, name):
    found = patched.check(module("return (x + 1).flip([0]) * 2"), [name], explain=True)[name]["probes"][0]
    assert (found["node"], found["converter"], found["stage"]) == ("flip", "_flip", "tvm-run")
    assert (found["expected"]["values"], found["actual"]["values"]) == ([3, 2, 1], [1, 2, 3])


def test_a_wrong_dtype_is_found_even_if_a_later_node_fails(patched):
    result = patched.check(module("return x.cumsum(0).sum(0)"), ["relax"], explain=True)["relax"]
    assert (result["error"]["stage"], result["error"]["node"]) == ("tvm-import", "sum.dim_IntList")
    found = result["probes"][0]
    assert (found["target"], found["actual"]["dtype"], found["stage"]) == ("cumsum.default", "int32", "tvm-import")
