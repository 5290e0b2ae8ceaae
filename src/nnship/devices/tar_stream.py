"""A tar archive made as it is sent, in the plain form that BusyBox reads."""

import os
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_CHUNK = 256 * 1024


def tar_stream(files: Mapping[str, Path | bytes]) -> Iterator[bytes]:
    """Yields an archive in chunks. `files` maps each name to a file, folder or link, or to a file's contents."""
    pending = bytearray()
    for name, source in files.items():
        for piece in _entry(name, source):
            pending += piece
            if len(pending) >= _CHUNK:
                yield bytes(pending)
                pending.clear()
    yield bytes(pending + bytes(2 * tarfile.BLOCKSIZE))


def gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(4, wbits=31)  # 6% smaller than level 1, and still faster than most links
    yield from filter(None, map(compressor.compress, chunks))
    yield compressor.flush()


def _entry(name: str, source: Path | bytes) -> Iterator[bytes]:
    entry = tarfile.TarInfo(f"./{name}")
    entry.mtime = 1  # GNU tar warns of zero, and of any time that a board with no clock takes for the future
    if isinstance(source, bytes):
        entry.size = len(source)
    elif source.is_symlink():
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(source)
    elif source.is_dir():
        entry.type, entry.mode = tarfile.DIRTYPE, 0o755
    else:
        entry.size, entry.mode = source.stat().st_size, 0o755 if source.stat().st_mode & 0o100 else 0o644
    yield entry.tobuf(tarfile.GNU_FORMAT)
    if isinstance(source, bytes):
        yield source
    elif entry.isfile():
        with source.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
    yield bytes(-entry.size % tarfile.BLOCKSIZE)
