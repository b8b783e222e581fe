"""The parts of the GPU kit that need no GPU: lowering for CUDA, TVM's runtime alone, and the accounting of checks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).absolute().parents[2]
CARRIED = ROOT / "tools/kit/carried"
sys.path.insert(0, str(CARRIED))

import probes  # noqa: E402
import run  # noqa: E402

CASES = sorted((ROOT / "corpus/cases").glob("*.py"))
ARCH = "sm_90"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    shutil.copytree(CARRIED, folder, dirs_exist_ok=True)
    environment = {**os.environ, "CXX": f"{sys.prefix}/bin/clang++"}
    lower = [sys.executable, ROOT / "tools/kit/lower.py", ARCH, folder / "lowered", *CASES]
    subprocess.run(lower, env=environment, check=True)
    (folder / "runtime").symlink_to(Path(torch.__file__).parents[1] / "tvm/lib")
    (folder / "bundle").mkdir()
    (folder / "bundle/worker").symlink_to(ROOT / "src/worker")
    for file in ("tools/gpu_check.py", "src/oracle/libxf_oracle.so"):
        shutil.copy(ROOT / file, folder / "bundle")
    (folder / "exportfuzz/bin/exportfuzz.runfiles").mkdir(parents=True)
    (folder / "exportfuzz/bin/exportfuzz.runfiles/exportfuzz").symlink_to(ROOT)
    return folder


def find_nvcc():
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    return shutil.which("nvcc") or shutil.which("nvcc", path=os.pathsep.join(f"{home}/bin" for home in homes))


@pytest.mark.slow
def test_every_module_that_tvm_imports_is_lowered(kit):
    left_out = json.loads((kit / "lowered/left_out.json").read_text())
    lowered = {file.stem for file in kit.glob("lowered/*.pt")}
    assert all(reason.startswith(("folded", "skipped", "tvm-import")) for reason in left_out.values()), left_out
    assert {*lowered, *left_out} == {case.stem for case in CASES}
    assert len(left_out) < len(lowered)
    assert {"__global__" in source.read_text() for source in kit.glob("lowered/*.cu")} == {True}


@pytest.mark.slow
def test_nvcc_compiles_them(kit):
    if not (nvcc := find_nvcc()):
        pytest.skip("nvcc is not on PATH, in CUDA_HOME or in /usr/local/cuda: the source was not compiled")
    sources = sorted(kit.glob("lowered/*.cu"))
    subprocess.run([nvcc, "--cubin", f"-arch={ARCH}", *sources], cwd=kit / "lowered", check=True)
    assert {source.with_suffix(".cubin").read_bytes()[:4] for source in sources} == {b"\x7fELF"}


@pytest.mark.slow
def test_the_runtime_alone_runs_them_and_a_wrong_result_shows(kit):
    for suffix in ("pt", "cpu.so"):
        shutil.copy(kit / f"lowered/to_device_and_dtype.{suffix}", kit / f"lowered/other_input.{suffix}")
    program = torch.load(kit / "lowered/other_input.pt")
    program["inputs"][0][0] += 1
    torch.save(program, kit / "lowered/other_input.pt")
    outcomes = dict(probes.lowered(kit, "cpu", 600))
    (kit / "lowered/other_input.pt").unlink()
    assert outcomes["to_device_and_dtype"] == outcomes["write_through_slice"] == "ok"
    assert outcomes["other_input"].startswith("value output 0 in call 1: expected [1, -2], got [2, -1]")


@pytest.mark.slow
def test_mixing_devices_is_recorded_and_a_missing_device_is_no_result(kit, monkeypatch):
    outcomes = dict(probes.mixing(kit, "sim", 600))
    assert outcomes["add(device[2], host[])"] == "device"
    assert outcomes["add(device[2], host[2])"] == "raises"
    assert outcomes["copy_(host[2], device[2])"] == "host"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (
        run.carry_out(run.Check("", 0, lambda seconds: probes.mixing(kit, "cuda", seconds), outcomes), 600)["exit"] == 3
    )


def test_a_module_that_the_device_rejects_is_an_outcome_unless_all_are_rejected(tmp_path):
    (tmp_path / "cases").mkdir()
    for name in ("a.py", "b.py"):
        (tmp_path / "cases" / name).touch()
    line = {"file": "cases/a.py", "results": [{"pipeline": "export", "verdict": "ok", "kind": ""}]}
    (tmp_path / "exportfuzz.py").write_text(f"print({json.dumps(line)!r})\nraise SystemExit(2)")
    assert dict(probes.founding(tmp_path, "sim", 600)) == {"cases/a.py on export": "ok", "cases/b.py": "not valid"}
    (tmp_path / "exportfuzz.py").write_text("raise SystemExit(2)")
    with pytest.raises(probes.UnfinishedError):
        list(probes.founding(tmp_path, "sim", 600))


@pytest.mark.parametrize(
    ("script", "seconds", "code", "differences"),
    [
        ("say('a', 'ok'); say('b', 'raises')", 600, 0, []),
        ("say('a', 'ok'); say('b', 'host')", 600, 1, ["b"]),
        ("say('a', 'ok')", 600, 3, []),
        ("say('a', 'wrong'); 1 / 0", 600, 1, ["a"]),
        ("time.sleep(600)", 0.1, 3, []),
    ],
)
def test_a_check_is_green_only_if_it_tried_everything(tmp_path, script, seconds, code, differences):
    (tmp_path / "run_lowered.py").write_text(f"import json, time\nsay = lambda *row: print(json.dumps(row))\n{script}")
    check = run.Check("", 0, lambda limit: probes.lowered(tmp_path, "cpu", limit), {"b": "raises"})
    result = run.carry_out(check, seconds)
    assert (result["exit"], [each["what"] for each in result["differences"]]) == (code, differences)
