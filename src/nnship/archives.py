"""Unpacking tar archives so that nothing lands outside the folder."""

import lzma
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable
from gzip import BadGzipFile
from pathlib import Path

MOST_BYTES = 16 * 2**30
MOST_ENTRIES = 500_000
TOO_LARGE = f"it unpacks to over {MOST_BYTES // 2**30} GB or {MOST_ENTRIES:,} entries"
# What reading a damaged or hostile archive raises.
DAMAGE = (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, BadGzipFile)
_EXTENDED_HEADERS = (
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)
_MOST_HEADER_BYTES = 2**20
_LONGEST_PATH = 4096


class _Entry(tarfile.TarInfo):
    """An entry whose extended header is measured before tarfile reads it into memory."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:  # tarfile's own hook for subclasses
        if self.type in _EXTENDED_HEADERS and self.size > _MOST_HEADER_BYTES:
            raise tarfile.TarError(f"an entry's name or header takes {self.size:,} bytes")
        entry: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
        if max(len(entry.name), len(entry.linkname)) > _LONGEST_PATH:
            raise tarfile.TarError(f"the name '{entry.name[:40]}...' is too long for a file")
        return entry


def open_tar(path: Path) -> tarfile.TarFile:
    """Opens an archive that someone else may have made."""
    return tarfile.open(path, tarinfo=_Entry)


def extract_file(path: Path, root: Path, place: Callable[[str], str | None] = lambda name: name) -> None:
    with open_tar(path) as archive:
        extract(archive, root, place)
        # The compressor's checksum is only tested at the very end.
        while archive.fileobj.read(2**20):
            pass


def extract(archive: tarfile.TarFile, root: Path, place: Callable[[str], str | None] = lambda name: name) -> None:
    """Unpacks an archive. `place` maps an entry's name to its path below `root`, or to None to leave it out.

    tarfile's own filters are missing from Debian 12's Python, and refuse the absolute links in a sysroot.
    """
    root.mkdir(parents=True, exist_ok=True)
    root = root.resolve()
    total = 0
    for count, member in enumerate(archive):
        total += member.size
        if total > MOST_BYTES or count >= MOST_ENTRIES:
            raise tarfile.TarError(TOO_LARGE)
        name = place(posixpath.normpath(member.name))
        if not name or name == ".":
            continue
        path = inside(root, name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if member.isdir():
                path.mkdir(exist_ok=True)
                continue
            path.unlink(missing_ok=True)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise tarfile.TarError(f"'{name}' is both a file and a folder") from None
        if member.issym():
            path.symlink_to(member.linkname)
        elif member.islnk():
            original = inside(root, place(posixpath.normpath(member.linkname)) or name)
            if original.is_file():
                os.link(original, path, follow_symlinks=False)
        elif member.isfile() and (data := archive.extractfile(member)):
            with path.open("xb") as file:
                shutil.copyfileobj(data, file)
            path.chmod(0o755 if member.mode & 0o100 else 0o644)


def inside(root: Path, name: str) -> Path:
    path = root / name
    if ".." in name.split("/") or not Path(os.path.realpath(path.parent)).is_relative_to(root):
        raise tarfile.TarError(f"'{name}' points outside the archive")
    return path
