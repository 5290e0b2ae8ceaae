"""Reaching a Docker or Podman engine, and running containers that end when we do."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.types import LogConfig, Mount
from requests import RequestException

from nnship.abi import HOST_ARCHITECTURE, Abi
from nnship.cache import scratch
from nnship.debian.mirror import without_passwords
from nnship.engines import connection, volumes
from nnship.engines.engine import Command, Finished, OnLine, collect, supervised
from nnship.engines.streams import Streams
from nnship.errors import BuildError, disk_full

LABEL = "nnship"
_HOST = Abi.of_host()
PLATFORM = _HOST.spec.docker_platform if _HOST else f"linux/{HOST_ARCHITECTURE}"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_refusal = ""  # of the engine that the user has named


@cache
def connect() -> docker.DockerClient | None:
    """The engine that DOCKER_HOST or Docker's context names; with none named, the first local one that answers."""
    global _refusal
    _refusal, address = "", "Docker's settings"
    try:
        named = connection.named_engine()
        if address := named.get("base_url", ""):
            return connection.open_client(named)
    except (DockerException, OSError) as error:
        _refusal = without_passwords(f"{address}: {error}")[:500]
        return None
    runtime = os.environ.get("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}")
    sockets = [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", "/run/podman/podman.sock"]
    for path in filter(os.path.exists, ("/var/run/docker.sock", *sockets)):
        with suppress(DockerException, OSError):
            return connection.open_client({"base_url": f"unix://{path}"})
    return None


def why_none() -> str:
    """What to say after `connect` has found no engine."""
    return f"no container engine answers: {_refusal}" if _refusal else "no container engine answers"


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
                "name the engine in DOCKER_HOST, and nnship copies files to it; or use --engine host",
            ) from None
        raise BuildError(f"the container engine failed: {cause}", "check `docker info`, or use --engine host") from None


def sees_our_files(client: docker.DockerClient, image: str) -> bool:
    """Whether bind mounts work. An address does not tell: a socket may lead to a VM, and TCP to this machine."""
    return _finds_a_new_folder(client, image)


@cache
def remaps_users(client: docker.DockerClient) -> bool:
    """Whether the engine has userns-remap, under which no container is us, or may use the host's network."""
    return "name=userns" in (client.info().get("SecurityOptions") or [])


@cache
def _finds_a_new_folder(client: docker.DockerClient, image: str) -> bool:
    with scratch() as folder:
        try:
            mounts = [Mount(str(folder), str(folder), type="bind")]
            client.api.remove_container(_create(client, image, ["true"], mounts))
        except APIError as error:
            if "bind source path does not exist" not in str(error) and "no such file" not in str(error):
                raise
            return False
    return True


def create(client: docker.DockerClient, image: str, command: Command, argv: list[str], **options: Any) -> str:
    writable, direct = {command.folder, *command.writable}, sees_our_files(client, image)
    # A rootless engine already maps its root to the user, and files from a volume come back as the user's.
    as_root = not direct or any("rootless" in option for option in client.info().get("SecurityOptions") or [])
    if direct:
        mounts = [
            Mount(str(path), str(path), "bind", path not in writable) for path in sorted({*writable, *command.readable})
        ]
    else:
        mounts = [_volume(client, path, path not in writable) for path in _outermost(command)]
    return _create(
        client,
        image,
        argv,
        mounts,
        user="0:0" if as_root else f"{os.getuid()}:{os.getgid()}",
        working_dir=str(command.folder),
        environment={"HOME": "/tmp", "LC_ALL": "C", **command.environment},
        **options,
    )


def _create(client: docker.DockerClient, image: str, argv: list[str], mounts: list[Mount], **options: Any) -> str:
    host_config = client.api.create_host_config(
        auto_remove=True,
        network_mode=options.pop("network", "none"),
        userns_mode="host" if remaps_users(client) else None,
        security_opt=["label=disable"],
        log_config=LogConfig(type="none"),
        mounts=mounts,
    )
    created = client.api.create_container(
        image,
        argv,
        stdin_open=True,
        labels={LABEL: str(os.getpid())},
        host_config=host_config,
        platform=PLATFORM,
        **options,
    )
    return str(created["Id"])


def _volume(client: docker.DockerClient, folder: Path, read_only: bool) -> Mount:
    return Mount(str(folder), volumes.volume_for(client, folder), "volume", read_only, no_copy=True)


def _outermost(command: Command) -> list[Path]:
    """The command's folders, less those inside a writable one, which come with it."""
    writable = {command.folder, *command.writable}
    return sorted(path for path in {*writable, *command.readable} if writable.isdisjoint(path.parents))


@contextmanager
def files_there(client: docker.DockerClient, image: str, command: Command) -> Iterator[None]:
    """Sends a command's folders to an engine that cannot see them, and afterwards brings back what changed."""
    if sees_our_files(client, image):
        yield
        return
    volumes.drop_volumes(client)
    folders = [path for path in _outermost(command) if not volumes.stays_there(path)]
    # A nested folder gets a container of its own, since a listing would walk into it.
    nested = [path for path in folders if not set(folders).isdisjoint(path.parents)]
    with ExitStack() as stack:
        mirrors: dict[Path, volumes.Mirror] = {}
        for group in filter(None, [[path for path in folders if path not in nested], *([path] for path in nested)]):
            carrier = _create(client, image, ["cat"], [_volume(client, path, False) for path in group])
            stack.enter_context(attached(client, carrier))
            mirrors |= dict.fromkeys(group, volumes.Mirror(client, carrier))
        sent = {path: mirrors[path].send(path) for path in folders}
        yield
        for path in (path for path in folders if path in (command.folder, *command.writable)):
            mirrors[path].receive(path, sent[path])


@contextmanager
def attached(client: docker.DockerClient, container: str, terminal: bool = False) -> Iterator[Streams]:
    """Starts the container with a socket on its standard streams, and removes it afterwards."""
    try:
        raw = client.api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        with closing(Streams(raw, terminal)) as streams:
            client.api.start(container)
            yield streams
    finally:
        with suppress(DockerException, RequestException):
            client.api.remove_container(container, force=True)


def run(
    client: docker.DockerClient, image: str, command: Command, on_line: OnLine | None = None, network: str = "none"
) -> Finished:
    with engine_errors(), files_there(client, image, command):
        container = create(client, image, command, supervised(command.argv), network=network)
        with attached(client, container) as streams:
            return collect((chunk for _, chunk in streams), on_line)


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
