"""Finding the node at which one of PyTorch's own graphs diverges from eager."""

import pytest
from modules import module

STAGES = ["export", "saveload", "decomposed"]
STEP = "(2 if torch.compiler.is_compiling() else 1)"  # Wrong under any tracer, whatever its version.


def divergences(worker, source):
    reply = worker.check(source, STAGES, explain=True)
    assert all("calls" in reply[name] for name in STAGES), reply
    return [(reply[name]["divergence"] or {}).get("target") for name in STAGES]


def test_the_first_wrong_node_is_named_and_not_those_that_follow(worker):
    source = module("a = x.neg()", f"b = a * {STEP}", "c = b + 5", "return c")
    assert divergences(worker, source) == ["mul.Tensor"] * 3


def test_a_wrong_write_is_named(worker):
    source = module("v = x.neg()", f"v.sub_({STEP})", "w = v * 3", "return w")
    assert divergences(worker, source) == ["sub_.Tensor", "sub_.Tensor", "sub.Tensor"]


def test_a_value_that_eager_holds_elsewhere_is_named_once_it_is_returned(worker):
    source = module("a = x * 2", f"b = x * {STEP}", "return b, a + 1")
    assert divergences(worker, source) == ["mul.Tensor"] * 3


@pytest.mark.parametrize(
    "lines",
    [
        ["e = torch.empty_like(x)", "e[:1] = 4", "e[1:] = x[1:]", "return e"],
        ["v = x[1:]", "w = v.view(2, 1)", "x.add_(1)", "self.n.add_(x)", "y = w * 2", "return y, self.n + 1"],
    ],
    ids=["uninitialised", "views-and-state"],
)
def test_a_sound_graph_has_none(worker, lines):
    source = module(*lines, init=['self.register_buffer("n", torch.zeros(3))'])
    assert divergences(worker, source) == [None] * 3
