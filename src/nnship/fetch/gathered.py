"""The folder that `gather` fills with a build's downloads, and from which a build with no network takes them.

Both are named by variables, since recipes download too, in Conan's process.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from nnship.errors import BuildError
from nnship.files import replacing, sha256_file, write_text
from nnship.paths import expanded

SETTING, FILLING = "NNSHIP_SOURCES", "NNSHIP_GATHER_INTO"
PACKAGES, WHEELS, CONDA = "debian", "wheels", "conda"  # source archives lie at the top


def being_filled() -> Path | None:
    return Path(os.environ[FILLING]) if os.environ.get(FILLING) else None


def part(name: str) -> Path | None:
    """That part of the user's folder, if it has one. Nothing is taken from a folder while one is being filled."""
    folder = expanded(Path(os.environ.get(SETTING, ""), name)).absolute()
    return folder if os.environ.get(SETTING) and not being_filled() and folder.is_dir() else None


def keep(file: Path, name: str) -> None:
    """Copies a download to the folder that is being filled, if there is one."""
    if folder := being_filled():
        with replacing(folder / name) as partial:
            shutil.copyfile(file, partial)


def keep_packages(request: str, files: Sequence[Path]) -> None:
    if folder := being_filled():
        for file in files:
            keep(file, f"{PACKAGES}/{file.name}")
        write_text(folder / PACKAGES / f"{request}.sha256", "".join(f"{sha256_file(it)}  {it.name}\n" for it in files))


def packages_for(request: str) -> list[Path] | None:
    """The package files that apt gave for the same request, if the user's folder has them."""
    if not (folder := part(PACKAGES)) or not (listing := folder / f"{request}.sha256").is_file():
        return None
    files = {folder / name: sha256 for sha256, name in map(str.split, listing.read_text().splitlines())}
    for file in (file for file, sha256 in files.items() if not file.is_file() or sha256_file(file) != sha256):
        raise BuildError(f"{file} is missing or damaged", "copy the folder again, or run `gather` again")
    return list(files)
