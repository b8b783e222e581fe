"""assemble.py KIT ARCH: fills the folder KIT, which holds the package, with all else that a kit carries.

Run it in an interpreter with the Python and the PyTorch that the kit is for, and with TVM.
"""

import contextlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

_HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(_HERE / "carried"))

import probes  # noqa: E402

_LOWERED_PROGRAMS = 16
_CASES = _HERE.parents[1] / "corpus/cases"


def _say(text: str) -> None:
    print(f"exportfuzz: {text}", file=sys.stderr, flush=True)


def _exportfuzz(kit: Path, *args: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "exportfuzz", *map(str, args)], cwd=kit, text=True)


def _outcomes(kit: Path, probe: Callable[..., probes.Outcomes], *args: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        return dict(probe(probes.Runner(kit, Path(scratch, "log"), 1800), *args))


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


def _generate(kit: Path, folder: Path) -> list[Path]:
    """Returns modules that TVM gets right on the CPU, and whose arithmetic is exact on CUDA too."""
    _exportfuzz(kit, "run", "--pipelines", "relax", "--programs", 100, "--seed", 1, "--jobs", 1, "--out", folder)
    modules = []
    for program in sorted(folder.glob("corpus/*.xf"), key=lambda file: -file.stat().st_size):
        # A program that is not valid on a device cannot be printed for it.
        with contextlib.suppress(subprocess.CalledProcessError):
            _exportfuzz(kit, "print", "--device", "cuda", program)
            if "DRAWS" not in (source := _exportfuzz(kit, "print", program)):
                modules.append(folder / f"{program.stem}.py")
                modules[-1].write_text(source)
        if len(modules) == _LOWERED_PROGRAMS:
            break
    return modules


def _lower(kit: Path, arch: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        modules = [*sorted(_CASES.glob("*.py")), *_generate(kit, Path(scratch))]
        subprocess.run([sys.executable, "-B", _HERE / "lower.py", arch, kit / "lowered", *modules], check=True)
    _compile_kernels(kit / "lowered", arch)
    # What is wrong on the CPU already would say nothing of the GPU.
    outcomes = _outcomes(kit, probes.check, "lowered", "cpu", "precompiled.py", "--calls", "2")
    for module in sorted(kit.glob("lowered/*.py")):
        if (outcome := outcomes[f"lowered/{module.name}"]) != "pass":
            _say(f"leaving out {module.stem}: {outcome}")
            for file in kit.glob(f"lowered/{module.stem}.*"):
                file.unlink()
    if not any(kit.glob("lowered/*.py")):
        raise SystemExit("exportfuzz: no module runs on TVM's runtime alone, so the kit could not check TVM")


def assemble(kit: Path, arch: str) -> None:
    shutil.copytree(_HERE / "carried", kit, dirs_exist_ok=True)
    shutil.copytree(_CASES, kit / "cases")
    _copy_runtime(kit / "runtime")
    _say("choosing programs, and compiling them for " + arch)
    _lower(kit, arch)
    _say("recording what the CPU and the simulated device give")
    expected = {
        "founding cpu": _outcomes(kit, probes.check, "cases", "cpu", probes.FOUNDING),
        "founding sim": _outcomes(kit, probes.check, "cases", "sim", probes.FOUNDING),
        "mixing": _outcomes(kit, probes.mixing, "sim"),
    }
    (kit / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    assemble(Path(sys.argv[1]).absolute(), sys.argv[2])
