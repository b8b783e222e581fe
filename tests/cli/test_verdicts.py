"""Modules on which a verdict is easily wrong. One process checks them all."""

import pytest
from conftest import Cli

PIPELINES = "export,saveload,decomposed"


def module(*forward, args="x", inputs="(torch.ones(4),)", init="pass", bottom=""):
    body = "".join(f"        {line}\n" for line in forward)
    head = f"class M(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n        {init}\n"
    return f"import torch\n{head}    def forward(self, {args}):\n{body}def inputs():\n    return {inputs}\n{bottom}\n"


def sized(dim, second):
    return f"DYNAMIC = ({{0: {dim}}},)\ndef inputs2():\n    return (torch.ones({second}),)"


LINSPACE = "return torch.ops.aten.linspace.Scalar_Tensor(2, x, 1)"
NAMED = "torch.export.Dim('n', max=8)"
# The exported module then rejects sizes that its range allows.
NARROWED_GUARD = """
def export(*args, sound=torch.export.export, **options):
    program = sound(*args, **options)
    for symbol, bounds in program.range_constraints.items():
        program.range_constraints[symbol] = type(bounds)(bounds.lower, 5)
    return program
torch.export.export = export
"""
# Decomposing then fixes every size at that of the example.
FIXING_SIZES = """
def decompose(program, *args, sound=torch.export.ExportedProgram.run_decompositions):
    return sound(torch.export.export(program.module(), inputs(), strict=False), *args)
torch.export.ExportedProgram.run_decompositions = decompose
"""
# Whatever is traced after the module itself then depends on the size.
FIXING_RETRACE = """
class Fixed(torch.nn.Module):
    def forward(self, x):
        return x + torch.ones(4)
def export(module, *args, sound=torch.export.export, **options):
    return sound(Fixed() if isinstance(module, torch.fx.GraphModule) else module, *args, **options)
torch.export.export = export
"""
AUTO = "torch.export.Dim.AUTO"
FILES = {
    "unsupported_ops/not_allowed.py": module(f"{LINSPACE}  # not supported", inputs="(torch.tensor(1.0),)"),
    "own_words.py": module(
        "if torch.compiler.is_compiling():", "    raise RuntimeError('Could not guard on data-dependent')", "return x"
    ),
    "gains_entry.py": module(
        "batch['twice'] = x * 2",
        "return batch['seen'] + x",
        args="batch, x",
        inputs="({'seen': torch.ones(1)}, torch.zeros(2))",
    ),
    "gains_last_entry.py": module("batch['y'] = x * 2", "return x + 1", args="x, batch", inputs="(torch.ones(1), {})"),
    "two_names.py": module(
        "self.b.add_(x)",
        "return self.b + 1",
        init="self.register_buffer('a', torch.zeros(4)); self.register_buffer('b', self.a)",
    ),
    "static.py": module("return x + 1", bottom="def inputs2():\n    return (torch.ones(5),)"),
    "out_of_range.py": module("return x + 1", bottom=sized(NAMED, 9)),
    "specialised.py": module("return x + 1 if x.shape[0] < 5 else x", bottom=sized(AUTO, 6)),
    "conflicting.py": module("return x + 1 if x.shape[0] < 5 else x", bottom=sized(f"{AUTO}(min=6)", 7)),
    "fixed_auto.py": module("return x + 1", bottom=sized(AUTO, 6) + FIXING_SIZES),
    "fixed_dynamic.py": module("return x + 1", bottom=sized("torch.export.Dim.DYNAMIC", 6) + FIXING_SIZES),
    "fixed_unpromised.py": module("return x + 1", bottom=sized(NAMED, 9) + FIXING_SIZES),
    "in_range.py": module("return x + 1", bottom=sized(NAMED, 7)),
    "promised.py": module("return x + 1", bottom=sized(NAMED, 7) + NARROWED_GUARD),
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("verdicts"))
    for name, text in FILES.items():
        (cli.folder / name).parent.mkdir(exist_ok=True)
        (cli.folder / name).write_text(text)
    return cli.verdicts(*FILES, "--pipelines", PIPELINES, code=1)


def test_the_users_path_comments_and_messages_make_no_refusal(checked):
    assert checked["unsupported_ops/not_allowed.py"]["decomposed"]["kind"] == "error"
    assert checked["own_words.py"]["export"]["kind"] == "error"


def test_an_entry_that_forward_adds_is_named(checked):
    assert checked["gains_entry.py"]["export"]["detail"].startswith("input 0['twice'] in call 1: expected an entry")
    assert checked["gains_last_entry.py"]["export"]["detail"].startswith("input 1['y'] in call 1")


def test_an_internal_error_on_shared_storage_is_not_skipped(checked):
    assert checked["two_names.py"]["export"]["verdict"] == "ok"
    assert checked["two_names.py"]["decomposed"]["kind"] == "error"


@pytest.mark.parametrize(
    ("file", "verdict"),
    [
        ("static.py", "unsupported"),
        ("out_of_range.py", "unsupported"),
        ("specialised.py", "unsupported"),
        ("conflicting.py", "unsupported"),
        ("fixed_unpromised.py", "unsupported"),
        ("in_range.py", "ok"),
    ],
)
def test_a_guard_may_reject_what_was_not_promised(checked, file, verdict):
    assert {result["verdict"] for result in checked[file].values()} == {verdict}


def test_a_guard_that_rejects_a_promised_size_is_an_error(checked):
    result = checked["promised.py"]["export"]
    assert (result["kind"], "Guard failed" in result["detail"]) == ("error", True)


@pytest.mark.parametrize("file", ["fixed_auto.py", "fixed_dynamic.py"])
def test_a_later_stage_has_to_take_what_the_exported_program_took(checked, file):
    assert checked[file]["export"]["verdict"] == checked[file]["saveload"]["verdict"] == "ok"
    assert checked[file]["decomposed"]["kind"] == "error"


@pytest.mark.slow
def test_a_stage_that_traces_again_may_not_refuse_the_sizes_that_export_left_dynamic(cli):
    (cli.folder / "m.py").write_text(module("return x + 1", bottom=sized(NAMED, 7) + FIXING_RETRACE))
    result = cli.verdicts("m.py", "--pipelines", "reexport", code=1)["m.py"]["reexport"]
    assert (result["kind"], "Constraints violated" in result["detail"]) == ("error", True)


@pytest.mark.slow
def test_moved_allows_the_aliasing_that_eager_has_on_one_device(cli):
    program = "input h float32 [6] data=[2, 3] @host\nv = type_as(h, x)\nadd_.Scalar(h, 1)\nreturn v\n"
    flags = ("--device", "sim", "--pipelines", "moved")
    assert "moved         ok" in cli("check", cli.write("p.xf", program), *flags).stdout
    cli(
        "reduce",
        cli.write("q.xf", "v = to.dtype(x, float32)\nneg_(v)\nreturn x\n"),
        *flags,
        plant="idle_cast_becomes_copy",
    )
    (finding,) = cli.findings()
    assert cli.repro_fails(finding, "idle_cast_becomes_copy")
    assert not cli.repro_fails(finding)
