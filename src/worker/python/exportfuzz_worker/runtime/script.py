"""Runs a file as `python FILE` would, without paying for the imports again."""

import ctypes
import faulthandler
import os
import runpy
import sys
import traceback
from unittest import mock

from . import disk
from .channel import Json

_TAIL_BYTES = 30_000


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
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def run(path: str) -> Json:
    _flush()
    streams = [os.dup(1), os.dup(2)]
    # The output stays in memory, so that a full disk cannot make the script fail.
    # conda's Python lacks os.memfd_create.
    with (
        open(ctypes.CDLL(None).memfd_create(b"output", 0), "w+b") as output,
        mock.patch.multiple(sys, argv=[path], path=[os.path.dirname(path), *sys.path]),
    ):
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        status = _exit_status(path)
        _flush()
        faulthandler.cancel_dump_traceback_later()
        for number, stream in enumerate(streams, 1):
            os.dup2(stream, number)
            os.close(stream)
        output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return {"exit": status, "output": output.read().decode(errors="replace").replace(path, os.path.basename(path))}
