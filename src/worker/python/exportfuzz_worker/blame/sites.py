"""Names places in the code of the targets."""

import functools
import inspect
import linecache
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import NamedTuple

from ..check import places
from ..runtime.channel import Json

# Every pass builds and edits graphs through these files, so they are never the step itself.
_FX_CORE = tuple(f"torch/fx/{name}.py" for name in ("graph", "node", "graph_module", "proxy", "_lazy_graph_module"))


class Site(NamedTuple):
    code: CodeType
    line: int

    @property
    def function(self) -> str:
        return places.function_of(self.code)

    def describe(self) -> Json:
        file = self.code.co_filename
        return {
            "function": self.function,
            "file": places.short_path(file),
            "line": self.line,
            "code": linecache.getline(file, self.line).strip(),
        }


def start_of(code: CodeType) -> Site:
    """The line of `def`, which comes after any decorators."""
    line = code.co_firstlineno
    lines = linecache.getlines(code.co_filename)[line - 1 :]
    if lines and lines[0].lstrip().startswith("@"):
        line += next((i for i, text in enumerate(lines) if text.lstrip().startswith("def ")), 0)
    return Site(code, line)


@functools.cache
def is_step_code(file: str) -> bool:
    return places.is_target(file) and places.short_path(file) not in _FX_CORE


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def site_of(frame: FrameType) -> Site | None:
    """None outside the targets. A wrapper that has been patched in stands for the function that it wraps."""
    file = frame.f_code.co_filename
    if is_step_code(file):
        return Site(frame.f_code, frame.f_lineno)
    if places.is_model_code(file):
        for value in list(frame.f_locals.values()):
            code = getattr(inspect.unwrap(value), "__code__", None) if type(value) is FunctionType else None
            if code is not None and is_step_code(code.co_filename):
                return start_of(code)
    return None


def stack_from(frame: FrameType | None) -> list[Site]:
    """The innermost site comes first."""
    sites: list[Site] = []
    for site in filter(None, map(site_of, outward(frame))):
        if not sites or sites[-1].code is not site.code:
            sites.append(site)
    return sites
