"""Finds the interpreter that a wheel is being built for, and names the wheel's version after its PyTorch."""

import argparse
import functools
import os
import re
import subprocess
import sys
from pathlib import Path

_RELEASE = "0.1.0"
_HERE = Path(__file__).absolute().parent
_PRINT_RELEASE = "import runpy, sys; print(runpy.run_path(sys.argv[1])['find']().release)"


def _is_pips_build() -> bool:
    return "pip-build-env-" in os.environ.get("PYTHONPATH", "")


def outside_isolation() -> dict[str, str]:
    """pip builds in the installing interpreter, but hides that one's packages by these variables."""
    hiding = ("PYTHONPATH", "PYTHONNOUSERSITE") if _is_pips_build() else ()
    return {name: value for name, value in os.environ.items() if name not in hiding}


def _uvs_choice() -> str:
    """uv builds in an interpreter of its own, and names no other. So it is asked as the user asked it."""
    caller = Path("/proc", str(os.getppid()))
    if (program := (caller / "exe").resolve()).name != "uv":
        return ""
    words, settings = (os.fsdecode((caller / name).read_bytes()).split("\0") for name in ("cmdline", "environ"))
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--python", "-p")
    parser.add_argument("--system", action="store_true")
    given, _ = parser.parse_known_args(words[1:])
    command = [str(program), "python", "find", *filter(None, [given.python, given.system and "--system"])]
    environment = {name: value for name, _, value in (each.partition("=") for each in settings) if name}
    return subprocess.run(command, cwd=caller / "cwd", env=environment, capture_output=True, text=True).stdout.strip()


def _release_in(python: str) -> str:
    """It is empty if that interpreter has no PyTorch."""
    command = [python, "-c", _PRINT_RELEASE, str(_HERE / "exportfuzz/libtorch.py")]
    return subprocess.run(command, env=outside_isolation(), cwd="/", capture_output=True, text=True).stdout.strip()


@functools.cache
def python() -> str:
    """It is empty for the pinned toolchain's."""
    if (named := os.environ.get("EXPORTFUZZ_PYTHON")) is not None:
        return os.path.abspath(named) if "/" in named else named
    # Other front ends build in an interpreter of their own too, and then the active environment is the best guess.
    active = [f"{os.environ[name]}/bin/python" for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in os.environ]
    installing = sys.executable if _is_pips_build() else _uvs_choice()
    candidates = [installing] if installing else [sys.executable, *active]
    return next((each for each in candidates if os.path.isfile(each) and _release_in(each)), "")


def version() -> str:
    if python():
        release = _release_in(python()) or sys.exit(f"EXPORTFUZZ_PYTHON: {python()} has no PyTorch")
    else:
        (release,) = re.findall(r"^pytorch-cpu=(.*)", (_HERE.parent / "setup/toolchain.txt").read_text(), re.M)
    return f"{_RELEASE}+torch{re.sub('[^0-9a-z]+', '.', release.lower())}"
