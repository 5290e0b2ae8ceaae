"""Volumes that mirror folders, by their differences, for an engine that cannot see this machine's files."""

import os
import socket
import stat
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import docker
from docker.errors import APIError

from nnship import archives, paths
from nnship.cache import Area
from nnship.engines.streams import STDOUT, Streams
from nnship.errors import BuildError
from nnship.files import digest

LABEL = "nnship-folder"
_LISTING = r"%y\0%s\0%T@\0%l\0%P\0"
_NAMES_A_CALL = 200


class Entry(NamedTuple):
    kind: str  # as find has it: d, f or l
    size: int = 0
    modified: int = 0  # in nanoseconds
    link: str = ""


Listing = dict[str, Entry]


def stays_there(folder: Path) -> bool:
    """Whether a folder is never copied. The compiler's cache is large, and serves everyone who builds there."""
    return folder == Area.OBJECTS.path()


def volume_for(client: docker.DockerClient, folder: Path) -> str:
    owner = "" if stays_there(folder) else f"{_this_machine()}:{folder}"
    name = f"nnship-{digest(owner) if owner else 'objects'}"
    client.api.create_volume(name, labels={LABEL: owner})
    return name


def drop_volumes(client: docker.DockerClient, everything: bool = False) -> None:
    """Removes this machine's volumes whose folders are gone, or all of them. One that is in use stays."""
    for volume in client.api.volumes(filters={"label": LABEL})["Volumes"] or ():
        machine, _, folder = volume["Labels"][LABEL].partition(":")
        if machine == _this_machine() and (everything or not os.path.exists(folder)):
            with suppress(APIError):
                client.api.remove_volume(volume["Name"])


class Mirror:
    """Copies through a running container that has every folder's volume mounted, writable, at the folder's path."""

    def __init__(self, client: docker.DockerClient, container: str) -> None:
        self._api, self._container = client.api, container

    def send(self, folder: Path) -> Listing:
        here, there = _local_listing(folder), self._listing(folder)
        self._each_few(["rm", "-rf", "--"], [f"{folder}/{name}" for name in _stale(there, here)])
        if changed := [name for name, entry in here.items() if there.get(name) != entry]:
            with tempfile.TemporaryFile() as file:
                with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as tar:
                    for name in changed:
                        _add(tar, folder, name, here[name])
                file.seek(0)
                self._api.put_archive(self._container, str(folder), file)
        return here

    def receive(self, folder: Path, sent: Listing) -> None:
        """Brings back only what the command changed, so an edit made here meanwhile is not undone."""
        there = self._listing(folder)
        for name in sorted(_stale(sent, there), reverse=True):
            with suppress(OSError):  # a folder that has gained a file here stays
                (os.rmdir if sent[name].kind == "d" else os.unlink)(folder / name)
        changed = [name for name, entry in there.items() if sent.get(name) != entry]
        for start in range(0, len(changed), _NAMES_A_CALL * 5):
            names = changed[start : start + _NAMES_A_CALL * 5]
            argv = ["tar", "-c", "--no-recursion", "--hard-dereference", "--no-unquote", "-C", str(folder)]
            with tempfile.TemporaryFile() as file:
                file.writelines(self._run([*argv, *(f"./{name}" for name in names)]))
                file.seek(0)
                with tarfile.open(fileobj=file) as tar:
                    archives.extract(tar, folder)
        for name in (name for name in changed if there[name].kind == "f"):
            os.utime(folder / name, ns=(there[name].modified,) * 2)

    def _listing(self, folder: Path) -> Listing:
        printed = b"".join(self._run(["find", str(folder), "-mindepth", "1", "-printf", _LISTING]))
        fields = iter(os.fsdecode(printed).split("\0"))
        listing = {}
        for kind, size, modified, link, name in zip(*[fields] * 5, strict=False):
            seconds, _, fraction = modified.partition(".")
            if kind == "f":
                listing[name] = Entry(kind, int(size), int(seconds + fraction.ljust(9, "0")[:9]))
            elif kind in "dl":
                listing[name] = Entry(kind, link=link)
        return listing

    def _each_few(self, argv: Sequence[str], names: Sequence[str]) -> None:
        for start in range(0, len(names), _NAMES_A_CALL):
            list(self._run([*argv, *names[start : start + _NAMES_A_CALL]]))

    def _run(self, argv: Sequence[str]) -> Iterable[bytes]:
        # It waits for a line from us, since output that arrives together with the reply's headers is lost with them.
        gated = ["sh", "-c", 'read -r _ && exec "$@"', "sh", *argv]
        started, errors = self._api.exec_create(self._container, gated, stdin=True)["Id"], b""
        with closing(Streams(self._api.exec_start(started, socket=True))) as streams:
            streams.send(b"\n")
            for stream, data in streams:
                if stream == STDOUT:
                    yield data
                else:
                    errors += data
        if self._api.exec_inspect(started)["ExitCode"]:
            raise BuildError(
                f"cannot copy files to or from the container engine: {errors.decode(errors='replace')[-300:]}",
                "check the free space there, then run this again",
            )


def _stale(old: Listing, new: Listing) -> list[str]:
    return [name for name, entry in old.items() if name not in new or new[name].kind != entry.kind]


def _local_listing(folder: Path) -> Listing:
    listing = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (*folders, *files)):
            status, name = os.lstat(path), os.path.relpath(path, folder)
            if stat.S_ISREG(status.st_mode):
                listing[name] = Entry("f", status.st_size, status.st_mtime_ns)
            elif stat.S_ISLNK(status.st_mode):
                listing[name] = Entry("l", link=os.readlink(path))
            elif stat.S_ISDIR(status.st_mode):
                listing[name] = Entry("d")
    return listing


def _add(tar: tarfile.TarFile, folder: Path, name: str, entry: Entry) -> None:
    member = tarfile.TarInfo(name)
    member.type = {"d": tarfile.DIRTYPE, "l": tarfile.SYMTYPE, "f": tarfile.REGTYPE}[entry.kind]
    member.size, member.linkname = entry.size, entry.link
    member.mode = stat.S_IMODE(os.lstat(folder / name).st_mode)
    # To the nanosecond, since Ninja and our next listing both compare times.
    member.pax_headers = {"mtime": f"{entry.modified // 10**9}.{entry.modified % 10**9:09}"}
    if entry.kind != "f":
        return tar.addfile(member)
    with (folder / name).open("rb") as file:
        tar.addfile(member, file)


def _this_machine() -> str:
    return digest([socket.gethostname(), os.getuid(), paths.cache()])
