"""An application's wheels for one board: resolved once, locked by hash, and unpacked in the cache."""

import configparser
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nnship import archives
from nnship.abi import ElfHeader
from nnship.boards.profile import Profile
from nnship.build.application.requirements import Requirements, Unresolved, download, name_and_version
from nnship.build.application.settings import WHEELS_LOCK
from nnship.cache import Area, cached_folder, locked, scratch
from nnship.config import document, schema
from nnship.errors import InputError
from nnship.fetch import gathered
from nnship.files import digest, files_below, sha256_file, write_text
from nnship.plan.components import components_of
from nnship.plan.wheels import wheels_among
from nnship.progress import Progress
from nnship.seals import quick_damage

SITE, SCRIPTS = "site-packages", "bin"  # the folders of an unpacked wheel
_FILES = schema.mapping(
    schema.matching(r"\w[\w.]*-\w[\w.!+]*-[\w.-]+\.whl", "a wheel's file name"),
    schema.matching(r"[0-9a-f]{64}", "a SHA-256"),
)
_TARGET = schema.record(
    {"requirements": schema.text, "wheels": lambda value: _FILES(value or {})}, ["requirements", "wheels"]
)
_LAUNCHER = "#!/usr/bin/env python3\nimport sys\nfrom {module} import {first}\nsys.exit({function}())\n"


@dataclass(frozen=True)
class UnpackedWheel:
    file: str
    sha256: str
    folder: Path

    @property
    def name(self) -> str:
        return name_and_version(self.file)[0]

    @property
    def version(self) -> str:
        return name_and_version(self.file)[1]


def wheels_for(requirements: Requirements, board: Profile, project: Path, progress: Progress) -> list[UnpackedWheel]:
    """The wheels to ship, without those that the board's bundle has. They are locked in the folder `project`."""
    if requirements.is_empty:
        return []
    options = [option.value for component in components_of(board) for option in component.options]
    in_bundle = {name_and_version(wheel.file) for wheel in wheels_among(options)}
    path, target = project / WHEELS_LOCK, f"python{board.python}-{board.abi}-glibc{board.glibc}"
    title = f"the wheels for {board.name}'s Python {board.python}"
    with locked(f"wheels-{digest(project.resolve())}", progress):
        lock = _read_lock(path)
        key, files = lock.get(target, ("", {}))
        if key != requirements.key:
            with progress.step(f"Resolving {title}"), scratch() as folder:
                got = _resolved(requirements, board, folder, [set(map(name_and_version, files)) - in_bundle, in_bundle])
                files = _keep(got, board, in_bundle, progress)
            write_text(path, _lock_text(lock | {target: (requirements.key, files)}))
            progress.note(f"Locked {title} in {path}; commit that file")
    files = {file: sha256 for file, sha256 in files.items() if name_and_version(file) not in in_bundle}
    if lacking := {file: sha256 for file, sha256 in files.items() if not _is_cached(_folder(sha256, board))}:
        with progress.step(f"Fetching {title}"), scratch() as folder:
            _keep(download(requirements.pinned_to(lacking), board, folder, ["--no-deps"]), board, set(), progress)
    return [UnpackedWheel(file, sha256, _folder(sha256, board)) for file, sha256 in files.items()]


def _resolved(
    requirements: Requirements, board: Profile, folder: Path, preferred: Sequence[set[tuple[str, str]]]
) -> list[Path]:
    """Keeps to the `preferred` versions if it can. It gives up the first set of them first."""
    for start in range(len(preferred)):
        pins = dict(pin for pins in preferred[start:] for pin in sorted(pins))
        # A version that the requirements pin anew must not cost the others theirs.
        exact = (re.match(r"([\w.-]+)(\[.*\])? *==", line) for line in requirements.lines)
        own = {re.sub(r"[_.]+", "-", found[1]).lower() for found in exact if found}
        wishes = [f"{name}=={version}" for name, version in pins.items() if name not in own]
        if preferred[start] and wishes:
            with suppress(Unresolved):
                wishing = replace(requirements, constraints=[*requirements.constraints, *wishes])
                return download(wishing, board, folder / str(start))
    return download(requirements, board, folder / "free")


