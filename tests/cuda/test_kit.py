"""The parts of the GPU kit that need no GPU: lowering for CUDA, TVM's runtime alone, and the accounting of checks."""

import json
import os
import shutil
import subprocess
import sys
import threading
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


# The kit's own command is the installed package. This stands where that would.
LAUNCHER = f"import os, sys\nos.execv({str(ROOT / 'src/cli/exportfuzz')!r}, ['exportfuzz', *sys.argv[1:]])"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    shutil.copytree(CARRIED, folder, dirs_exist_ok=True)
    (folder / "runtime").symlink_to(Path(torch.__file__).parents[1] / "tvm/lib")
    (folder / "exportfuzz.py").write_text(LAUNCHER)
    (folder / "exportfuzz/bin/exportfuzz.runfiles").mkdir(parents=True)
    (folder / "exportfuzz/bin/exportfuzz.runfiles/exportfuzz").symlink_to(ROOT)
    return folder


@pytest.fixture(scope="module")
def lowered(kit):
    environment = {**os.environ, "CXX": f"{sys.prefix}/bin/clang++"}
    lower = [sys.executable, ROOT / "tools/kit/lower.py", ARCH, kit / "lowered", *CASES]
    subprocess.run(lower, env=environment, check=True)
    return kit / "lowered"


def carry_out(folder, probe, *args, expected=None, seconds=600):
    check = run.Check("", 0, lambda runner: probe(runner, *args), expected or {})
    return run.carry_out(check, probes.Runner(folder, folder / "log", seconds))


def find_nvcc():
    homes = filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"])
    return shutil.which("nvcc") or shutil.which("nvcc", path=os.pathsep.join(f"{home}/bin" for home in homes))


@pytest.mark.slow
def test_every_module_that_tvm_imports_is_lowered(kit, lowered):
    left_out = json.loads((kit / "lowered/left_out.json").read_text())
    lowered = {file.stem for file in lowered.glob("*.py")}
    assert all(reason.startswith(("folded", "skipped", "tvm-import")) for reason in left_out.values()), left_out
    assert {*lowered, *left_out} == {case.stem for case in CASES}
    assert len(left_out) < len(lowered)
    assert {"__global__" in source.read_text() for source in kit.glob("lowered/*.cu")} == {True}


@pytest.mark.slow
def test_nvcc_compiles_them(kit, lowered):
    if not (nvcc := find_nvcc()):
        pytest.skip("nvcc is not on PATH, in CUDA_HOME or in /usr/local/cuda: the source was not compiled")
    sources = sorted(kit.glob("lowered/*.cu"))
    subprocess.run([nvcc, "--cubin", f"-arch={ARCH}", *sources], cwd=kit / "lowered", check=True)
    assert {source.with_suffix(".cubin").read_bytes()[:4] for source in sources} == {b"\x7fELF"}


@pytest.mark.slow
def test_the_runtime_alone_runs_them_and_a_wrong_result_shows(kit, lowered):
    (kit / "pair").mkdir()
    for name in ("right", "wrong"):
        shutil.copy(lowered / "write_through_slice.cpu.so", kit / f"pair/{name}.cpu.so")
        shutil.copy(lowered / "write_through_slice.py", kit / f"pair/{name}.py")
    with (kit / "pair/wrong.py").open("a") as file:
        file.write("forward = M.forward\nM.forward = lambda *args: forward(*args) + 1\n")
    result = carry_out(kit, probes.check, "pair", "cpu", "precompiled.py", "--calls", "2")
    assert result["outcomes"]["pair/right.py"] == "pass"
    assert (result["outcome"], result["outcomes"]["pair/wrong.py on precompiled"]) == ("fail", "differs value")


@pytest.mark.slow
def test_mixing_devices_is_recorded_and_a_missing_device_is_no_result(kit, monkeypatch):
    outcomes = carry_out(kit, probes.mixing, "sim")["outcomes"]
    assert outcomes["add(device[2], host[])"] == "device"
    assert outcomes["add(device[2], host[2])"] == "raises"
    assert outcomes["copy_(host[2], device[2])"] == "host"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert carry_out(kit, probes.mixing, "cuda", expected=outcomes)["outcome"] == "inconclusive"


