"""A container's standard streams, which the engine carries on the connection that asked for them."""

import os
import socket
import struct
from collections.abc import Iterator
from typing import Any

STDOUT = 1
_HEADER = struct.Struct(">BxxxL")  # the stream, and the size of what follows
_MOST = 2**16  # more than one record of TLS, so that none of it waits where select cannot see it
Frame = tuple[int, bytes]


class Streams:
    """The library's own reader polls the descriptor, and so stalls on what TLS has already decrypted."""

    def __init__(self, raw: Any, terminal: bool = False) -> None:
        self._raw, self._terminal, self._pending = raw, terminal, b""
        # A SocketIO is a file for reading only, but its descriptor goes both ways.
        self._socket = socket.socket(fileno=os.dup(raw.fileno())) if isinstance(raw, socket.SocketIO) else raw
        self._socket.setblocking(True)

    def fileno(self) -> int:
        return int(self._socket.fileno())

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def end_input(self) -> None:
        socket.socket.shutdown(self._socket, socket.SHUT_WR)  # an SSLSocket's own would stop decrypting

    def receive(self) -> list[Frame] | None:
        """Waits once, and gives the frames that are then whole. None is the end."""
        try:
            data = self._socket.recv(_MOST)
        except ConnectionResetError:  # the engine closed with input of ours unread
            return None
        if self._terminal or not data:
            return [(STDOUT, data)] if data else None
        frames, self._pending = [], self._pending + data
        while len(self._pending) >= _HEADER.size:
            stream, size = _HEADER.unpack_from(self._pending)
            if len(self._pending) < (end := _HEADER.size + size):
                break
            frames.append((stream, self._pending[_HEADER.size : end]))
            self._pending = self._pending[end:]
        return frames

    def __iter__(self) -> Iterator[Frame]:
        while (frames := self.receive()) is not None:
            yield from frames

    def close(self) -> None:
        self._socket.close()
        self._raw.close()
