"""Files, folders and flags as people bring them."""

import json

import pytest

PROGRAM = """xf 1
input x float32 [6] data=[1, 2, 3, 4, 5, 6]
v = unfold(x, 0, 2, 4)
mul_.Scalar(v, -1)
w = add.Scalar(x, 1)
return w
"""
MODULE = """import torch
class M(torch.nn.Module):
    def forward(self, x):
        return x + torch.ones(2)
def inputs():
    return (torch.ones(2),)
"""


def declared(module):
    """The declaration takes the line of the import, which moves to the end."""
    head = "# coding: latin-1\nclass M(__import__('torch').nn.Module):  # café\n"
    return (head + module.split("\n", 2)[2] + "import torch\n").encode("latin-1")


# None of them moves a line.
VARIANTS = {
    "clean": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: (text + "\n \n\t\n").encode(),
    "spacing": lambda text: text.replace(", ", " ,\t").replace("(", " ( ").replace("\n", "  \n").encode(),
    "no-break spaces": lambda text: (text.replace(" ", "\xa0") if text == PROGRAM else text).encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "commentaires à la fin": lambda text: text.replace("\n", " # café\u2028\n").encode(),
    "latin-1": lambda text: text.replace("\n", " # café\n").encode("latin-1") if text == PROGRAM else declared(text),
}


def results(done):
    return {line["file"]: line["results"] for line in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize(
    ("text", "suffix", "pipelines", "kinds"),
    [
        (PROGRAM, ".xf", "functionalize", ["value"]),
        pytest.param(MODULE, ".py", "strict,portable", ["", "burn-in"], marks=pytest.mark.slow),
    ],
    ids=["xf", "py"],
)
def test_variants_get_the_verdicts_of_the_clean_file(cli, text, suffix, pipelines, kinds):
    (folder := cli.folder / "mes modèles").mkdir()
    for name, encode in VARIANTS.items():
        (folder / (name + suffix)).write_bytes(encode(text))
    found = results(cli("check", folder.name, "--json", "--pipelines", pipelines, code=1))
    assert len(found) == len(VARIANTS)
    for file, rows in found.items():
        assert [row["kind"] for row in rows] == kinds, file
        assert suffix == ".xf" or rows[1]["detail"].startswith(f"{file}:4: ")


@pytest.mark.slow
def test_another_encoding_is_named(cli):
    (cli.folder / "a.py").write_bytes((MODULE + "# café").encode("latin-1"))
    (cli.folder / "b.py").write_bytes(MODULE.encode("utf-16"))
    (cli.folder / "c.xf").write_bytes(PROGRAM.encode("utf-16"))
    errors = cli("check", ".", "--pipelines", "export", code=2).stderr.splitlines()
    assert [error.partition(" ")[0] for error in errors] == ["./a.py:7:", "./b.py:1:", "./c.xf:1:"]
    assert all(error.endswith("as UTF-8") for error in errors)


def test_a_folder_runs_no_helper_and_no_other_name_is_executed(cli):
    trap = "open('ran', 'w')\n"
    (cli.folder / "d/venv").mkdir(parents=True)
    for name, text in {"setup.py": trap, "venv/pyvenv.cfg": "", "venv/m.py": trap + MODULE, "P.XF": PROGRAM}.items():
        (cli.folder / "d" / name).write_text(text)
    for name in ("model.xf", "model.txt", "model.py:M"):
        (cli.folder / name).write_text(trap + MODULE)
    (cli.folder / "nothing").mkdir()
    done = cli(
        "check", "nothing", "model.xf", "model.txt", "model.py:M", "d", "--json", "--pipelines", "functionalize", code=2
    )
    assert list(results(done)) == ["d/P.XF"]
    assert done.stderr.count(":1: a program starts with 'xf 1'") == 3
    assert "nothing: the folder holds no .xf file" in done.stderr
    assert not (cli.folder / "ran").exists()


def test_what_is_beyond_a_limit_or_misspelt_is_refused_at_its_line(cli):
    large = "input {} float32 [1048576] data=[1]\n"
    cases = {
        "input y float32 [1000000, 1000000] data=[1]\nreturn y\n": ":3: y: sizes must not be negative, and the limits",
        "".join(map(large.format, "abcdefgh")): ":10: the limit is 8388608 elements in all inputs and state",
        "v = zeros([1000000, 1000000])\nreturn v\n": ":3: PyTorch rejects it: a tensor is over the limit",
        large.format("a") + "".join(f"v{i} = alias(a)\n" for i in range(200)) + "return x\n": ":132: the limit is",
        large.format("a") + "return a" + ", a" * 8: ":4: the limit is 8388608 elements in all outputs",
        "neg_(x)\n" * 100_001: ":100003: the limit is 100000 statements",
        "return x" + ", x" * 10_000: ":3: the limit is 10000 outputs",
        "v = tensor([" + "1," * 3_200_000: ":3: the limit is 3145728 list items in a line",
        "#" * (64 << 20): ": larger than the limit of 64 MiB",
        "v = to.dtype(x, flaot32)\n": ":3: 'flaot32' is not defined; did you mean 'float32'?",
        "input y Float16 [1] data=[1]\n": ":3: unknown dtype 'Float16'; did you mean 'float16'?",
        "total = neg(x)\nreturn totl\n": ":4: 'totl' is not defined; did you mean 'total'?",
    }
    files = [cli.write(f"{i}.xf", body) for i, body in enumerate(cases)]
    errors = cli("check", *files, "--pipelines", "functionalize", code=2).stderr.splitlines()
    for file, error, expected in zip(files, errors, cases.values(), strict=True):
        assert error.startswith(file + expected)


@pytest.mark.parametrize("time", ["90", "90s", "5m", "8h", "1.5h", "8H", "5 min", "1h30m", "1h 30m", "2d"])
def test_a_time_may_be_written_in_many_ways(cli, time):
    cli("check", cli.write("p.xf", "return x\n"), "--pipelines", "functionalize", "--timeout", time)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *((["--timeout", time], "90, 90s, 5m or 8h") for time in ["0", "-5", "1h30", "5ms", "nan", "1e99h", "m"]),
        (["--device", "cdua"], "did you mean 'cuda'"),
        (["--pipelines", "Export"], "did you mean 'export'"),
        (["--rtol", "-1"], "--rtol -1: expected a number, 0 or more"),
        (["--atol", "nan"], "--atol nan: expected a number, 0 or more"),
    ],
)
def test_a_bad_flag_is_refused(cli, flags, message):
    assert message in cli("check", "p.xf", *flags, code=2).stderr
