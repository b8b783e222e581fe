import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
# The pinned build, with no fault planted.
SOUND = os.environ["XF_PYTHON"]


def script_fails(done):
    """A script that is itself at fault fails too, and that must not count as showing a finding."""
    errors = done.stderr.decode(errors="replace")
    own = r"^(Syntax|Indentation|Name|Import|ModuleNotFound|FileNotFound)Error\b|can't open file|^XF_PLANT: "
    assert not re.search(own, errors.strip().rpartition("\n")[2]), errors
    return done.returncode != 0


class Cli:
    """The real binary, in a scratch folder with a cache and a known list of its own."""

    root = ROOT

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            **os.environ,
            "EXPORTFUZZ_CACHE": str(folder / "cache"),
            "XDG_DATA_HOME": str(folder / "data"),
            "XF_PLANT_PYTHON": os.environ["XF_PYTHON"],
            "XF_PLANT_COUNTER": str(folder / "counter"),
        }

    def start(self, *args, plant=None):
        command = [ROOT / "src/cli/exportfuzz", *map(str, args)]
        if plant:
            command += ["--python", ROOT / "tests/planted/python"]
        env = {**self.env, "XF_PLANT": plant or ""}
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, stdout=-1, stderr=-1)

    def __call__(self, *args, code=0, plant=None):
        process = self.start(*args, plant=plant)
        out, err = process.communicate()
        assert process.returncode == code, out + err
        return subprocess.CompletedProcess(args, code, out, err)

    def write(self, name, body):
        (self.folder / name).write_text("xf 1\ninput x float32 [6] data=[1, 2, 3, 4, 5, 6]\n" + body)
        return name

    def verdicts(self, *args, **options):
        """The results of `check`, by file and pipeline."""
        lines = map(json.loads, self("check", "--json", *args, **options).stdout.splitlines())
        return {line["file"]: {result["pipeline"]: result for result in line["results"]} for line in lines}

    def leave_unexamined(self, name, body, pipeline, out="exportfuzz-out"):
        """Hands a program to the next run, which would otherwise meet it only by chance."""
        (self.folder / out / "unexamined").mkdir(parents=True, exist_ok=True)
        self.write(f"{out}/unexamined/{name}.xf", f"{body}# exportfuzz: expect differs value on {pipeline}\n")

    def summary(self, out="exportfuzz-out"):
        return json.loads((self.folder / out / "summary.json").read_text())

    def findings(self, out="exportfuzz-out"):
        files = sorted((self.folder / out).glob("findings/*/finding.json"))
        return [{**json.loads(file.read_text()), "folder": file.parent} for file in files]

    def repro_fails(self, finding, plant=None):
        python = ROOT / "tests/planted/python" if plant else os.environ["XF_PYTHON"]
        env = {**self.env, "XF_PLANT": plant or ""}
        return script_fails(subprocess.run([python, finding["folder"] / "repro.py"], env=env, capture_output=True))


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
