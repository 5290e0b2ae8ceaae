"""Loopback ports in front of a real server, which count bytes, and can be cut, frozen or left hanging."""

import socket
import threading
from contextlib import suppress


class Relay:
    """With no `port` behind it, it accepts connections and never answers."""

    def __init__(self, port=None, host="127.0.0.1"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, 0), family=family)
        self.port = self._listener.getsockname()[1]
        self.sent = 0  # towards the server
        self.frozen = False  # as with a pulled cable: nothing passes, and neither side is told
        self._sockets = []
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def cut(self):
        for each in list(self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()
        for each in self._sockets:
            each.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._sockets.append(client)
                if port:
                    server = socket.create_connection(("127.0.0.1", port))
                    self._sockets.append(server)
                    for ends in ((client, server, True), (server, client, False)):
                        ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target, counted):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.frozen:
                    self.sent += len(data) * counted
                    target.sendall(data)
        if not self.frozen:
            with suppress(OSError):
                target.shutdown(socket.SHUT_RDWR)


def refusing_port():
    """A socket that owns a loopback port without listening, so connections to it are refused."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held
