"""Toolchain definitions, and the choice of one for a board."""

from dataclasses import dataclass
from pathlib import Path

from nnship import versions
from nnship.boards import profile as profiles
from nnship.boards.profile import Profile
from nnship.config import catalog, document, schema
from nnship.errors import InputError, nearest


def _word(value: object) -> str:
    return str(schema.matching(r"[a-z0-9][a-z0-9+._-]*", "a Debian name")(schema.text(value).lower()))


_FIELDS: dict[str, schema.Validator] = {
    "schema": schema.format_version(1),
    "description": schema.prose,
    "abi": profiles.abi,
    "suite": _word,
    "triplet": _word,
    "gcc": schema.integer(8, 99),
    "glibc": profiles.glibc_version,
    "libstdcxx": profiles.glibcxx_version,
    "packages": schema.listing(_word, split=True),
    "runtime": schema.listing(_word, split=True),
}


@dataclass(frozen=True)
class Toolchain:
    name: str
    description: str
    abi: str
    suite: str
    triplet: str
    gcc: int
    glibc: str
    libstdcxx: str
    packages: tuple[str, ...]
    runtime: tuple[str, ...]

    def tool(self, name: str) -> str:
        return f"{self.triplet}-{name}"

    def fits(self, board: Profile) -> bool:
        return (
            self.abi == board.abi
            and versions.at_most(self.glibc, board.glibc)
            and versions.at_most(self.libstdcxx, board.libstdcxx)
        )

    def __str__(self) -> str:
        return f"{self.name} ({self.abi}, glibc {self.glibc}, GLIBCXX {self.libstdcxx})"


def load_toolchains() -> dict[str, Toolchain]:
    return {name: _load(name, path) for name, path in catalog.named_files(*catalog.folders("toolchains")).items()}


def newest_that_fits(board: Profile) -> Toolchain | None:
    fitting = [toolchain for toolchain in load_toolchains().values() if toolchain.fits(board)]
    return max(fitting, key=lambda toolchain: (versions.parts(toolchain.glibc), toolchain.gcc), default=None)


def choose_toolchain(board: Profile) -> Toolchain:
    known = load_toolchains()
    if board.toolchain and board.toolchain.lower() not in known:
        raise InputError(
            f"{board.name}: unknown toolchain '{board.toolchain}'; {nearest(board.toolchain, known)}",
            "correct `toolchain` in the profile, or leave it out",
        )
    chosen = known[board.toolchain.lower()] if board.toolchain else newest_that_fits(board)
    if chosen is None or not chosen.fits(board):
        raise InputError(
            f"{board.name} ({board.abi}, glibc {board.glibc}, GLIBCXX {board.libstdcxx}) could not load what "
            f"{chosen or ' or '.join(map(str, known.values()))} builds",
            "add a toolchain no newer than the board to toolchains/ (docs/profiles.md), or use a newer OS image",
        )
    return chosen


def _load(name: str, path: Path) -> Toolchain:
    file = document.read(path)
    settings = schema.validate(file, _FIELDS, required=_FIELDS.keys() - {"description"})
    document.refuse_problems([file], "correct the toolchain file; docs/profiles.md lists every setting")
    del settings["schema"]
    return Toolchain(name, settings.pop("description", ""), **settings)
