"""Reaching a Docker or Podman engine, and running containers that end when we do."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import LogConfig, Mount
from docker.utils.socket import frames_iter
from requests import RequestException

from nnship.engines.engine import Command, Finished, OnLine, collect, supervised
from nnship.errors import BuildError, disk_full

LABEL = "nnship"
HOST_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
PLATFORM = f"linux/{HOST_ARCHITECTURE}"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@cache
def connect() -> docker.DockerClient | None:
    """The first engine that answers. DOCKER_HOST, when set, is the only one tried."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}")
    sockets = [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", "/run/podman/podman.sock"]
    others = [] if os.environ.get("DOCKER_HOST") else [f"unix://{path}" for path in sockets if os.path.exists(path)]
    for address in (None, *others):
        with suppress(DockerException, RequestException, OSError):
            client = docker.DockerClient(address, timeout=10) if address else docker.from_env(timeout=10)
            client.api.timeout = 900
            return client
    return None


def proxy_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _PROXY_VARIABLES if name in os.environ}


@contextmanager
def engine_errors() -> Iterator[None]:
    try:
        yield
    except (DockerException, RequestException) as error:
        cause = str(getattr(error, "explanation", None) or error)
        if "no space left" in cause.lower():
            raise disk_full("the container engine's storage") from None
        if "bind source path does not exist" in cause:
            raise BuildError(
                f"the container engine cannot see this machine's files: {cause}",
                "use --engine host, or an engine on this machine",
            ) from None
        raise BuildError(f"the container engine failed: {cause}", "check `docker info`, or use --engine host") from None


def create(client: docker.DockerClient, image: str, command: Command, argv: list[str], **options: Any) -> str:
    def mount(path: Path, read_only: bool) -> Mount:
        return Mount(str(path), str(path), type="bind", read_only=read_only)

    # A rootless engine already maps its root to the user.
    rootless = any("rootless" in option for option in client.info().get("SecurityOptions") or [])
    writable = {command.folder, *command.writable}
    host_config = client.api.create_host_config(
        auto_remove=True,
        network_mode=options.pop("network", "none"),
        security_opt=["label=disable"],
        log_config=LogConfig(type="none"),
        mounts=[mount(path, path not in writable) for path in sorted({*writable, *command.readable})],
    )
    created = client.api.create_container(
        image,
        argv,
        user="0:0" if rootless else f"{os.getuid()}:{os.getgid()}",
        working_dir=str(command.folder),
        environment={"HOME": "/tmp", "LC_ALL": "C", **command.environment},
        stdin_open=True,
        labels={LABEL: str(os.getpid())},
        host_config=host_config,
        platform=PLATFORM,
        **options,
    )
    return str(created["Id"])


@contextmanager
def attached(client: docker.DockerClient, container: str) -> Iterator[Any]:
    """Starts the container with a socket on its standard streams, and removes it afterwards."""
    try:
        stream = client.api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        try:
            client.api.start(container)
            yield stream
        finally:
            stream.close()
    finally:
        with suppress(DockerException, RequestException):
            client.api.remove_container(container, force=True)


def run(
    client: docker.DockerClient, image: str, command: Command, on_line: OnLine | None = None, network: str = "none"
) -> Finished:
    with engine_errors():
        container = create(client, image, command, supervised(command.argv), network=network)
        with attached(client, container) as stream:
            frames = frames_iter(stream, tty=False)  # type: ignore[no-untyped-call]
            return collect((chunk for _, chunk in frames), on_line)


def has_image(client: docker.DockerClient, tag: str) -> bool:
    with engine_errors():
        return bool(client.api.images(name=tag, quiet=True))


def official_debian(client: docker.DockerClient, suite: str) -> str | None:
    """Debian's own image, if the engine has it or a registry answers."""
    tag = os.environ.get("NNSHIP_BASE_IMAGE") or f"debian:{suite}-slim"
    if tag == "bootstrap":
        return None
    if not has_image(client, tag):
        # A failure can also arrive inside a successful reply, so only the image's presence counts.
        with suppress(DockerException, RequestException):
            client.api.pull(tag, platform=PLATFORM)
    return tag if has_image(client, tag) else None
