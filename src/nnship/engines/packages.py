"""Downloading Debian packages: with the host's apt, or else with the apt in Debian's image."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nnship import paths
from nnship.debian import mirror
from nnship.engines import containers
from nnship.engines.engine import Command, Finished
from nnship.engines.local import run_locally
from nnship.errors import BuildError, disk_full

_SCRIPT = paths.PACKAGE / "debian" / "fetch-packages.sh"


def find_mirror(suite: str) -> str | None:
    if found := mirror.configured_mirror():
        return found
    with scratch() as folder:
        listed = _in_debian(suite, Command(mirror.LIST_SOURCES, folder))
    return mirror.mirror_among(listed.output) if listed else None


@contextmanager
def downloaded(
    suite: str, names: Sequence[str], architecture: str = containers.HOST_ARCHITECTURE, dependencies: bool = True
) -> Iterator[list[Path]]:
    """The package files, checked by apt against Debian's signed index."""
    argv = ["sh", "-c", _SCRIPT.read_text(), "sh", suite, architecture, "closure" if dependencies else "exact", *names]
    address = find_mirror(suite)
    if address is None:
        raise mirror.no_mirror()
    with scratch() as folder:
        finished = None
        if not mirror.configured_mirror() or not shutil.which("apt-get"):
            environment = {"MIRROR": address, **containers.proxy_environment()}
            finished = _in_debian(suite, Command(argv, folder, environment=environment))
        elif shutil.which("apt-get"):
            finished = run_locally(argv, folder, {**os.environ, "MIRROR": address, "LC_ALL": "C"})
        if finished is None:
            raise BuildError(
                "this host has neither apt nor a container engine that can get Debian's image",
                "install Docker or Podman, or use a Debian or Ubuntu host",
            )
        _check(finished, folder)
        yield sorted((folder / "archives").glob("*.deb"))


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder in the cache, which a container engine can see, unlike some hosts' /tmp."""
    paths.cache("tmp").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.cache("tmp"), ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _in_debian(suite: str, command: Command) -> Finished | None:
    client = containers.connect()
    image = containers.official_debian(client, suite) if client else None
    return containers.run(client, image, command, network="host") if client and image else None


def _check(finished: Finished, folder: Path) -> None:
    if finished.code == 0:
        return
    if "No space left" in finished.output or "enough free space" in finished.output:
        raise disk_full(folder.parent)
    cause = next((line for line in finished.lines if line.startswith("E:")), finished.output[-300:])
    raise BuildError(
        f"apt could not download Debian's packages: {mirror.without_passwords(cause)}",
        f"check the network, or set {mirror.SETTING} to another mirror; then run this again",
    )
