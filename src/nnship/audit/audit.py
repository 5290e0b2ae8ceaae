"""Audits a bundle, folder, archive or single file against a board."""

import os
import shutil
import tarfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nnship import archives
from nnship.abi import ELF_MAGIC
from nnship.audit import closure, policy, rules
from nnship.audit.elf import ARCHIVE_MAGIC, Damaged, Elf, read_elf
from nnship.audit.finding import Finding
from nnship.boards.profile import Profile
from nnship.bundle import manifest
from nnship.bundle.application import SITE_PACKAGES, ShippedApplication
from nnship.errors import InputError
from nnship.files import files_below, temporary_directory

_HINT = "give a bundle, a folder, an ELF file, or a tar or zip archive"


@dataclass(frozen=True)
class Audit:
    files: int
    findings: tuple[Finding, ...]


def audit(path: Path, board: Profile, provided: Collection[str] = (), setting: str = "--provided") -> Audit:
    """Finds what would not load.

    `provided` names libraries that the board has beyond its C and C++ runtime, and `setting` is where users list them.
    """
    if path.is_dir():
        result = _audit_folder(path.resolve(), board, provided, setting)
    elif not path.is_file():
        raise InputError(f"there is no file or folder {path}", _HINT)
    elif _start(path).startswith((ELF_MAGIC, ARCHIVE_MAGIC)):
        result = _audit_files([path.resolve()], path.resolve().parent, Path("/"), board, provided, setting)
    else:
        with temporary_directory() as folder:
            _unpack(path, Path(folder).resolve())
            result = _audit_folder(Path(folder).resolve(), board, provided, setting)
    if not result.files and not result.findings:
        raise InputError(f"{path} holds no ELF file, so there is nothing to audit", _HINT)
    return result


def _audit_folder(folder: Path, board: Profile, provided: Collection[str], setting: str) -> Audit:
    root = manifest.find_root(folder)
    base = root or folder
    files = [path for path in files_below(base) if not path.is_symlink()]
    application = ShippedApplication.within(manifest.read(root)) if root else None
    result = _audit_files(
        files, base, base, board, [*provided, *(application.provided if application else ())], setting
    )
    changed = [Finding(name, "manifest", cause) for name, cause in manifest.differences(root)] if root else []
    # Many wheels keep a run path of their maker's machine. It leads nowhere, and their users cannot mend it.
    kept = [it for it in result.findings if not (it.rule == "run-path" and it.file.startswith(f"{SITE_PACKAGES}/"))]
    return Audit(result.files, tuple(sorted([*kept, *changed])))


def _audit_files(
    files: list[Path], base: Path, within: Path, board: Profile, provided: Collection[str], setting: str
) -> Audit:
    findings = []

    def report(path: Path, rule: str, message: str) -> None:
        findings.append(Finding(os.path.relpath(path, base), rule, message))

    @cache
    def read(path: Path) -> Elf | None:
        try:
            return read_elf(path) if path.is_relative_to(within) and path.is_file() else None
        except Damaged as damage:
            report(path, "damaged", f"it is not a whole ELF file: {damage}")
            return None

    followed = closure.follow(files, read, {*policy.system_libraries(board.abi), *provided})
    elves = {path: elf for path in followed.reached if (elf := read(path))}
    defined = {name for elf in elves.values() for name in elf.cxx_exports}
    for path, elf in elves.items():
        carried = {name for by, name in followed.carried if by == path}
        for rule, message in (*rules.check(elf, board, carried), *rules.lock_policy(elf, board, defined)):
            report(path, rule, message)
    for path, name in followed.missing:
        if elves[path].machine == board.abi.machine_name:
            report(path, "closure", f"it needs {name}, {_why_missing(name, elves, base, setting)}")
    return Audit(len(elves), tuple(sorted(findings)))


def _why_missing(name: str, elves: dict[Path, Elf], base: Path, setting: str) -> str:
    for path, elf in sorted(elves.items()):
        if name in (elf.soname, path.name):
            shown = os.path.relpath(path, base)
            if (path.parent / name).is_file() and not os.path.isabs(_link_target(path.parent / name)):
                return f"which is at {shown}, where no $ORIGIN run path leads"
            return f"but no relative link of that name leads to {shown}"
    return f"which does not come along; add it, or name it with {setting} if the board has it"


def _link_target(path: Path) -> str:
    return os.readlink(path) if path.is_symlink() else ""


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _unpack(path: Path, folder: Path) -> None:
    try:
        if _start(path).startswith(b"PK"):
            _unzip(path, folder)
        else:
            archives.extract_file(path, folder)
    except (*archives.DAMAGE, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as an archive: {str(error).splitlines()[0]}", _HINT) from None


def _unzip(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > archives.MOST_BYTES or len(entries) > archives.MOST_ENTRIES:
            raise tarfile.TarError(archives.TOO_LARGE)
        for entry in entries:
            target = archives.inside(folder, entry.filename)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            if (entry.external_attr >> 28) == 0o12:  # a symbolic link
                target.symlink_to(os.fsdecode(archive.read(entry)))
            else:
                with archive.open(entry) as data, target.open("wb") as file:
                    shutil.copyfileobj(data, file)
