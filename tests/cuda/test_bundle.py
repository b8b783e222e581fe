"""`exportfuzz print`, its bundles, and `--device cuda` where there is no GPU."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
PYTHON = os.environ.get("XF_PYTHON", sys.executable)
XOR = ROOT / "tests/planted/witnesses/xor_recorded_as_or.xf"
FLIP = "xf 1\ninput x0 float32 [3] data=[1, 2, 3]\nv0 = flip(x0, [0])\nreturn v0\n"

without_gpu = pytest.mark.skipif(any(Path("/dev").glob("nvidia[0-9]*")), reason="this machine has a GPU")


def exportfuzz(*arguments):
    return subprocess.run([ROOT / "src/cli/exportfuzz", *map(str, arguments)], capture_output=True, text=True)


def make_bundle(folder, *arguments):
    done = exportfuzz("print", "--out", folder, *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "manifest.json").read_text())


def gpu_check(folder, **env):
    """Runs the bundle's own copy, from elsewhere and with nothing of Bazel's in the environment."""
    env = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ} | env
    return subprocess.run([PYTHON, folder / "gpu_check.py"], cwd="/", env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def sim_bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sim")
    (folder / "flip.xf").write_text(FLIP)
    make_bundle(folder / "bundle", folder / "flip.xf", XOR, "--device", "sim", "--programs", 2)
    return folder / "bundle"


def test_prints_python_for_a_device_that_is_not_here():
    done = exportfuzz("print", XOR, "--device", "cuda")
    assert done.returncode == 0, done.stderr
    assert 'DEVICE = "cuda:0"' in done.stdout
    compile(done.stdout, "printed.py", "exec")


def test_leaves_a_used_folder_alone(tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    done = exportfuzz("print", "--out", tmp_path, "--programs", 1)
    assert (done.returncode, (tmp_path / "manifest.json").read_text()) == (2, "mine")
    assert "new or empty folder" in done.stderr


@pytest.mark.slow
def test_sim_bundle_passes(sim_bundle):
    manifest = json.loads((sim_bundle / "manifest.json").read_text())
    assert len(manifest["programs"]) == 4
    assert manifest["promises"].keys() >= {"export", "strict", "saveload", "functional", "decomposed", "moved"}
    done = gpu_check(sim_bundle)
    assert done.returncode == 0, done.stdout + done.stderr
    results = json.loads((sim_bundle / "results.json").read_text())
    listed = sum(len(program["pipelines"]) for program in manifest["programs"])
    assert results["counts"] == {"ok": listed, "differs": 0, "skipped": 0}
    assert results["versions"]["torch"] == manifest["versions"]["torch"]


@pytest.mark.slow
def test_planted_faults_fail_it_and_a_crash_costs_one_check(sim_bundle, tmp_path):
    folder = shutil.copytree(sim_bundle, tmp_path / "bundle")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["promises"] = {"export": "aliasing", "saveload": "aliasing", "newer": "state"}
    flip, xor = manifest["programs"][:2]
    manifest["programs"] = [flip | {"pipelines": ["export", "saveload"]}, xor | {"pipelines": ["export", "newer"]}]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    done = gpu_check(folder, PYTHONPATH=str(ROOT / "tests/planted"), XF_PLANT="export_segfaults,xor_recorded_as_or")
    assert done.returncode == 1, done.stdout + done.stderr
    assert f"{flip['file']}: export differs (crash)" in done.stdout
    assert f"{flip['file']}: saveload differs (crash)" in done.stdout
    assert f"{xor['file']}: export differs (value)" in done.stdout
    assert "skipping newer: there is no pipeline named newer" in done.stdout
    assert done.stdout.endswith("2 programs: 0 ok, 3 differ, 1 skipped\n")


@pytest.mark.slow
def test_another_format_is_refused(sim_bundle, tmp_path):
    shutil.copy(sim_bundle / "gpu_check.py", tmp_path)
    (tmp_path / "manifest.json").write_text('{"format": 2}')
    done = gpu_check(tmp_path)
    assert done.returncode == 2
    assert "is format 2" in done.stderr


@pytest.mark.slow
@without_gpu
def test_cuda_bundle_is_made_without_a_gpu_but_needs_one(tmp_path):
    manifest = make_bundle(tmp_path, "--device", "cuda", "--programs", 2, "--pipelines", "export")
    assert (manifest["device"], manifest["judged_on"], manifest["sim_library"]) == ("cuda", "sim", None)
    assert len(manifest["programs"]) == 2
    for program in manifest["programs"]:
        source = (tmp_path / program["file"]).read_text()
        assert 'DEVICE = "cuda:0"' in source
        assert "sim:0" not in source
    done = gpu_check(tmp_path)
    assert done.returncode == 2
    assert "device cuda is missing: " in done.stderr


@pytest.mark.slow
@without_gpu
@pytest.mark.parametrize("command", ["check", "run"])
def test_cuda_without_a_gpu_is_bad_usage(command, tmp_path):
    arguments = [XOR] if command == "check" else ["--programs", 1, "--out", tmp_path / "out"]
    done = exportfuzz(command, *arguments, "--device", "cuda", "--pipelines", "export")
    assert done.returncode == 2
    reasons = "this PyTorch was built without CUDA", "no GPU is visible"
    assert done.stderr.strip().removeprefix("exportfuzz: --device cuda: ") in reasons
    assert not (tmp_path / "out").exists()
