"""The parent process: pays for the imports once, then forks a serving child whenever there is none."""

import contextlib
import ctypes
import faulthandler
import gc
import os
import select
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from . import options
from .channel import Channel

_PR_SET_PDEATHSIG = 1


def _die_with_parent(parent: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(0)


def _exit(status: int) -> NoReturn:
    """Skips the interpreter's teardown, which takes a second with PyTorch loaded."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _be_child(parent: int, serve: Callable[[], None]) -> NoReturn:
    status = 1
    try:
        _die_with_parent(parent)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        faulthandler.enable()
        serve()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        _exit(status)


def _wait(child: int, channel: Channel, wakeup: int) -> int:
    """The child's wait status. A child that is busy when the other end hangs up is killed."""
    poller = select.poll()
    poller.register(wakeup, select.POLLIN)
    poller.register(channel, select.POLLHUP)
    while True:
        pid, status = os.waitpid(child, os.WNOHANG)
        if pid:
            return status
        if any(fd != wakeup for fd, _ in poller.poll()):
            os.kill(child, signal.SIGKILL)
            return os.waitpid(child, 0)[1]
        os.read(wakeup, 4096)


def _supervise(channel: Channel, serve: Callable[[], None]) -> None:
    wakeup, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    parent = os.getpid()
    while True:
        child = os.fork()
        if child == 0:
            _be_child(parent, serve)
        code = os.waitstatus_to_exitcode(_wait(child, channel, wakeup))
        if channel.at_end():
            return
        channel.end_line()
        channel.send("died", signal=max(-code, 0), exit=max(code, 0))


def main() -> NoReturn:
    _die_with_parent(os.getppid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    chosen = options.parse()
    channel = Channel(chosen.fd)
    # The default check initialises the driver, which a forked child could then not use.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    # Nearly all that start-up allocates lives for good, so collecting during it is wasted time.
    gc.disable()
    try:
        from . import server, startup

        hello = startup.prepare(chosen)
    except Exception:
        channel.send("broken", reason=traceback.format_exc())
        _exit(1)
    gc.freeze()
    gc.enable()
    with contextlib.suppress(ConnectionError):
        channel.send("hello", **hello)
        _supervise(channel, lambda: server.serve(channel, chosen))
    _exit(0)
