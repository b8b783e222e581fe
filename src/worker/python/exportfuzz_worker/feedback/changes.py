"""Lists the functions of the targets' Python source that differ from another build's, or that a user names."""

import ast
import collections
import difflib
import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..check.errors import Mistake
from ..pipelines.common.pipeline import Pipeline
from ..runtime.channel import Json
from . import coverage

_WORD = re.compile(r"[A-Za-z_]\w*")
# A name that stands on more lines than this says nothing of the ops that reach its function.
_MOST_MENTIONS = 80
# Where more files differ, as between two releases, nearly every program reaches a change, so none is aimed.
_MOST_FILES = 150
# Among more changes than this, reading each one's callers would take too long.
_FEW_CHANGES = 200


@dataclass(frozen=True)
class _Function:
    name: str
    line: int  # Its code object begins here. The statements outside all functions have 0.
    lines: tuple[str, ...]  # These are without comment lines, and without the functions inside it.
    numbers: tuple[int, ...]  # Each of `lines` has one.
    body: int  # Its first statement is on this line.


def _read(path: str) -> str:
    return importlib.util.decode_source(Path(path).read_bytes())


def _functions(path: str) -> list[_Function]:
    text = _read(path)
    lines = [line.rstrip() for line in text.split("\n")]
    found = []

    def note(name: str, line: int, numbers: Iterable[int], body: int) -> None:
        own = tuple(number for number in sorted(numbers) if lines[number - 1].lstrip()[:1] not in ("", "#"))
        found.append(_Function(name, line, tuple(lines[number - 1] for number in own), own, body))

    def visit(parent: ast.AST, scope: tuple[str, ...], left: set[int]) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
                span = set(range(first, (node.end_lineno or first) + 1))
                inner = (*scope, getattr(node, "name", "<lambda>"))
                if not isinstance(node, ast.Lambda):
                    left -= span
                visit(node, inner, span)
                note(".".join(inner), first, span, first if isinstance(node, ast.Lambda) else node.body[0].lineno)
            else:
                visit(node, (*scope, node.name) if isinstance(node, ast.ClassDef) else scope, left)

    outside = set(range(1, len(lines) + 1))
    visit(ast.parse(text, path), (), outside)
    note("<module>", 0, outside, len(lines) + 1)
    return sorted(found, key=lambda function: function.line)


def sources(pipelines: Iterable[Pipeline]) -> dict[str, str]:
    """Maps the path of each file within its installation to where it is: those that trace, lower, or are loaded."""
    pipelines = list(pipelines)
    packages = {"torch", *(source.partition(".")[0] for pipeline in pipelines for source in pipeline.sources)}
    files = {}
    for prefix, root in coverage.prefixes(pipelines).items():
        for path in [*Path(prefix).rglob("*.py"), Path(prefix), Path(prefix + ".py")]:
            if path.is_file():
                files[str(path)[root:].lstrip(os.sep)] = str(path)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if name.partition(".")[0] in packages and isinstance(file, str) and file.endswith(".py"):
            relative = name.replace(".", os.sep) + ("/__init__.py" if file.endswith("__init__.py") else ".py")
            # A module may be listed under a second name.
            if os.path.basename(relative) == os.path.basename(file) and os.path.isfile(file):
                files[relative] = file
    return files


@functools.cache
def _neighbours(folder: Path) -> list[str]:
    return [line for file in sorted(folder.glob("*.py")) for line in _read(str(file)).split("\n")]


def _mentions(path: str, function: _Function) -> list[str]:
    """An importer's table names an op and its converter on one line."""
    names = [name for name in function.name.split(".") if not name.startswith("<") and not name[0].isupper()]
    if not names or function.name.endswith(">"):
        return []
    pattern = re.compile(rf"\b{re.escape(names[0])}\b")
    lines = [line for line in _neighbours(Path(path).parent) if names[0] in line and pattern.search(line)]
    return lines if len(lines) <= _MOST_MENTIONS else []


def _changed_lines(function: _Function, older: tuple[str, ...]) -> dict[int, str]:
    """The line that follows a deletion stands for it."""
    edits = difflib.SequenceMatcher(None, older, function.lines, autojunk=False).get_opcodes()
    rows = list(zip(function.numbers, function.lines, strict=True))
    return dict(row for kind, _, _, start, end in edits if kind != "equal" for row in rows[start : max(end, start + 1)])


def _described(found: list[tuple[str, str, _Function, dict[int, str]]]) -> Iterator[Json]:
    """The words may name ops that reach the function. The names are likelier to."""
    for relative, path, function, changed in found:
        heading = [function.name, *(line for line in function.lines if line.lstrip().startswith("@"))]
        around = [*changed.values(), *(_mentions(path, function) if len(found) <= _FEW_CHANGES else ())]
        yield {
            "name": f"{relative}:{function.name}",
            "file": path,
            "line": function.line,
            # A change of the heading bears on every line.
            "changed_lines": sorted(changed) if min(changed, default=0) >= function.body else [],
            "names": sorted({*_WORD.findall(" ".join(heading))}),
            "words": sorted({*_WORD.findall(" ".join(around))}),
        }


def since(older: dict[str, str], ours: dict[str, str]) -> list[Json]:
    """Both are results of `sources`."""
    differing = []
    for relative, path in sorted(ours.items()):
        # The other build may have the file, and not have loaded it.
        package, _, inside = relative.partition(os.sep)
        beside = Path(older.get(f"{package}/__init__.py", os.devnull)).parent / inside
        old_path = older.get(relative, str(beside) if beside.is_file() else None)
        if not old_path or (old_path != path and Path(old_path).read_bytes() != Path(path).read_bytes()):
            differing.append((relative, path, old_path))
    found = []
    for relative, path, old_path in differing if len(differing) <= _MOST_FILES else ():
        before = collections.defaultdict(list)
        for function in _functions(old_path) if old_path else ():
            before[function.name].append(function.lines)
        for function in _functions(path):
            if function.lines not in before[function.name]:
                older_lines = tuple(line for lines in before[function.name] for line in lines)
                found.append((relative, path, function, _changed_lines(function, older_lines)))
    return list(_described(found))


def named(focus: str, ours: dict[str, str]) -> list[Json]:
    """`focus` is PATH or PATH:FUNCTION. The path is that of a file or a folder, or the end of one."""
    path, _, name = focus.partition(":")
    part, real = f"/{os.path.normpath(path)}/", os.path.realpath(path) + "/"
    files = {
        relative: file
        for relative, file in ours.items()
        if part in f"/{relative}/" or f"{os.path.realpath(file)}/".startswith(real)
    }
    if not files:
        raise Mistake(f"--focus {focus}: the selected pipelines run no Python source at {path}")
    found = [
        (relative, file, function, dict[int, str]())
        for relative, file in sorted(files.items())
        for function in _functions(file)
        if function.line and (not name or f".{name}." in f".{function.name}.")
    ]
    if not found:
        raise Mistake(f"--focus {focus}: {path} has no function {name}".rstrip())
    return list(_described(found))
