"""Records when a fault is reached and when it is triggered, in the file that XF_CANARIES names.

A line holds the event, the fault's name and the wall time. A process writes each event once, or every time if
XF_CANARIES_REPEAT is set. A trigger is judged by ops, arguments and types, so the data may still hide the fault.
"""

import os
import time

FILE = os.environ.get("XF_CANARIES")
_REPEAT = bool(os.environ.get("XF_CANARIES_REPEAT"))
_recorded: set[tuple[str, str]] = set()


def canary(name: str, triggered: object = True) -> bool:
    """Notes that the fault's line has run, and returns whether the fault is triggered."""
    _record("reached", name)
    if triggered:
        _record("triggered", name)
    return bool(triggered)


def is_tracing() -> bool:
    """Whether ops now go into a graph. A decomposition also runs just for its shape, when its values do not matter."""
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None


def _record(event: str, name: str) -> None:
    if not FILE or ((event, name) in _recorded and not _REPEAT):
        return
    _recorded.add((event, name))
    # Workers fork and are killed, so each line is appended in one write and nothing stays in a buffer.
    with open(FILE, "ab", buffering=0) as file:
        file.write(f"{event}\t{name}\t{time.time():.3f}\n".encode())
