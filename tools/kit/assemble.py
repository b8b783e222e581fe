"""assemble.py KIT ARCH: fills the folder KIT, which holds the package, with all else that a kit carries.

Run it in an interpreter with the Python and the PyTorch that the kit is for, and with TVM.
"""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(_HERE / "carried"))

import probes  # noqa: E402

_LOWERED_PROGRAMS = 40
_BUNDLED_PROGRAMS = 8
_CASES = _HERE.parents[1] / "corpus/cases"


def _say(text: str) -> None:
    print(f"exportfuzz: {text}", file=sys.stderr, flush=True)


def _exportfuzz(kit: Path, *args: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "exportfuzz", *map(str, args)], cwd=kit, text=True)


def _bundle(kit: Path, out: Path, programs: int, pipelines: str) -> None:
    _exportfuzz(kit, "print", "--device", "cuda", "--out", out, "--programs", programs, "--pipelines", pipelines)


def _installed(distribution: str, path: str) -> Path:
    return Path(str(importlib.metadata.distribution(distribution).locate_file(path)))


def _copy_runtime(out: Path) -> None:
    shutil.copytree(_installed("apache-tvm-ffi", "tvm_ffi"), out / "tvm_ffi")
    for name in ("lib/libtvm_runtime.so", "lib/libtvm_runtime_cuda.so", "LICENSE", "NOTICE"):
        shutil.copy(_installed("apache-tvm", f"tvm/{name}"), out)
    # tvm_ffi finds its library by its own record.
    for record in _installed("apache-tvm-ffi", "").glob("apache_tvm_ffi-*.dist-info"):
        shutil.copytree(record, out / record.name)


def _compile_kernels(folder: Path, arch: str) -> None:
    """This is the call that TVM's runtime would make as it loads each library."""
    headers = _installed("nvidia-cuda-cccl", "nvidia/cu13")
    os.environ.update(CUDA_PATH=str(headers), TVM_CUDA_NVRTC_EXTRA_OPTS=f"-I'{headers}/include/cccl'")
    import tvm

    with tvm.target.Target({"kind": "cuda", "arch": arch}):
        for source in folder.glob("*.cu"):
            compiled = tvm.get_global_func("tvm_callback_cuda_compile")(source.read_text())
            source.with_suffix(".cubin").write_bytes(compiled)


def _print_for_cpu(kit: Path, program: Path) -> None:
    """It is exported on the CPU, where a transfer makes no copy. So a program for CUDA may be invalid there."""
    try:
        program.with_suffix(".py").write_text(_exportfuzz(kit, "print", program))
    except subprocess.CalledProcessError as error:
        if error.returncode != 2:
            raise
        _say(f"leaving out {program.stem}, which is not valid on the CPU")
        program.with_suffix(".py").unlink()


def _lower(kit: Path, arch: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _bundle(kit, Path(scratch), _LOWERED_PROGRAMS, "relax")
        for program in Path(scratch).glob("programs/*.xf"):
            _print_for_cpu(kit, program)
        modules = [*sorted(_CASES.glob("*.py")), *sorted(Path(scratch).glob("programs/*.py"))]
        subprocess.run([sys.executable, "-B", _HERE / "lower.py", arch, kit / "lowered", *modules], check=True)
    _compile_kernels(kit / "lowered", arch)
    # What is wrong on the CPU already would say nothing of the GPU.
    outcomes = dict(probes.lowered(kit, "cpu", 1800))
    for name, outcome in outcomes.items():
        if outcome != "ok":
            _say(f"leaving out {name}: {outcome}")
            for file in kit.glob(f"lowered/{name}.*"):
                file.unlink()


def assemble(kit: Path, arch: str) -> None:
    shutil.copytree(_HERE / "carried", kit, dirs_exist_ok=True)
    shutil.copytree(_CASES, kit / "cases")
    _copy_runtime(kit / "runtime")
    _say("choosing programs, and compiling them for " + arch)
    _bundle(kit, kit / "bundle", _BUNDLED_PROGRAMS, "export,decomposed,moved")
    _lower(kit, arch)
    _say("recording what the CPU and the simulated device give")
    expected = {
        "founding cpu": dict(probes.founding(kit, "cpu", 1800)),
        "founding sim": dict(probes.founding(kit, "sim", 1800)),
        "mixing": dict(probes.mixing(kit, "sim", 1800)),
        "lowered": {file.stem: "ok" for file in sorted(kit.glob("lowered/*.pt"))},
    }
    (kit / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    assemble(Path(sys.argv[1]).absolute(), sys.argv[2])
