"""`check` on two models from Hugging Face. The verdicts are those of the pinned PyTorch and TVM."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
PIPELINES = "export,decomposed,portable,relax"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformers")
    python = folder / "bin/python"
    subprocess.run(
        [os.environ["XF_PYTHON"], "-m", "venv", "--system-site-packages", "--without-pip", folder], check=True
    )
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", "transformers==5.27.1"], check=True)

    def run(name):
        file = ROOT / "tests/models/examples" / name
        command = [ROOT / "src/cli/exportfuzz", "check", file, "--json", "--pipelines", PIPELINES, "--python", python]
        done = subprocess.run(command, text=True, capture_output=True)
        assert done.returncode < 2, done.stderr
        return {row["pipeline"]: row for row in json.loads(done.stdout)["results"]}

    return run


def verdicts(rows):
    return [row["kind"] or row["verdict"] for row in rows.values()]


def test_resnet(check):
    assert verdicts(check("resnet50.py")) == ["ok", "ok", "ok", "ok"]


def test_distilgpt2(check):
    rows = check("distilgpt2.py")
    assert verdicts(rows) == ["ok", "ok", "burn-in", "ok"]
    assert {place["library"].partition("/")[0] for place in rows["portable"]["places"]} == {"transformers"}


def test_distilgpt2_without_a_mask(check):
    rows = check("distilgpt2_no_mask.py")
    assert verdicts(rows) == ["ok", "ok", "burn-in", "error"]
    assert "tvm-compile of cumsum.default(bool" in rows["relax"]["detail"]
