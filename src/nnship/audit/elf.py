"""What the dynamic loader would read from an ELF file. Section headers are not needed."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from elftools.common.exceptions import ELFError
from elftools.common.utils import struct_parse
from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"
ARCHIVE_MAGIC = b"!<arch>\n"
_MACHINES = {183: "AArch64", 40: "32-bit Arm", 62: "x86-64", 3: "x86", 243: "RISC-V"}
_HARD_FLOAT = 0x400


class Damaged(Exception):
    pass


@dataclass(frozen=True)
class Requirement:
    library: str
    version: str
    symbols: tuple[str, ...]


@dataclass(frozen=True)
class Elf:
    machine: str
    loadable: bool = False
    hard_float: bool = False
    interpreter: str | None = None
    soname: str | None = None
    needed: tuple[str, ...] = ()
    run_paths: tuple[str, ...] = ()
    run_paths_are_inherited: bool = False  # DT_RPATH is; DT_RUNPATH is not
    requirements: tuple[Requirement, ...] = ()
    page_limit: int = 0  # the largest page size that it loads with


def machine_of(header: bytes) -> str:
    if len(header) < 20:
        raise Damaged("it ends inside its header")
    big_endian = header[5] == 2
    code = int.from_bytes(header[18:20], "big" if big_endian else "little")
    return ("big-endian " if big_endian else "") + _MACHINES.get(code, f"machine {code}")


def read_elf(path: Path) -> Elf | None:
    """None for a file that is neither ELF nor a static library of ELF objects."""
    with path.open("rb") as file:
        header = file.read(20)
        try:
            if header.startswith(ARCHIVE_MAGIC):
                return next((Elf(machine_of(start)) for start in _member_starts(file) if start[:4] == MAGIC), None)
            return _read(ELFFile(file), machine_of(header), path.stat().st_size) if header[:4] == MAGIC else None
        except (ELFError, struct.error, ValueError, OverflowError, AssertionError, TypeError, OSError) as error:
            raise Damaged(str(error) or "its tables make no sense") from None


def _member_starts(file: BinaryIO) -> Iterator[bytes]:
    position = file.seek(len(ARCHIVE_MAGIC))
    while len(entry := file.read(80)) == 80:
        yield entry[60:]
        size = abs(int(entry[48:58]))
        position = file.seek(position + 60 + size + size % 2)


def _read(elf: Any, machine: str, size: int) -> Elf:
    segments = list(elf.iter_segments())
    loads = [segment for segment in segments if segment["p_type"] == "PT_LOAD"]
    dynamic = next((segment for segment in segments if segment["p_type"] == "PT_DYNAMIC"), None)
    # Object files have no segments, and files of debug symbols have empty ones.
    if not loads or (dynamic is not None and not dynamic["p_filesz"]):
        return Elf(machine)
    if any(load["p_offset"] + load["p_filesz"] > size for load in loads if load["p_filesz"]):
        raise Damaged("it is cut short")
    tags = list(dynamic.iter_tags()) if dynamic is not None else []

    def texts(kind: str) -> list[str]:
        return [getattr(tag, kind) for tag in tags if tag.entry.d_tag == f"DT_{kind.upper()}"]

    return Elf(
        machine=machine,
        loadable=True,
        hard_float=bool(elf["e_flags"] & _HARD_FLOAT),
        interpreter=next((each.get_interp_name() for each in segments if each["p_type"] == "PT_INTERP"), None),
        soname=next(iter(texts("soname")), None),
        needed=tuple(texts("needed")),
        run_paths=tuple(entry for paths in texts("runpath") or texts("rpath") for entry in paths.split(":")),
        run_paths_are_inherited=not texts("runpath"),
        requirements=tuple(_requirements(elf, dynamic)) if dynamic is not None else (),
        page_limit=min(map(_page_limit, loads)),
    )


def _page_limit(load: Any) -> int:
    shift = load["p_vaddr"] - load["p_offset"]
    return int(min(load["p_align"], shift & -shift) if shift else load["p_align"])


def _requirements(elf: Any, dynamic: Any) -> Iterator[Requirement]:
    position = dynamic.get_table_offset("DT_VERNEED")[1]
    if position is None:
        return
    strings = dynamic._get_stringtable()
    symbols = _symbols_by_version(elf, dynamic, strings)
    while True:
        need = struct_parse(elf.structs.Elf_Verneed, elf.stream, position)
        entry = position + need["vn_aux"]
        for _ in range(need["vn_cnt"]):
            version = struct_parse(elf.structs.Elf_Vernaux, elf.stream, entry)
            names = tuple(sorted(symbols.get(version["vna_other"], ())))
            yield Requirement(strings.get_string(need["vn_file"]), strings.get_string(version["vna_name"]), names)
            entry += version["vna_next"]
        if not need["vn_next"]:
            return
        position += need["vn_next"]


def _symbols_by_version(elf: Any, dynamic: Any, strings: Any) -> dict[int, list[str]]:
    table = elf.get_section_by_name(".dynsym")
    # An empty GNU hash table cannot tell the count, so the section is asked first.
    count = table.num_symbols() if table is not None else dynamic.num_symbols()
    order, size = "<" if elf.little_endian else ">", elf.structs.Elf_Sym.sizeof()
    elf.stream.seek(dynamic.get_table_offset("DT_VERSYM")[1])
    versions = struct.unpack(f"{order}{count}H", elf.stream.read(2 * count))
    elf.stream.seek(dynamic.get_table_offset("DT_SYMTAB")[1])
    entries = elf.stream.read(size * count)
    found: dict[int, list[str]] = {}
    for index, version in enumerate(versions):
        if version > 1:
            (name,) = struct.unpack_from(f"{order}I", entries, index * size)
            found.setdefault(version & 0x7FFF, []).append(strings.get_string(name))
    return found
