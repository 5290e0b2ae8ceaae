"""The pinned wheels of recipes/wheels.yaml, and the choice of one for a board."""

import re
from dataclasses import dataclass
from functools import cache

from nnship import paths, versions
from nnship.boards.profile import Profile
from nnship.config import document
from nnship.errors import InputError

_ABIS = {"aarch64": "arm64", "armv7l": "armhf", "x86_64": "amd64"}
_FILE_NAME = re.compile(r"(\w+)-([\d.]+)-cp3(\d+)-\w+-(manylinux(?:2014|_2_(\d+))_(\w+))[\w.]*\.whl")


@dataclass(frozen=True)
class Wheel:
    file: str
    sha256: str
    project: str
    version: str
    python: str
    platform: str  # as pip names it
    abi: str
    glibc: str

    def fits(self, board: Profile) -> bool:
        return (self.abi, self.python) == (board.abi, board.python) and versions.at_most(self.glibc, board.glibc)


@cache
def pinned_wheels() -> tuple[Wheel, ...]:
    pins: dict[str, str] = document.read(paths.DATA / "recipes" / "wheels.yaml").data["wheels"]
    return tuple(_described(file, sha256) for file, sha256 in pins.items())


def require_python(board: Profile, purpose: str) -> str:
    if not board.python:
        raise InputError(
            f"{purpose} needs the board's Python, and the profile {board.name} does not say which that is",
            "add `python: 3.11`, or whatever `python3 --version` prints on the board, to the profile",
        )
    return board.python


def wheel_for(board: Profile, *projects: str) -> Wheel:
    """Of the first of `projects` that has one."""
    python = require_python(board, projects[0])
    known = [wheel for project in projects for wheel in pinned_wheels() if wheel.project == project]
    if fitting := next((wheel for wheel in known if wheel.fits(board)), None):
        return fitting
    # Oldest glibc last, so that it is the one kept.
    ordered = sorted(known, key=lambda wheel: versions.parts(wheel.glibc), reverse=True)
    floors = {wheel.python: wheel.glibc for wheel in ordered if wheel.abi == board.abi}
    choices = ", ".join(f"Python {each} from glibc {floors[each]}" for each in sorted(floors, key=versions.parts))
    raise InputError(
        f"no pinned wheel of {projects[0]} fits {board.name} ({board.abi}, glibc {board.glibc}, Python {python})",
        f"there are wheels for {choices}" if floors else "use a 64-bit OS image, or leave this component out",
    )


def _described(file: str, sha256: str) -> Wheel:
    found = _FILE_NAME.fullmatch(file)
    assert found, f"{file} is not the name of a CPython wheel for Linux"
    project, version, minor, platform, glibc_minor, machine = found.groups()
    glibc = f"2.{glibc_minor or 17}"
    return Wheel(file, sha256, project.replace("_", "-"), version, f"3.{minor}", platform, _ABIS[machine], glibc)
