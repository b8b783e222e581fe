"""Faults that are edited into a copy of the targets' source files, where a comparison of two builds can see them.

Each file of ../edits is a set, and each of its tables a fault: in `file`, the text `new` takes the place of `old`.
Where `new` has the statement `_canary()`, the fault counts as reached, and as triggered if the expression `harm` is
true there. A `witness` is a program that shows the fault on its `pipeline`.
"""

import builtins
import os
import sys
import tempfile
import zlib
from importlib.machinery import PathFinder
from pathlib import Path

import tomllib

from . import canaries

SETS = {file.stem: tomllib.loads(file.read_text()) for file in (Path(__file__).parents[1] / "edits").glob("*.toml")}
EDITS = {name: edit | {"name": name} for edits in SETS.values() for name, edit in edits.items()}
assert len(EDITS) == sum(map(len, SETS.values())), "Two sets have a fault of one name."


def _own_copy(path: Path, root: Path) -> None:
    """Replaces each link on the way to the file: a folder's by links to its entries, and the file's by its text."""
    for part in [*reversed(path.relative_to(root).parents[:-1]), path.relative_to(root)]:
        if not (link := root / part).is_symlink():
            continue
        original = link.readlink()
        link.unlink()
        if original.is_file():
            link.write_bytes(original.read_bytes())
            continue
        link.mkdir()
        for entry in original.iterdir():
            if entry.name != "__pycache__":
                (link / entry.name).symlink_to(entry)


def _build(root: Path, edits: list[dict[str, str]]) -> None:
    for number, edit in enumerate(edits):
        package = edit["file"].partition("/")[0]
        if not (root / package).exists():
            spec = PathFinder.find_spec(package)
            assert spec and spec.origin, f"{package} is not installed"
            (root / package).symlink_to(Path(spec.origin).parent)
        _own_copy(file := root / edit["file"], root)
        if (source := file.read_text()).count(edit["old"]) != 1:
            raise ValueError(f"{edit['file']} does not have `{edit['old']}` once")
        # The aim reads the words of changed lines, so a canary has a number in place of a name.
        file.write_text(source.replace(edit["old"], edit["new"].replace("_canary()", f"_canary({number})")))


def _sing(edit: dict[str, str]) -> None:
    if canaries.FILE:
        frame = sys._getframe(2)
        canaries.canary(edit["name"], eval(edit["harm"], frame.f_globals | dict(frame.f_locals)))


def apply(names: set[str]) -> None:
    """Processes share the copy, so that they can read one another's files."""
    edits = [EDITS[name] for name in sorted(names)]
    if not edits:
        return
    key = zlib.crc32(repr((edits, sys.prefix, os.getuid())).encode())
    root = Path(tempfile.gettempdir(), f"xf-edits-{key:08x}")
    if not root.exists():
        with tempfile.TemporaryDirectory() as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            _build(draft, edits)
            try:
                draft.rename(root)
            except OSError:
                assert root.exists()  # Another process was first.
    vars(builtins)["_canary"] = lambda number: _sing(edits[number])
    sys.path.insert(0, str(root))
