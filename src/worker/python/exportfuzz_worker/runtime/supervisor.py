"""The parent process: pays for the imports once, then forks a serving child whenever there is none."""

import contextlib
import faulthandler
import gc
import os
import select
import signal
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from ..devices import gpus
from . import disk, options, processes
from .channel import Channel


def _exit(status: int) -> NoReturn:
    """Skips the interpreter's teardown, which takes a second with PyTorch loaded."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _be_child(parent: int, serve: Callable[[], None]) -> NoReturn:
    status = 1
    try:
        processes.die_with_parent(parent)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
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


def _terminate(*_: object) -> NoReturn:
    processes.kill_descendants()
    _exit(0)


def _supervise(channel: Channel, serve: Callable[[], None]) -> None:
    # A model may start processes of its own. SIGKILL would leave no time to end them.
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, _terminate)
    processes.die_with_parent(os.getppid(), signal.SIGTERM)
    wakeup, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    parent = os.getpid()
    while True:
        child = os.fork()
        if child == 0:
            _be_child(parent, serve)
        code = os.waitstatus_to_exitcode(_wait(child, channel, wakeup))
        processes.kill_descendants()
        if channel.at_end():
            return
        channel.end_line()
        channel.send("died", signal=max(-code, 0), exit=max(code, 0))


def main() -> NoReturn:
    processes.die_with_parent(os.getppid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    chosen = options.parse()
    channel = Channel(chosen.fd)
    gpus.choose(chosen)
    # Nearly all that start-up allocates lives for good, so collecting during it is wasted time.
    gc.disable()
    try:
        from . import server, startup

        hello = startup.prepare(chosen)
    except Exception as error:
        channel.send("broken", **disk.breakdown(error))
        _exit(1)
    gc.freeze()
    gc.enable()
    with contextlib.suppress(ConnectionError):
        channel.send("hello", **hello)
        _supervise(channel, lambda: server.serve(channel, chosen))
    _exit(0)
