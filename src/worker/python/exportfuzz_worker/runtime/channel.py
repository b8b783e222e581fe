"""JSON objects over a socket, one a line."""

import json
import socket
from collections.abc import Iterator
from typing import Any, Protocol

Json = dict[str, Any]


class Send(Protocol):
    def __call__(self, event: str, /, **fields: Any) -> None: ...

    def __hash__(self) -> int: ...


class Channel:
    def __init__(self, fd: int) -> None:
        self._socket = socket.socket(fileno=fd)
        self._socket.setblocking(True)
        # A compiler that the target starts must not keep the connection open.
        self._socket.set_inheritable(False)
        # Every event carries these fields: the id of the request that it answers, if that has one.
        self.tag: Json = {}

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, event: str, /, **fields: Any) -> None:
        message = {"event": event, **self.tag, **fields}
        text = json.dumps(message, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
        self._socket.sendall(text.encode(errors="replace") + b"\n")

    def end_line(self) -> None:
        """Closes whatever message a dead process left half written."""
        self._socket.sendall(b"\n")

    def lines(self) -> Iterator[bytes]:
        with self._socket.makefile("rb") as stream:
            yield from (line for line in stream if line.strip())

    def at_end(self) -> bool:
        try:
            return not self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
