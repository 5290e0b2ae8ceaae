"""Hashing, locking, and writes that are whole or absent."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nnship import paths
from nnship.progress import SILENT, Progress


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
    partial = path.with_name(f".{path.name[:200]}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def locked(name: str, progress: Progress = SILENT) -> Iterator[None]:
    """Excludes other nnship processes that share the cache. The kernel frees the lock if we die."""
    import filelock

    paths.cache("locks").mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(paths.cache("locks", f"{name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        with progress.step(f"Waiting for another nnship to finish with {name}"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def cached_folder(folder: Path, fill: Callable[[Path], None], progress: Progress = SILENT) -> Path:
    """Returns `folder`, first letting `fill` make its contents elsewhere if it is missing."""
    if folder.is_dir():
        return folder
    with locked(f"{folder.parent.name}-{folder.name}", progress):
        if not folder.is_dir():
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                fill(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
