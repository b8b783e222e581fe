"""What a wheel holds, laid out in a new environment as pip lays it out."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
PYTHON = os.environ["XF_PYTHON"]


class Installed:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "env/bin/python"
        subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder / "env"], check=True)
        (site,) = folder.glob("env/lib/*.*/site-packages")
        where = "import importlib.util as u; print(u.find_spec('torch').origin)"
        self.torch = Path(subprocess.check_output([PYTHON, "-c", where], text=True).strip()).parent
        self.package = site / "exportfuzz"
        self.path_file = site / "torch.pth"
        built = [ROOT / "src/cli/exportfuzz", ROOT.parent]
        command = [PYTHON, ROOT / "tools/wheel/contents.py", *built, sys.prefix, self.package]
        subprocess.run(command, env={**os.environ, "PATH": f"{sys.prefix}/bin:{os.defpath}"}, check=True)

    def __call__(self, *args, code=0, site=None, **env):
        self.path_file.write_text(str(site or self.torch.parent))
        env = {"PATH": os.defpath, "HOME": str(self.folder), **env}
        command = [self.python, "-m", "exportfuzz", *args]
        done = subprocess.run(command, cwd=self.folder, env=env, text=True, capture_output=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("an environment"))


@pytest.mark.slow
def test_it_runs_a_campaign_on_its_own_environment_with_the_known_faults(installed):
    installed("run", "--programs", "200", "--seed", "1", "--jobs", "1", "--pipelines", "functionalize")
    summary = json.loads((installed.folder / "exportfuzz-out/summary.json").read_text())
    assert summary["pipelines"]["functionalize"]["checked"] > 0
    known = {file.parent.name for file in ROOT.glob("corpus/known/*/finding.json")}
    assert known
    assert known <= set(installed("known", "list").stdout.split())


@pytest.mark.slow
def test_its_worker_has_the_users_environment_and_the_simulated_device(installed):
    (installed.folder / "m.py").write_text(
        "import os, sys, torch\n"
        f"assert sys.executable == {str(installed.python)!r}\n"
        "assert os.environ['LD_LIBRARY_PATH'] == '/users/own' and 'XF_LAUNCHER_PYTHON' not in os.environ\n"
        "model = torch.nn.ReLU()\n"
        "inputs = lambda: torch.ones(2)\n"
    )
    done = installed("check", "m.py", "--pipelines", "moved", LD_LIBRARY_PATH="/users/own")
    assert done.stdout.split()[:3] == ["m.py", "moved", "ok"]


@pytest.mark.slow
def test_it_installs_nothing(installed):
    (installed.folder / "onnx.py").write_text("raise ModuleNotFoundError(name='onnx')")
    (installed.folder / "p.xf").write_text("xf 1\ninput x float32 [1] data=[1]\nreturn x\n")
    done = installed("check", "p.xf", "--pipelines", "onnx", code=3, PYTHONPATH=str(installed.folder))
    assert "skipped: onnx is not installed" in done.stdout
    assert done.stderr.startswith("exportfuzz: the pipeline onnx cannot run")


def test_it_finds_no_library_by_a_path_of_the_machine_that_built_it(installed):
    files = [installed.package / "bin/exportfuzz", *installed.package.rglob("*.so*")]
    patchelf = Path(sys.prefix, "bin/patchelf")
    paths = {subprocess.check_output([patchelf, "--print-rpath", file], text=True).strip() for file in files}
    assert paths == {"", "$ORIGIN", "$ORIGIN/../lib"}
    assert not [file for file in installed.package.rglob("*") if file.is_symlink()]


def test_its_tag_names_the_newest_glibc_that_the_loader_is_asked_for(installed):
    files = [installed.package / "bin/exportfuzz", *installed.package.rglob("*.so*")]
    needs = subprocess.check_output([Path(sys.prefix, "bin/readelf"), "--version-info", *files], text=True)
    newest = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))
    assert runpy.run_path(ROOT / "tools/wheel/platform_tag.py")["of"](installed.package).startswith(
        f"manylinux_2_{newest}_"
    )


@pytest.mark.slow
def test_an_environment_on_top_of_another_leads_to_that_ones_headers(installed):
    installed.path_file.write_text(str(installed.torch.parent))
    described = subprocess.check_output([installed.python, ROOT / "tools/setup/describe_libtorch.py"], text=True)
    assert Path(described.splitlines()[0], "ATen/ATen.h").is_file()


@pytest.mark.parametrize(
    ("release", "version"),
    [("2.11.0+cu130", "0.1.0+torch2.11.0"), ("2.17.0a0+git1F2e", "0.1.0+torch2.17.0a0.git1f2e")],
)
def test_its_version_names_the_pytorch_that_it_is_built_for(installed, tmp_path, release, version):
    (tmp_path / "torch/lib").mkdir(parents=True)
    for name in ("__init__.py", "lib/libtorch_cpu.so"):
        (tmp_path / "torch" / name).touch()
    (tmp_path / "torch/version.py").write_text(f"__version__ = {release!r}")
    installed.path_file.write_text(str(tmp_path))
    command = [installed.python, "-c", "import target; print(target.version())"]
    assert subprocess.check_output(command, cwd=ROOT / "tools/wheel", env={}, text=True).strip() == version


def test_each_library_that_it_carries_comes_with_a_licence(installed):
    packages = {"libgcc_s": "libgcc", "libstdc++": "libstdcxx"}
    libraries = [file.name.split(".")[0] for file in (installed.package / "lib").iterdir()]
    assert libraries
    for library in libraries:
        folder = installed.package / "licences" / packages.get(library, library.removeprefix("lib"))
        assert "NOTICE" in os.listdir(folder)
        assert len(os.listdir(folder)) > 1


def test_another_libtorch_is_refused_in_plain_words(installed, tmp_path):
    assert "has no PyTorch" in installed("doctor", site=tmp_path, code=3).stderr
    (tmp_path / "torch/lib").mkdir(parents=True)
    (tmp_path / "torch/__init__.py").touch()
    # A real library, but one that lacks LibTorch's symbols.
    for name in ("libtorch_cpu.so", "libc10.so"):
        shutil.copyfile(installed.package / "lib/libgcc_s.so.1", tmp_path / "torch/lib" / name)
    (tmp_path / "torch/version.py").write_text("__version__ = '1.0.0+cpu'")
    assert "has PyTorch 1.0.0+cpu, whose LibTorch differs" in installed("doctor", site=tmp_path, code=3).stderr
    shutil.copyfile(installed.torch / "version.py", tmp_path / "torch/version.py")
    assert "undefined symbol" in installed("doctor", site=tmp_path, code=3).stderr
