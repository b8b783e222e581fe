"""contents.py BINARY RUNFILES TOOLCHAIN OUT: fills the folder OUT with the package that a wheel installs.

That is the launcher, the binary, all that Bazel ships with it, and the shared libraries that it needs, apart from
LibTorch and the C library. Run it in the interpreter whose LibTorch was linked, with the toolchain on the PATH.
"""

import dataclasses
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

_HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(_HERE))

import licences  # noqa: E402
from exportfuzz import libtorch  # noqa: E402

_FORMAT = 1
_FROM_THE_HOST = re.compile(r"ld-linux|lib(torch|c10)|lib(c|m|dl|rt|pthread|util|resolv)\.so")
_NOT_DATA = shutil.ignore_patterns("MANIFEST", "_repo_mapping", "__pycache__")


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def _libraries(binary: Path) -> dict[str, Path]:
    """What it needs other than by way of LibTorch, which brings its own."""
    loaded = {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", _output("ldd", binary))}
    needed: dict[str, Path] = {}
    users = [binary]
    while users:
        for name in _output("patchelf", "--print-needed", users.pop()).split():
            if name not in needed and not _FROM_THE_HOST.match(name):
                needed[name] = loaded[name]
                users.append(loaded[name])
    return needed


def _place(source: Path, destination: Path, search_path: str) -> None:
    """Copies a binary or a library, without the paths of the machine that built it."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    destination.chmod(0o755)
    _output("strip", "--strip-debug", destination)
    _output("patchelf", "--remove-rpath", destination)
    if search_path:
        # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, where an older libstdc++ may lie beside LibTorch.
        _output("patchelf", "--force-rpath", "--set-rpath", search_path, destination)


def assemble(binary: Path, runfiles: Path, toolchain: Path, out: Path) -> None:
    linked = libtorch.find()
    if linked is None:
        sys.exit(f"{sys.executable} has no PyTorch")
    shutil.copytree(_HERE / "exportfuzz", out, ignore=_NOT_DATA, copy_function=shutil.copyfile)
    record = {"format": _FORMAT, "libtorch": dataclasses.asdict(dataclasses.replace(linked, folder=""))}
    (out / "built_for.json").write_text(json.dumps(record, indent=2) + "\n")

    _place(binary, out / "bin/exportfuzz", "$ORIGIN/../lib")
    for name, path in _libraries(binary).items():
        _place(path, out / "lib" / name, "$ORIGIN")
    licences.gather(toolchain, out / "licences")

    data = out / "bin/exportfuzz.runfiles"
    shutil.copytree(runfiles, data, ignore=_NOT_DATA, copy_function=shutil.copyfile)
    # The binary is among its own runfiles.
    (data / "exportfuzz/src/cli/exportfuzz").unlink()
    # These are loaded into a process that has PyTorch, and so all that they need.
    for plugin in list(data.rglob("*.so")):
        _place(runfiles / plugin.relative_to(data), plugin, "")


if __name__ == "__main__":
    assemble(*map(Path, sys.argv[1:]))
