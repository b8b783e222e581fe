"""Ties the lives of processes together, so that none outlives the command that started it."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def die_with_parent(parent: int, by: signal.Signals = signal.SIGKILL) -> None:
    _prctl(_PR_SET_PDEATHSIG, by)
    if os.getppid() != parent:
        os._exit(0)


def adopt_orphans() -> None:
    """A descendant whose parent ends becomes a child of this process, even if it has left the session."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _kill_child(pid: int) -> bool:
    # In a namespace of processes /proc may use other numbers, so waitpid has to confirm that this is a child.
    with contextlib.suppress(ChildProcessError, PermissionError):
        if os.waitpid(pid, os.WNOHANG)[0] == 0:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        return True
    return False


def kill_descendants() -> None:
    """Each child that dies hands its own children to this process, which must have called `adopt_orphans`."""
    with contextlib.suppress(FileNotFoundError):
        while sum(_kill_child(int(pid)) for pid in Path("/proc/thread-self/children").read_text().split()):
            pass
