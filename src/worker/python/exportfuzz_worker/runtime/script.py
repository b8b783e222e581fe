"""Runs a file as `python FILE` would, without paying for the imports again. Leaves the process unfit for more."""

import ctypes
import os
import runpy
import sys
import traceback

from . import disk
from .channel import Json

_TAIL_BYTES = 4000


def _exit_status(path: str) -> int:
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return int(stop.code or 0)
        print(stop.code, file=sys.stderr)
        return 1
    except Exception as error:
        if disk.is_full(error):
            raise
        sys.stdout.flush()
        traceback.print_exc()
        return 1
    return 0


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def run(path: str) -> Json:
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    _flush()
    # The output stays in memory, so that a full disk cannot make the script fail.
    # conda's Python lacks os.memfd_create.
    with open(ctypes.CDLL(None).memfd_create(b"output", 0), "w+b") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        status = _exit_status(path)
        _flush()
        output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return {"exit": status, "output": output.read().decode(errors="replace")}
