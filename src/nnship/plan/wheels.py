"""The pinned wheels of recipes/wheels.yaml, and the choice of one for a board."""

import re
import sys
from collections.abc import Container
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache

from nnship import paths, versions
from nnship.abi import Abi
from nnship.boards.profile import Profile
from nnship.config import document
from nnship.errors import InputError
from nnship.plan.choice import Choice
from nnship.plan.toolchains import choose_toolchain

C_LIBRARY = "c-library:"  # a use of a wheel
_FILE_NAME = re.compile(
    r"(?P<project>\w+)-(?P<version>\d[\w.]*)-(?:cp3(?P<minor>\d+)|py[\w.]+)-\w+-"
    r"(?P<platform>any|manylinux(?:2014|_2_(?P<glibc>\d+))_(?P<machine>\w+))[\w.]*\.whl"
)


@dataclass(frozen=True)
class Wheel:
    """A wheel's file, pinned by its hash. One of pure Python has an empty `abi` and `glibc`."""

    file: str
    sha256: str
    project: str
    version: str
    python: str
    platform: str  # as pip names it
    abi: str
    glibc: str
    libstdcxx: str = ""  # the newest GLIBCXX version that its files need, if any

    @classmethod
    def named(cls, file: str, sha256: str) -> "Wheel":
        """The wheel that a file's name describes. One for any Python 3 is taken to be for the running one."""
        found = _FILE_NAME.fullmatch(file)
        abi = Abi.of_machine(found["machine"]) if found and found["machine"] else None
        if not found or (found["machine"] and not abi):
            raise ValueError(f"{file} is not the name of a wheel for one of our Linux ABIs")
        python = f"3.{found['minor'] or sys.version_info.minor}"
        glibc = f"2.{found['glibc'] or 17}" if abi else ""
        project = found["project"].replace("_", "-")
        return cls(file, sha256, project, found["version"], python, found["platform"], abi or "", glibc)

    def fits(self, board: Profile) -> bool:
        return self.python == board.python and self.loads_on(board)

    def loads_on(self, board: Profile) -> bool:
        """Whether the board can load its libraries, whatever its Python."""
        if self.abi != board.abi or not versions.at_most(self.glibc, board.glibc):
            return False
        return not self.libstdcxx or versions.at_most(self.libstdcxx, board.libstdcxx)

    def as_option(self, use: str = "") -> Choice:
        """The option that tells a component's recipe to take it, perhaps for one `use` among several."""
        return Choice(f"{use}{self.file}={self.sha256}", "the first pinned wheel that fits the board")


@cache
def pinned_wheels() -> tuple[Wheel, ...]:
    pins = document.read(paths.DATA / "recipes" / "wheels.yaml").data

    def needs(file: str) -> dict[str, str]:
        return next((found for pattern, found in pins["needs"].items() if fnmatch(file, pattern)), {})

    return tuple(replace(Wheel.named(file, sha256), **needs(file)) for file, sha256 in pins["wheels"].items())


def wheels_among(options: Container[str], use: str = "") -> list[Wheel]:
    """The wheels that a recipe's options name."""
    return [wheel for wheel in pinned_wheels() if wheel.as_option(use).value in options]


def library_wheel_for(board: Profile, project: str, version: str = "") -> Wheel | None:
    """The wheel to take a project's C library from, which needs no Python."""
    found = [each for each in pinned_wheels() if each.project == project and version in ("", each.version)]
    found = [each for each in found if each.loads_on(board) and each.loads_on(_as_built(board))]
    return next((each for each in found if each.fits(board)), next(iter(found), None))


def needs_of(project: str, board: Profile) -> str:
    """Says why no library of the project serves the board."""
    wheel = next((each for each in pinned_wheels() if (each.project, each.abi) == (project, board.abi)), None)
    if not wheel:
        return f"its makers publish it for 64-bit Linux, and the board is {board.abi}"
    owner, has = ("the board's toolchain", _as_built(board)) if wheel.loads_on(board) else ("the board", board)
    needed, found = (f"glibc {each.glibc} and GLIBCXX {each.libstdcxx}" for each in (wheel, has))
    return f"it needs {needed}, and {owner} has {found}"


def _as_built(board: Profile) -> Profile:
    """The board with its toolchain's libraries, which a runner is linked with and proved on."""
    toolchain = choose_toolchain(board)
    return replace(board, glibc=toolchain.glibc or board.glibc, libstdcxx=toolchain.libstdcxx or board.libstdcxx)


def require_python(board: Profile, purpose: str) -> str:
    if not board.python:
        raise InputError(
            f"{purpose} needs the board's Python, and the profile {board.name} does not say which that is",
            "add `python: 3.11`, or whatever `python3 --version` prints on the board, to the profile",
        )
    return board.python


def wheel_for(board: Profile, *projects: str) -> Wheel:
    """The wheel that fits the board, from the first of `projects` that has one."""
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
        f"there are wheels for {choices}" if floors else "use --via parser, which needs no wheel, or a 64-bit OS image",
    )
