"""bmaptool's block maps: which parts of an image hold data, and the checksum of each."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from nnship.errors import InputError

MOST_BYTES = 16_000_000
HINT = "get the .bmap that belongs to this image, or give --no-bmap to write every block"


@dataclass(frozen=True, slots=True)
class Extent:
    start: int
    end: int
    checksum: str | None = None


@dataclass(frozen=True)
class BlockMap:
    path: Path
    image_size: int
    algorithm: str
    extents: tuple[Extent, ...]  # in bytes, in order


def read_bmap(path: Path) -> BlockMap:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES // 1_000_000} MB for a block map", HINT)
    try:
        # Its checksum is of the text as bmaptool wrote it, before any editor or checkout changed the line ends.
        return _parse(path, path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"the block map {path} cannot be used: {error}", HINT) from None


def _parse(path: Path, text: bytes) -> BlockMap:
    root = ElementTree.fromstring(text)

    def field(name: str) -> str:
        if not (found := (root.findtext(name) or "").strip()):
            raise ValueError(f"it has no {name}")
        return found

    if root.tag != "bmap" or not re.fullmatch(r"[12]\.\d+", root.get("version", "")):
        raise ValueError("it is not a bmap of version 1 or 2")
    algorithm = (root.findtext("ChecksumType") or "sha1").strip()
    if algorithm not in ("md5", "sha1", "sha256", "sha512"):
        raise ValueError(f"its checksums are of an unknown kind, {algorithm[:40]}")
    own = (root.findtext("BmapFileChecksum") or root.findtext("BmapFileSHA1") or "").strip().encode()
    if own and hashlib.new(algorithm, text.replace(own, b"0" * len(own), 1)).hexdigest().encode() != own:
        raise ValueError("it does not match its own checksum")
    block, size = int(field("BlockSize")), int(field("ImageSize"))
    if block <= 0 or block % 512:
        raise ValueError(f"its block size is {block}")
    extents: list[Extent] = []
    for element in root.iterfind("BlockMap/Range"):
        first, _, last = (element.text or "").partition("-")
        start, end = int(first) * block, min((int(last or first) + 1) * block, size)
        if not (extents[-1].end if extents else 0) <= start < end:
            raise ValueError(f"the range {first.strip()} is out of order, or past the end of the image")
        extents.append(Extent(start, end, element.get("chksum") or element.get("sha1")))
    if not extents or sum(-(-(each.end - each.start) // block) for each in extents) != int(field("MappedBlocksCount")):
        raise ValueError("its ranges do not add up to MappedBlocksCount")
    return BlockMap(path, size, algorithm, tuple(extents))
