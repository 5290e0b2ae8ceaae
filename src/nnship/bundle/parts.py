"""A release in three parts, by how often each changes: the runtime, the application's libraries, and the rest."""

import os
import struct
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from nnship.bundle import manifest
from nnship.bundle.application import runtime_of
from nnship.bundle.checksum_files import checksum_path, is_intact, write_checksum
from nnship.files import digest, replacing
from nnship.results.manifest import Manifest

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # deflate, with no name and no time
_CHUNK = 2**20


def parts_of(listed: Manifest) -> list[list[str]]:
    """The names in each part that has any. The manifest is in the last."""
    runtime = runtime_of(listed)["files"]
    own = [name for name in listed["files"] if name not in runtime]
    libraries = {name for name in own if name.startswith(("lib/", "licenses/"))}
    rest = [manifest.NAME, *(name for name in own if name not in libraries)]
    return [part for part in (sorted(runtime), sorted(libraries), rest) if part]


def pack_release(root: Path, archive: Path, kept: Path) -> None:
    """Writes a plain .tar.gz, always with the same bytes.

    Each part is deflated by itself and stays in the folder `kept`, so a change to the code does not compress a hundred
    megabytes of libraries again.
    """
    listed, checksum, size, used = manifest.read(root), 0, 0, set()
    with replacing(archive) as partial, partial.open("wb") as file:
        file.write(_GZIP_HEADER)
        for names in parts_of(listed):
            part = kept / digest([root.name, [(name, listed["files"].get(name, listed)) for name in names]])
            if not is_intact(part):
                _deflate(_tar_blocks(root, names), part)
                write_checksum(part)
            used |= {part, checksum_path(part)}
            inflater = zlib.decompressobj(wbits=-15)
            with part.open("rb") as deflated:
                for chunk in iter(lambda: deflated.read(_CHUNK), b""):
                    file.write(chunk)
                    plain = inflater.decompress(chunk)
                    checksum, size = zlib.crc32(plain, checksum), size + len(plain)
        end = bytes(2 * tarfile.BLOCKSIZE)
        file.write(zlib.compress(end, wbits=-15))
        file.write(struct.pack("<II", zlib.crc32(end, checksum), (size + len(end)) % 2**32))
    for old in set(kept.iterdir()) - used:
        old.unlink()


def _deflate(chunks: Iterator[bytes], path: Path) -> None:
    deflater = zlib.compressobj(6, wbits=-15)
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(map(deflater.compress, chunks))
        file.write(deflater.flush(zlib.Z_FULL_FLUSH))  # so that another part can follow


def _tar_blocks(root: Path, names: Sequence[str]) -> Iterator[bytes]:
    for name in names:
        entry, path = tarfile.TarInfo(f"{root.name}/{name}"), root / name
        if path.is_symlink():
            entry.type, entry.linkname, entry.mode = tarfile.SYMTYPE, os.readlink(path), 0o755
            yield entry.tobuf(tarfile.GNU_FORMAT)
            continue
        entry.size, entry.mode = path.stat().st_size, 0o755 if path.stat().st_mode & 0o100 else 0o644
        yield entry.tobuf(tarfile.GNU_FORMAT)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
        yield bytes(-entry.size % tarfile.BLOCKSIZE)
