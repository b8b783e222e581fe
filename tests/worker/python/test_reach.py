"""Which lines of a function have changed, and whether a run has reached them."""

import runpy
import sys

import pytest
from client import ROOT

sys.path.insert(0, str(ROOT / "src/worker/python"))

from exportfuzz_worker.feedback import changes, reach

OLDER = """
def convert(value, scale=1):
    if isinstance(value, str):
        value = value.strip()
        return value
    return value * scale
"""


@pytest.mark.parametrize(
    ("old", "new", "lines", "reaching"),
    [
        ("strip", "lower", [4], ["a"]),
        ("        value = value.strip()\n", "", [4], ["a"]),
        ("scale=1", "scale=2", [], [3, "a"]),
    ],
)
def test_only_a_run_of_the_changed_lines_reaches_a_change(tmp_path, old, new, lines, reaching):
    (older := tmp_path / "older.py").write_text(OLDER)
    (ours := tmp_path / "ours.py").write_text(OLDER.replace(old, new))
    (function,) = changes.since({"m.py": str(older)}, {"m.py": str(ours)})
    assert (function["name"], function["changed_lines"]) == ("m.py:convert", lines)
    convert = runpy.run_path(str(ours))["convert"]
    for value in (3, "a", 3, "a"):
        with reach.watching([[function["file"], function["line"], lines]]) as reached:
            convert(value)
        assert reached == ({0} if value in reaching else set())
