"""Tells a full disk, which is the machine's trouble, from a fault of the target or of the worker."""

import errno
import os
import tempfile
import traceback

from .channel import Json


def _lack_of_room(error: BaseException) -> OSError | None:
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
            return cause
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
    return None


def is_full(error: BaseException) -> bool:
    return _lack_of_room(error) is not None


def breakdown(error: Exception) -> Json:
    """The fields of the broken event for an exception that the worker cannot go on from."""
    fields = {"reason": "".join(traceback.format_exception(error))}
    if (full := _lack_of_room(error)) is not None:
        # A failed write names no file, and the targets write only to their caches, among the temporary files.
        fields["disk"] = f"{full.filename or tempfile.tempdir or 'a temporary file'}: {os.strerror(full.errno or 0)}"
    return fields
