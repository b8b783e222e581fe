"""TVM's CUDA source for the corpus, generated and compiled with no GPU."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).absolute().parents[2]
PYTHON = os.environ.get("XF_PYTHON", sys.executable)
CASES = sorted((ROOT / "corpus/cases").glob("*.py"))
ARCH = "sm_90"


@pytest.fixture(scope="module")
def lowered(tmp_path_factory):
    if subprocess.run([PYTHON, "-c", "import importlib.util as u; exit(not u.find_spec('tvm'))"]).returncode:
        pytest.skip("this interpreter has no TVM")
    out = tmp_path_factory.mktemp("cuda")
    subprocess.run([PYTHON, ROOT / "tests/cuda/lower.py", ARCH, out, *CASES], check=True)
    return out


def find_nvcc():
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    return shutil.which("nvcc") or shutil.which("nvcc", path=os.pathsep.join(f"{home}/bin" for home in homes))


def test_every_module_that_tvm_imports_is_lowered(lowered):
    rest = json.loads((lowered / "rest.json").read_text())
    refused, folded = rest["refused"], rest["folded"]
    sources = {path.stem: path.read_text() for path in lowered.glob("*.cu")}
    print(f"{len(sources)} of {len(CASES)} modules have kernels; folded: {folded}; not imported: {list(refused)}")
    assert all(error["stage"] == "tvm-import" for error in refused.values()), refused
    assert {*sources, *refused, *folded} == {case.stem for case in CASES}
    assert len(refused) + len(folded) < len(sources), rest
    assert [name for name, source in sources.items() if "__global__" not in source] == []


def test_nvcc_compiles_them(lowered):
    if not (nvcc := find_nvcc()):
        pytest.skip("nvcc is not on PATH, in CUDA_HOME or in /usr/local/cuda: the source was not compiled")
    sources = sorted(lowered.glob("*.cu"))
    subprocess.run([nvcc, "--cubin", f"-arch={ARCH}", *sources], cwd=lowered, check=True)
    for source in sources:
        assert source.with_suffix(".cubin").read_bytes().startswith(b"\x7fELF")
