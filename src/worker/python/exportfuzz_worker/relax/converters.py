"""Watches an import, to learn which converter takes each node, which of its statements run, and what it emits."""

import contextlib
import linecache
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from ..blame import sites
from ..check import errors, places


@dataclass
class Conversion:
    site: sites.Site
    statements: set[str] = field(default_factory=set)
    emitted: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        """Two mistakes in one converter mostly lie on different paths through it."""
        return f"{zlib.crc32(repr(sorted(self.statements)).encode()):08x}"


def _was_given(frame: FrameType, node: object) -> bool:
    """A converter that has been wrapped gets the node among `*args`."""
    packs = (value if type(value) is tuple else (value,) for value in frame.f_locals.values())
    return any(each is node for pack in packs for each in pack)


class Conversions:
    def __init__(self) -> None:
        self.by_node: dict[str, Conversion] = {}
        self._open: tuple[FrameType, Conversion] | None = None

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        if self._open is None:
            node = errors.node_in_importer(frame.f_back) if frame.f_back else None
            if node is None or not _was_given(frame, node):
                return None
            if site := sites.site_of(frame):
                self._open = frame, Conversion(sites.start_of(site.code))
                self.by_node[node.name] = self._open[1]
        if self._open is None:
            return None
        conversion, file = self._open[1], frame.f_code.co_filename
        if frame.f_code.co_name == "emit" and places.is_target(file):
            conversion.emitted.append(" ".join(str(frame.f_locals.get("expr")).split())[:200])
        is_own = places.function_of(frame.f_code) == conversion.site.function
        is_patch = places.is_model_code(file) and not places.is_target(file)
        return self._on_line if is_own or is_patch else None

    def _on_line(self, frame: FrameType, event: str, _: object) -> Any:
        if self._open and event == "line":
            # The statement around a lambda is the whole table of converters.
            is_lambda = frame.f_code.co_name == "<lambda>"
            line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
            self._open[1].statements.add(line if is_lambda else errors.statement(frame, frame.f_lineno))
        elif self._open and event == "return" and frame is self._open[0]:
            self._open = None
        return self._on_line

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)
