import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]


class Cli:
    """The real binary, in a scratch folder."""

    root = ROOT

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, code=0, regress=""):
        command = [ROOT / "src/cli/exportfuzz", *args]
        if regress:
            command += ["--python", ROOT / "tests/planted/python"]
        env = {**os.environ, "XF_PLANT": regress, "XF_PLANT_PYTHON": os.environ["XF_PYTHON"]}
        done = subprocess.run(command, cwd=self.folder, env=env, text=True, capture_output=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def write(self, name, benchmarks, day=1, torch="2.14.1", machine="a machine"):
        """A file of results. `benchmarks` has the fields of each by name."""
        context = {"format": 1, "date": f"2026-01-{day:02}T03:00:00+00:00", "machine": machine}
        context["versions"] = {"torch": torch}
        rows = [{"name": key, "cpu_time": 10, "time_unit": "ms", **fields} for key, fields in benchmarks.items()]
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(json.dumps({"context": context, "benchmarks": rows}))
        return name


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="module")
def shared_cli(tmp_path_factory):
    return Cli(tmp_path_factory.mktemp("shared"))
