"""What `check` does for a model beyond two calls: more calls, a caller that writes, saved programs, and locating."""

import subprocess

import pytest
from conftest import SOUND, Cli

HEAD = "import torch\nfrom torch import nn\ndef inputs():\n    return (torch.arange(4.0),)\n"
MODULES = {
    "warm_up.py": """
class M(nn.Module):
    seen = 0
    def forward(self, x):
        self.seen += 1
        return x if self.seen < 4 else -x
""",
    "constant.py": """
class M(nn.Module):
    def forward(self, x):
        return torch.tensor([7.0, 9.0]), -x
""",
    "own_state.py": """
class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(4))
    def forward(self, x):
        return self.total.add_(x)[1:], x
""",
    "deep.py": """
class Odd(nn.Module):
    def forward(self, x, by):
        return x * (by + torch.compiler.is_compiling())
class Block(nn.Module):
    def __init__(self, odd):
        super().__init__()
        self.unused, self.linear, self.odd = nn.ReLU(), nn.Linear(4, 4), Odd() if odd else None
    def forward(self, x):
        return self.odd(self.linear(x), by=2) if self.odd else self.linear(x)
class M(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(False), Block(True)])
    def forward(self, x):
        return self.blocks[1](self.blocks[0](x))
""",
    "options.py": """
EXPORT = {"strict": True}
class M(nn.Module):
    def forward(self, x):
        return x + torch.compiler.is_dynamo_compiling()
""",
    "later_error.py": """
class M(nn.Module):
    def forward(self, x):
        y = x + 1
        return torch.linalg.cholesky(y.view(2, 2) @ y.view(2, 2).T * (-1 if torch.compiler.is_compiling() else 1))
""",
}


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("models"))
    for name, text in MODULES.items():
        (cli.folder / name).write_text(HEAD + text)
    return cli


@pytest.fixture(scope="module")
def results(cli):
    return cli.verdicts(".", "--pipelines", "export,decomposed,relax", "--traceback", code=1)


def test_a_module_is_called_four_times_unless_it_is_told_otherwise(cli, results):
    assert "in call 4" in results["./warm_up.py"]["export"]["detail"]
    cli("check", "warm_up.py", "--pipelines", "export", "--calls", 3)
    cli("check", "warm_up.py", "--calls", 0, code=2)


def test_a_result_that_is_the_back_ends_own_constant_shows(results):
    found = results["./constant.py"]
    assert (found["export"]["verdict"], found["relax"]["kind"]) == ("ok", "value")
    assert "caller writes" in found["relax"]["notes"][-1]


def test_a_result_that_eager_shares_with_its_state_is_left_alone(results):
    assert {result["verdict"] for result in results["./own_state.py"].values()} == {"ok"}


def test_a_wrong_value_names_the_smallest_submodule(results):
    found = results["./deep.py"]["export"]
    assert found["submodule"] == "blocks.1.odd"
    assert "blocks.1.odd (Odd)" in found["notes"][-1]


@pytest.mark.slow
def test_export_gets_its_other_options(cli, results):
    assert results["./options.py"]["export"]["kind"] == "value"
    (cli.folder / "typo.txt.py").write_text(HEAD + MODULES["options.py"].replace('"strict"', '"strickt"'))
    assert "EXPORT has 'strickt'" in cli("check", "typo.txt.py", "--pipelines", "export", code=2).stderr
    (cli.folder / "typo.txt.py").unlink()


@pytest.mark.slow
def test_an_error_in_a_graph_names_the_models_line_and_has_a_traceback_on_request(cli, results):
    for name in ("export", "decomposed"):
        found = results["./later_error.py"][name]
        assert "cholesky" in found["places"][0]["code"], name
        assert found["traceback"].startswith("Traceback (most recent call last):")
    flags = ("check", "later_error.py", "--pipelines", "export")
    assert "most recent call last" not in cli(*flags, code=1).stdout
    assert "most recent call last" in cli(*flags, "--traceback", code=1).stdout


SAVE = """
import torch
class M(torch.nn.Module):
    def forward(self, x, *, by):
        x.unfold(0, 2, 3).add_(by)
        return x
torch.export.save(torch.export.export(M(), (torch.arange(6.0),), {"by": torch.ones(2)}), "saved.pt2")
class Twice(torch.nn.Module):
    def forward(self, x):
        return x * 2
shapes = ({0: torch.export.Dim("n", min=4, max=18)},)
torch.export.save(torch.export.export(Twice(), (torch.ones(6),), dynamic_shapes=shapes), "shipped/sized.pt2")
"""


@pytest.mark.slow
def test_a_saved_program_is_held_against_its_own_module(tmp_path):
    cli = Cli(tmp_path)
    (cli.folder / "shipped").mkdir()
    (cli.folder / "short.py").write_text("def build(p):\n    return lambda x, **more: p.module()(x, **more)[:17]\n")
    subprocess.run([SOUND, "-c", SAVE], cwd=cli.folder, check=True)
    pipelines = "export,saveload,portable,decomposed,short.py"
    found, sized = cli.verdicts("saved.pt2", "shipped", "--pipelines", pipelines, code=1).values()
    assert [result["verdict"] for result in found.values()] == ["ok", "ok", "skipped", "differs", "ok"]
    assert [result["verdict"] for result in sized.values()] == ["ok", "ok", "skipped", "ok", "differs"]
    assert "takes the saved example resized to input 0 of shape [18]" in sized["short"]["detail"]
    cli.write("shipped/case.xf", "return x\n")
    left_out = cli("verify", "shipped", "--pipelines", "functionalize").stdout.splitlines()[0]
    assert left_out.startswith("shipped/sized.pt2: a saved program cannot hold verdicts")
    (cli.folder / "cut.pt2").write_bytes((cli.folder / "saved.pt2").read_bytes()[:500])
    errors = cli("check", "cut.pt2", "gone.pt2", "--pipelines", "export", code=2).stderr
    assert "cut.pt2: torch.export.load cannot read it" in errors
    assert "gone.pt2: No such file" in errors
    assert "cannot hold verdicts" in cli("verify", "--update", "saved.pt2", code=2).stderr
