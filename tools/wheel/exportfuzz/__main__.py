"""Starts the binary on this environment's LibTorch, once it is sure that the two fit."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from . import libtorch

_HOME = Path(__file__).absolute().parent
_BINARY = str(_HOME / "bin" / "exportfuzz")


def _refuse(problem: str, built: libtorch.LibTorch) -> NoReturn:
    print(
        f"exportfuzz: this wheel was built for PyTorch {built.release}, but {problem}. Either\n"
        "  - build it for the PyTorch that you have: pip install --force-reinstall --no-cache-dir SOURCE,\n"
        "    where SOURCE is exportfuzz's git URL or a checkout of it (uv has --reinstall --no-cache); or\n"
        f"  - install it beside torch=={built.release}, and test any other PyTorch from there with --python.",
        file=sys.stderr,
    )
    sys.exit(3)


def _environment(found: libtorch.LibTorch) -> dict[str, str]:
    """The binary reads these, and puts the user's own values back."""
    environment = {**os.environ, "XF_LAUNCHER_PYTHON": sys.executable, "LD_LIBRARY_PATH": found.folder}
    if users := os.environ.get("LD_LIBRARY_PATH"):
        environment.update(XF_USERS_LIBRARY_PATH=users, LD_LIBRARY_PATH=f"{found.folder}:{users}")
    return environment


def _trouble(environment: dict[str, str]) -> str | None:
    """Has a child bind every symbol and walk the dispatcher, so that what would crash does so there."""
    try:
        tried = subprocess.run([_BINARY, "ops"], env={**environment, "LD_BIND_NOW": "1"}, capture_output=True)
    except OSError as error:
        return str(error)
    if tried.returncode == 0:
        return None
    said = tried.stderr.decode(errors="replace").strip().replace(f"{_BINARY}: ", "")
    return said.partition("\n")[0][:300] or f"it ends with status {tried.returncode}"


def main() -> NoReturn:
    built = libtorch.LibTorch(**json.loads((_HOME / "built_for.json").read_text())["libtorch"])
    found = libtorch.find()
    if found is None:
        _refuse(f"{sys.executable} has no PyTorch", built)
    if found.release != built.release:
        _refuse(f"{sys.executable} has PyTorch {found.version}, whose LibTorch differs", built)
    environment = _environment(found)
    if found.size != built.size and (trouble := _trouble(environment)):
        _refuse(f"it cannot run on the LibTorch in {found.folder} ({trouble})", built)
    # Python ignores these, and the binary would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(_BINARY, ["exportfuzz", *sys.argv[1:]], environment)


if __name__ == "__main__":
    # Under -m, a PyTorch source tree in the working folder would pass for the installed one.
    sys.path[:] = [entry for entry in sys.path if entry != os.getcwd() or _HOME.parent == Path(entry)]
    main()
