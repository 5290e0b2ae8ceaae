"""Opening a client for a container engine: on a socket, over TCP with TLS, or through OpenSSH."""

import atexit
import os
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import DockerException
from docker.transport.unixconn import UnixHTTPAdapter
from docker.utils import kwargs_from_env
from requests.utils import get_environ_proxies

from nnship.files import temporary_directory

_FIRST_SECONDS, _LOGIN_SECONDS, _LATER_SECONDS = 10, 120, 900
Settings = dict[str, Any]  # DockerClient's base_url and tls


def named_engine() -> Settings:
    """The engine in DOCKER_HOST or Docker's context. It has no base_url if the user has named none."""
    settings: Settings = dict(kwargs_from_env())
    context = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    if "base_url" in settings or context == "default":
        return settings
    try:
        found = dict(ContextAPI.kwargs_from_context(context))
    except Exception as error:  # a damaged context raises nothing narrower
        raise DockerException(f"the context {context} cannot be read: {error}") from None
    if not found:
        raise DockerException(f"the context {context} was not found; choose one with `docker context use`")
    return found


def open_client(settings: Settings) -> docker.DockerClient:
    if not settings.get("base_url", "").startswith("ssh://"):
        return _answering(settings, _FIRST_SECONDS)
    tunnel = _Tunnel(settings["base_url"])
    try:
        client = _answering({"base_url": f"unix://{tunnel.socket}"}, _LOGIN_SECONDS)
    except (DockerException, OSError) as error:
        raise DockerException(tunnel.complaint() or error) from None
    client.api.mount("http+docker://", _OnePool(f"http+unix://{tunnel.socket}", _LATER_SECONDS))
    return client


def _answering(settings: Settings, seconds: int) -> docker.DockerClient:
    def client_for(version: str, timeout: int) -> docker.DockerClient:
        client = docker.DockerClient(**settings, version=version, timeout=timeout)
        if settings.get("tls"):
            # Otherwise REQUESTS_CA_BUNDLE, which many companies set, would replace the engine's own authority.
            client.api.trust_env, client.api.proxies = False, get_environ_proxies(client.api.base_url)
        return client

    with client_for(MINIMUM_DOCKER_API_VERSION, seconds).api as first:
        return client_for(first.version(api_version=False)["ApiVersion"], _LATER_SECONDS)


class _OnePool(UnixHTTPAdapter):
    """Docker's own keeps a connection for each URL, and through the tunnel each is a session of its own."""

    def get_connection(self, url: str | bytes, proxies: Any = None) -> Any:
        return super().get_connection("http+docker://localhost", proxies)


class _Tunnel:
    """A private socket that leads to the server's engine, as Docker's own command gets there.

    The library's way uses paramiko, which reads little of the user's ssh config.
    """

    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(address)
            login = [
                *(["-l", parts.username] if parts.username else []),
                *(["-p", str(parts.port)] if parts.port else []),
            ]
        except ValueError as error:
            raise DockerException(error) from None
        if not parts.hostname or parts.path.strip("/") or parts.password:
            raise DockerException("such an address must be ssh://[USER@]HOST[:PORT]")
        stack = ExitStack()
        atexit.register(stack.close)
        folder = Path(stack.enter_context(temporary_directory()))
        self.socket, self._log = folder / "engine", folder / "log"
        config = ["-F", os.path.expanduser(file)] if (file := os.environ.get("NNSHIP_SSH_CONFIG")) else []
        # One login serves every connection, and ends soon after the last.
        shared = ["-S", str(folder / "ssh").replace("%", "%%"), "-oControlMaster=auto", "-oControlPersist=5"]
        plain = ["-T", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oConnectTimeout=30"]
        self._argv = ["ssh", *config, *shared, *plain, *login, "--", parts.hostname, "docker system dial-stdio"]
        listener = stack.enter_context(socket.create_server(str(self.socket), family=socket.AF_UNIX))
        threading.Thread(target=self._serve, args=[listener], daemon=True).start()

    def complaint(self) -> str:
        """The end of what ssh, or the command on the server, has said."""
        return " ".join(self._log.read_text(errors="replace").split())[-300:] if self._log.exists() else ""

    def _serve(self, listener: socket.socket) -> None:
        with suppress(OSError):  # closed at exit
            while True:
                threading.Thread(target=self._carry, args=[listener.accept()[0]], daemon=True).start()

    def _carry(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, self._log.open("a") as log:
            try:
                subprocess.run(self._argv, stdin=connection.fileno(), stdout=connection.fileno(), stderr=log)
            except FileNotFoundError:
                log.write("ssh is not installed\n")
            log.flush()
            connection.shutdown(socket.SHUT_RDWR)  # the shared login may still hold it