@pytest.mark.slow
def test_an_index_out_of_range_is_reported_once(kit, tmp_path):
    assert carry_out(kit, probes.recovery, "cpu", tmp_path / "out")["outcomes"] == {
        "it is reported once": "ok",
        "the campaign goes on": "ok",
    }


@pytest.mark.slow
def test_the_large_programs_are_valid_for_cuda_and_a_refusal_compares_nothing(kit):
    command = [ROOT / "src/cli/exportfuzz", "print", "--device", "cuda", *kit.glob("large/*.xf")]
    assert subprocess.check_output(command, text=True).count("class M") == 3
    (kit / "refusing.py").write_text("def build(program):\n    raise NotImplementedError")
    result = carry_out(kit, probes.check, "large", "cpu", "refusing.py")
    assert (result["outcome"], set(result["outcomes"].values())) == ("inconclusive", {"unsupported", "inconclusive"})


def test_a_campaign_without_its_device_is_inconclusive(kit, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = carry_out(kit, probes.campaign, "cuda", tmp_path / "out", 5, "--pipelines", "export")
    assert (result["outcome"], result["exit"]) == ("inconclusive", 2)


SOUND = {
    "outcome": "pass",
    "reasons": [],
    "invalid": 0,
    "ended": True,
    "broken": None,
    "record": {"pipelines": {"export": {"agreed": 5, "differs": 0}}},
}


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({}, "pass"),
        ({"record": {"pipelines": {"export": {"agreed": 0, "differs": 0}}}}, "inconclusive"),
        ({"outcome": "inconclusive", "reasons": ["Nothing was compared."]}, "inconclusive"),
        ({"ended": False}, "inconclusive"),
        ({"broken": "the worker did not start"}, "inconclusive"),
        ({"invalid": 3}, "fail"),
        ({"outcome": "fail", "reasons": ["There is 1 new fault."]}, "fail"),
    ],
)
def test_a_campaign_passes_only_by_its_record(tmp_path, change, outcome):
    (tmp_path / "exportfuzz.py").touch()
    (tmp_path / "summary.json").write_text(json.dumps(SOUND | change))
    assert carry_out(tmp_path, probes.campaign, "cpu", tmp_path, 1)["outcome"] == outcome


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("say('a', 'ok', 'pass'); say('b', 'ok', 'pass')", "pass"),
        ("say('a', 'ok', 'pass'); say('b', 'skipped', 'inconclusive'); sys.exit(3)", "inconclusive"),
        ("say('a', 'ok', 'pass'); sys.exit(3)", "inconclusive"),
        ("sys.exit(0)", "inconclusive"),
        ("sys.exit(2)", "inconclusive"),
        ("say('a', 'ok', 'pass'); sys.exit(2)", "fail"),
        ("say('a', 'differs', 'fail'); 1 / 0", "fail"),
    ],
)
def test_a_check_is_green_only_if_it_compared_every_file(tmp_path, script, outcome):
    write_check(tmp_path, script)
    assert carry_out(tmp_path, probes.check, "cases", "cpu", "export")["outcome"] == outcome


def write_check(folder, script):
    (folder / "cases").mkdir()
    for name in ("a.py", "b.py"):
        (folder / "cases" / name).touch()
    (folder / "exportfuzz.py").write_text(f"""
import json, sys, time

def say(name, verdict, outcome):
    results = [{{"pipeline": "export", "verdict": verdict, "kind": ""}}]
    print(json.dumps({{"file": f"cases/{{name}}.py", "results": results, "outcome": outcome}}))

{script}
""")


def test_a_kit_that_is_stopped_keeps_what_it_has_seen(tmp_path, monkeypatch):
    write_check(tmp_path, "say('a', 'ok', 'pass'); open('begun', 'w'); time.sleep(600)")
    monkeypatch.setattr(run, "KIT", tmp_path)
    stopped = threading.Event()

    def stop():
        while not (tmp_path / "begun").exists():
            stopped.wait(0.05)
        stopped.set()

    threading.Thread(target=stop).start()
    check = run.Check("cases", 60, lambda runner: probes.check(runner, "cases", "cpu", "export"))
    assert run.run([check, check], "cpu", tmp_path, stopped) == 3
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["outcome"], results["complete"]) == ("inconclusive", False)
    (first,) = results["checks"]
    assert (first["outcomes"]["cases/a.py"], first["problem"]) == ("pass", "it was stopped")
    assert "cases/a.py" in (tmp_path / first["log"]).read_text()
