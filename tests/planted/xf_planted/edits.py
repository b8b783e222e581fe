"""One-line faults, edited into a copy of the targets' source files, where a comparison of two builds can see them."""

import csv
import os
import sys
import tempfile
import zlib
from importlib.machinery import PathFinder
from pathlib import Path


def _read(name: str) -> dict[str, dict[str, str]]:
    with (Path(__file__).parents[1] / name).open() as table:
        return {row["name"]: row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)}


SETS = {word: _read(f"{word}.tsv") for word in ("edits", "held_out_edits")}
# The search was tuned with the others in view, so they serve only tests.
EDITS = SETS["edits"] | SETS["held_out_edits"] | _read("tuned_edits.tsv")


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
    for edit in edits:
        package = edit["file"].partition("/")[0]
        if not (root / package).exists():
            spec = PathFinder.find_spec(package)
            assert spec and spec.origin, f"{package} is not installed"
            (root / package).symlink_to(Path(spec.origin).parent)
        _own_copy(file := root / edit["file"], root)
        if (source := file.read_text()).count(edit["old"]) != 1:
            raise ValueError(f"{edit['file']} does not have `{edit['old']}` once")
        file.write_text(source.replace(edit["old"], edit["new"]))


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
    sys.path.insert(0, str(root))
