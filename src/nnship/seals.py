"""A seal lists the files of a cached folder as they were made, so that later damage is noticed."""

import json
import os
import stat
from pathlib import Path
from typing import NamedTuple

from nnship.files import files_below, sha256_file, write_text


class _Entry(NamedTuple):
    form: str  # a link's target, or a file's size and whether it is executable
    modified: int
    sha256: str


def seal_path(folder: Path) -> Path:
    """It lies beside the folder, so that the folder holds only what was put there."""
    return folder.with_name(f".{folder.name}.seal")


def write_seal(folder: Path, contents: Path) -> None:
    """Seals `folder`, whose files are still in `contents`."""
    entries = {}
    for path in files_below(contents):
        status = path.lstat()
        sha256 = sha256_file(path) if stat.S_ISREG(status.st_mode) else ""
        entries[str(path.relative_to(contents))] = _Entry(_form(str(path), status), status.st_mtime_ns, sha256)
    write_text(seal_path(folder), json.dumps(entries))


def quick_damage(folder: Path) -> str | None:
    """The first damage, in words. Only a file with a new time is read, and an added file does no harm.

    An earlier release left no seals, and its folders are taken as they are, since remaking them may need a network.
    """
    return _damage(folder, exact=False) if seal_path(folder).exists() else None


def any_damage(folder: Path) -> str | None:
    """The first damage to a folder that is shipped. Every file is read, and none may have been added."""
    return _damage(folder, exact=True)


def _damage(folder: Path, exact: bool) -> str | None:
    try:
        sealed = {name: _Entry(*entry) for name, entry in json.loads(seal_path(folder).read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return "the list of its files cannot be read"
    for name, entry in sealed.items():
        path = f"{folder}/{name}"  # pathlib would take most of the time
        try:
            status = os.lstat(path)
            must_read = entry.sha256 and (exact or status.st_mtime_ns != entry.modified)
            if _form(path, status) != entry.form or (must_read and sha256_file(Path(path)) != entry.sha256):
                return f"{name} has changed"
        except (FileNotFoundError, NotADirectoryError):
            return f"{name} is missing"
    found = (str(path.relative_to(folder)) for path in files_below(folder)) if exact else ()
    return next((f"{name} was added" for name in found if name not in sealed), None)


def _form(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return f"-> {os.readlink(path)}"
    return f"{status.st_size}{'x' if status.st_mode & stat.S_IXUSR else ''}"