def _keep(files: Sequence[Path], board: Profile, unused: set[tuple[str, str]], progress: Progress) -> dict[str, str]:
    """Unpacks downloaded wheels into the cache, and returns the hash of each."""
    hashes = {file.name: sha256_file(file) for file in files}
    for file in files:
        gathered.keep(file, f"{gathered.WHEELS}/{file.name}")
        if name_and_version(file.name) not in unused:
            cached_folder(_folder(hashes[file.name], board), partial(_unpack, file, board), progress)
    return hashes


def _folder(sha256: str, board: Profile) -> Path:
    return Area.SOURCES.path(f"wheel-{board.abi}-{sha256[:24]}")


def _is_cached(folder: Path) -> bool:
    return folder.is_dir() and not quick_damage(folder)


def _unpack(wheel: Path, board: Profile, folder: Path) -> None:
    """Lays a wheel out as an installer would, with nothing in it that names this host."""
    folder = folder.resolve()
    try:
        with zipfile.ZipFile(wheel) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > archives.MOST_BYTES:
                raise zipfile.BadZipFile(archives.TOO_LARGE)
            for entry in (entry for entry in archive.infolist() if not entry.is_dir()):
                if name := _place(entry.filename):
                    (path := archives.inside(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(entry) as data, path.open("wb") as file:
                        shutil.copyfileobj(data, file)
                    path.chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
        launchers = dict(_launchers(folder / SITE))
    except (zipfile.BadZipFile, configparser.Error, *archives.DAMAGE) as error:
        raise InputError(f"{wheel.name} is not a sound wheel: {error}", "choose another version of it") from None
    for name, text in launchers.items():
        (folder / SCRIPTS).mkdir(exist_ok=True)
        (folder / SCRIPTS / name).write_text(text)
    for script in files_below(folder / SCRIPTS):
        script.write_bytes(re.sub(rb"\A#!pythonw?\b.*", b"#!/usr/bin/env python3", script.read_bytes()))
        script.chmod(0o755)
    # Some wheels carry a library for each kind of machine, and choose as they load.
    abis = {path: header.abi for path in files_below(folder) if (header := ElfHeader.read(path))}
    for path in (path for path, abi in abis.items() if abi != board.abi and board.abi in abis.values()):
        path.unlink()


def _place(name: str) -> str | None:
    if not (found := re.fullmatch(r"[^/]+\.data/(\w+)/(.+)", name)):
        return f"{SITE}/{name}"
    return {"purelib": f"{SITE}/{found[2]}", "platlib": f"{SITE}/{found[2]}", "scripts": f"{SCRIPTS}/{found[2]}"}.get(
        found[1]
    )


def _launchers(site: Path) -> Iterator[tuple[str, str]]:
    """The name and text of each command that the wheel declares, such as `gunicorn`."""
    declared = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    declared.optionxform = str  # type: ignore[assignment,method-assign]
    declared.read(site.glob("*.dist-info/entry_points.txt"), encoding="utf-8")
    for name, target in declared["console_scripts"].items() if "console_scripts" in declared else ():
        if re.fullmatch(r"\w[\w.+-]*", name) and (found := re.match(r"([\w.]+) *: *((\w+)[\w.]*)", target)):
            yield name, _LAUNCHER.format(module=found[1], function=found[2], first=found[3])


def _read_lock(path: Path) -> dict[str, tuple[str, dict[str, str]]]:
    """For each kind of board, the key of the requirements and the hash of each wheel."""
    if not path.exists():
        return {}
    file, fields = (
        document.read(path),
        {"schema": schema.format_version(1), "boards": schema.mapping(schema.text, _TARGET)},
    )
    settings = schema.validate(file, fields, list(fields))
    document.refuse_problems([file], "restore that file from version control, or remove it to resolve the wheels again")
    return {name: (entry["requirements"], entry["wheels"]) for name, entry in settings["boards"].items()}


def _lock_text(lock: Mapping[str, tuple[str, Mapping[str, str]]]) -> str:
    lines = ["# Written by nnship. Commit it, so that every build ships the same wheels.", "schema: 1", "boards:"]
    for target, (key, files) in sorted(lock.items()):
        lines += [f"  {target}:", f"    requirements: {key}", "    wheels:"]
        lines += [f"      {file}: {sha256}" for file, sha256 in sorted(files.items())]
    return "\n".join(lines) + "\n"
