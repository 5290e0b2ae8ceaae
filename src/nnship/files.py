"""Hashing, and writes that are whole or absent."""

import errno
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nnship.errors import is_for_want_of_space

_LEAST_FREE_BYTES = 2**20


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(value: object) -> str:
    """A short, stable key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def files_below(folder: Path) -> list[Path]:
    """Files and symbolic links, in a fixed order. Links are not followed."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        linked = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        found += [Path(parent, name) for name in names + linked]
    return sorted(found, key=str)


def tree_sha256(folder: Path, only: Iterable[str] = ("",)) -> str:
    """The SHA-256 of what `sha256sum` prints for the files below a folder, sorted by path."""
    roots = [folder / name for name in only]
    found = [path for root in roots for path in (files_below(root) if root.is_dir() else [root])]
    lines = [f"{sha256_file(path)}  {path.relative_to(folder)}\n" for path in sorted(found, key=str)]
    return hashlib.sha256("".join(lines).encode()).hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write; the file takes `path`'s place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for left in _abandoned(path.parent, f".{path.name[:200]}."):
        left.unlink(missing_ok=True)
    partial = path.with_name(f".{path.name[:200]}.{_owner()}{secrets.token_hex(4)}.partial")
    try:
        with naming_a_full_disk(path.parent):
            yield partial
            with partial.open("rb") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def temporary_directory(parent: Path | None = None) -> Iterator[str]:
    """A folder that is removed after the block, or by a later run if this one is killed."""
    import shutil
    import tempfile

    for left in _abandoned(parent or Path(tempfile.gettempdir()), "nnship-"):
        shutil.rmtree(left, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=f"nnship-{_owner()}", dir=parent, ignore_cleanup_errors=True) as folder,
        naming_a_full_disk(Path(folder).parent),
    ):
        yield folder


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """Puts `folder` into an error for want of space, if that is where the space ran out.

    A failed write names no file, and a failed copy names its source. Only before the clean-up can the disk tell.
    """
    try:
        yield
    except OSError as error:
        if is_for_want_of_space(error) and is_full(folder):
            error.errno, error.filename, error.filename2 = error.errno or errno.ENOSPC, str(folder), None
        raise


def is_full(folder: Path) -> bool:
    room = os.statvfs(folder)
    # A file system with no limit gives its size as 0.
    lacks_bytes = room.f_blocks > 0 and room.f_bavail * room.f_frsize < _LEAST_FREE_BYTES
    return lacks_bytes or (room.f_files > 0 and room.f_favail == 0)


def _owner() -> str:
    return f"{_process_space()}-{os.getpid()}-"


def _process_space() -> str:
    """A mark of where our process ids hold, since containers and other machines may share a folder."""
    return digest([os.uname().nodename, os.path.realpath("/proc/self/ns/pid").rpartition("/")[2], os.getuid()])[:6]


def _abandoned(folder: Path, prefix: str) -> Iterator[Path]:
    """The temporary files there whose process has ended."""
    ours = re.compile(rf"{re.escape(prefix)}{_process_space()}-(\d+)-")
    with suppress(PermissionError):  # a folder may be writable and yet closed to listing
        for found in filter(None, map(ours.match, os.listdir(folder))):
            if not os.path.exists(f"/proc/{found[1]}"):
                yield folder / found.string


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
