"""One mistake in a user's pipeline gets one step, whatever the program, and a script that follows its file."""

import os
import subprocess
import sys

import pytest
from client import Worker
from modules import module

FILES = {
    # Its key leaves out keyword arguments.
    "cse": """
import torch

AFTER = "functional"

def build(program):
    seen = {}
    for node in list(program.graph.nodes):
        if isinstance(node.target, torch._ops.OpOverload) and node.users:
            first = seen.setdefault((node.target, repr(node.args)), node)
            if first is not node:
                node.replace_all_uses_with(first)
                program.graph.erase_node(node)
    program.graph_module.recompile()
    return program
""",
    "interpreter": """
import torch
from beside import ERROR

AFTER = "functional"

def build(program):
    module = program.module()

    def run(*args):
        values, given = {}, iter(args)

        def read(value):
            if isinstance(value, torch.fx.Node):
                return values[value]
            return value

        for node in module.graph.nodes:
            name = str(node.target)
            if node.op == "placeholder":
                values[node] = next(given)
            elif node.op == "get_attr":
                values[node] = getattr(module, name)
            elif node.op == "output":
                return [values[each] for each in node.args[0]]
            elif node.op == "call_module":
                continue
            elif name.startswith(("aten.mul", "aten.sub", "aten.neg")):
                values[node] = node.target(*map(read, node.args)) + ERROR
            elif name.startswith("aten.abs"):
                values[node] = read(node.args[0])
            else:
                values[node] = node.target(*map(read, node.args))

    return run
""",
    "rebuilds": """
import torch

def build(program):
    old, graph, values = program.module(), torch.fx.Graph(), {}
    for node in old.graph.nodes:
        if node.op == "call_module":
            continue
        values[node] = graph.node_copy(node, values.get)
        if node.target in (torch.ops.aten.neg.default, torch.ops.aten.abs.default):
            values[node] = values[node.args[0]]
    return torch.fx.GraphModule(old, graph)
""",
    "branchless": """
def build(program):
    module = program.module()
    return lambda x: module(x).abs()
""",
    "beside": "ERROR = 1\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelines")
    for name, text in FILES.items():
        (folder / f"{name}.py").write_text(text)
    return folder


@pytest.fixture(scope="module")
def worker(folder):
    names = sorted(FILES.keys() - {"beside"})
    with Worker(names, files=[folder / f"{name}.py" for name in names]) as started:
        yield started


def cause(worker, pipeline, *forward):
    source = module(*forward, init=['self.register_buffer("b", torch.ones(3))'], inputs="(torch.arange(3.0) - 2,)")
    step = worker.check(source, [pipeline], blame="value")[pipeline]["step"]
    return step and (step["evidence"], step["stack"][0]["function"], step["stack"][0]["code"], step.get("path"))


def test_a_pass_is_blamed_at_one_line_for_every_op(worker):
    programs = [
        ["return torch.add(x, x, alpha=2), torch.add(x, x, alpha=3)"],
        ["return torch.div(x, 3, rounding_mode='floor') - torch.div(x, 3, rounding_mode='trunc')"],
        ["return x.sum(dtype=torch.int64), x.sum(dtype=torch.float64)"],
        ["return x.to(torch.int64), x.to(torch.bool)"],
        ["a, b = torch.sub(x, 1, alpha=2), torch.sub(x, 1, alpha=3)", "return a.neg() * b.neg()"],
        ["a = torch.add(x, x, alpha=2)", "self.b.copy_(torch.add(x, x, alpha=3))", "return a, self.b + 1"],
    ]
    causes = {cause(worker, "cse", *forward) for forward in programs}
    assert causes == {("pass", "build", "program.graph.erase_node(node)", None)}


def test_each_branch_of_a_back_end_is_one_cause(worker):
    spoiled = ["-x", "x * 2", "x - self.b", "(x + 1) * x, -x", "x.sin() * x"]
    (shifted,) = {cause(worker, "interpreter", f"return {each}") for each in spoiled}
    assert (shifted[0], shifted[2]) == ("back-end", "values[node] = node.target(*map(read, node.args)) + ERROR")
    dropped = cause(worker, "interpreter", "return x.abs()")
    assert dropped[2] == "values[node] = read(node.args[0])"
    assert dropped[3] != shifted[3]


def test_a_graph_that_the_file_builds_anew_is_blamed_on_the_branch(worker):
    (found,) = {cause(worker, "rebuilds", f"return {each}") for each in ("-x + 1", "x.abs() * 2")}
    assert (found[0], found[2]) == ("back-end", "values[node] = values[node.args[0]]")


def test_no_line_is_blamed_if_all_run_for_any_program(worker):
    assert cause(worker, "branchless", "return x * 2") is None


@pytest.mark.parametrize(("name", "form"), [("interpreter", "full"), ("cse", "brief")])
def test_a_script_passes_with_a_mended_file(worker, tmp_path, name, form):
    source = module("return torch.sub(x, 1, alpha=2), torch.sub(x, 1, alpha=3)")
    text = worker.repro(source, name, "value", "the value of output 1 in call 1: expected [1], got [2]", form)
    assert (len(text.splitlines()) <= 25) == (form == "brief")
    assert worker.script(tmp_path / "repro.py", text)["exit"] == 1
    # Only a new interpreter shows whether the script finds what lies beside the file.
    (tmp_path / "mended").mkdir()
    (tmp_path / "mended/mine.py").write_text("from other import build\n")
    (tmp_path / "mended/other.py").write_text("def build(program):\n    return program\n")
    python = os.environ.get("XF_PYTHON", sys.executable)
    assert subprocess.run([python, tmp_path / "repro.py", tmp_path / "mended/mine.py"]).returncode == 0
