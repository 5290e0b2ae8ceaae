"""Which libraries a file loads. It reads only the dynamic section, since OpenCV alone brings over a hundred files."""

import struct
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from nnship.abi import ElfHeader

_ORIGIN = b"$ORIGIN\0"


@dataclass(frozen=True)
class Loading:
    needed: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # its absolute run paths
    offsets: tuple[int, ...] = ()  # of those in the file


def loading_of(path: Path) -> Loading:
    """Any file but a dynamic ELF one loads nothing. The audit names those that are damaged."""
    if not path.is_file() or not ElfHeader.read(path):
        return Loading()
    try:
        with path.open("rb") as file:
            dynamic = next(ELFFile(file).iter_segments("PT_DYNAMIC"), None)
            if not isinstance(dynamic, DynamicSegment):
                return Loading()
            tags, strings = list(dynamic.iter_tags()), dynamic.get_table_offset("DT_STRTAB")[1] or 0
    except (ELFError, struct.error, ValueError, OverflowError, AssertionError, TypeError, OSError):
        return Loading()
    paths = {
        strings + tag["d_val"]: text for tag in tags if (text := getattr(tag, "runpath", getattr(tag, "rpath", "")))
    }
    absolute = {at: text for at, text in paths.items() if text.startswith("/") and len(text) >= len(_ORIGIN) - 1}
    needed = tuple(getattr(tag, "needed") for tag in tags if tag["d_tag"] == "DT_NEEDED")  # noqa: B009
    return Loading(needed, tuple(folder for text in absolute.values() for folder in text.split(":")), tuple(absolute))


def relocated(path: Path, loading: Loading) -> Path | bytes:
    """The library as it is shipped. A run path to a private folder of Debian's becomes one to its own folder."""
    if not loading.offsets:
        return path
    data = bytearray(path.read_bytes())
    for offset in loading.offsets:
        data[offset : offset + len(_ORIGIN)] = _ORIGIN
    return bytes(data)
