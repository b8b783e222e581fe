"""Notes each line of the targets' Python code the first time that it runs.

An event is switched off once it has fired, so old code costs next to nothing. Needs Python 3.12.
"""

import os
import sys
import types
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch._dynamo.eval_frame import skip_code

from ..check import places
from ..pipelines.common.pipeline import Pipeline

# These folders and files of PyTorch trace and lower programs.
_WATCHED = (
    "_decomp _dynamo _export _functorch _higher_order_ops _inductor _meta_registrations "
    "_prims _refs _subclasses export fx onnx"
)

_reached: list[int] = []


def prefixes(pipelines: Iterable[Pipeline]) -> dict[str, int]:
    """Each with the length of the part that depends on where the package is installed."""
    (home,) = places.of_package("torch")
    found = {home + part: len(os.path.dirname(home.rstrip(os.sep))) for part in _WATCHED.split()}
    for pipeline in pipelines:
        for name in pipeline.sources:
            found |= {path: len(str(Path(path).parents[name.count(".")])) for path in places.of_package(name)}
        if pipeline.file:
            found[pipeline.file] = len(os.path.dirname(pipeline.file))
    return found


def start(pipelines: Iterable[Pipeline] = ()) -> None:
    monitoring: Any = getattr(sys, "monitoring", None)
    # A coverage tool of the user's may have the slot.
    if monitoring is None or monitoring.get_tool(monitoring.COVERAGE_ID) is not None:
        return
    tool, watched = monitoring.COVERAGE_ID, prefixes(pipelines)
    file_hashes: dict[str, int | None] = {}

    def on_start(code: types.CodeType, offset: int) -> Any:
        file = code.co_filename
        if file not in file_hashes:
            file_hashes[file] = None
            for prefix, root in watched.items():
                if file.startswith(prefix):
                    file_hashes[file] = zlib.crc32(os.fsencode(file[root:]))
        # A module's own lines run when it is imported, whatever the program.
        if file_hashes[file] is not None and code.co_name != "<module>":
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: types.CodeType, line: int) -> Any:
        _reached.append(zlib.crc32(line.to_bytes(4, "little"), file_hashes[code.co_filename] or 0))
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "exportfuzz")
    for event, callback in ((monitoring.events.PY_START, on_start), (monitoring.events.LINE, on_line)):
        # They also fire while dynamo is intercepting frames.
        skip_code(callback.__code__)
        monitoring.register_callback(tool, event, callback)
    monitoring.set_events(tool, monitoring.events.PY_START)


def take() -> list[int]:
    """The lines that have run since the last call and never before, as hashes."""
    lines = _reached[:]
    _reached.clear()
    return lines
