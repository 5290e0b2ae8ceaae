"""Toolchain definitions, and the choice of one for a board."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import cast

from nnship import versions
from nnship.boards import profile as profiles
from nnship.boards.profile import ANDROID, Profile
from nnship.config import catalog, document, schema
from nnship.errors import InputError, nearest
from nnship.files import digest
from nnship.plan.ndk import find_ndk
from nnship.plan.sysroots import read_sysroot
from nnship.results.manifest import ToolchainJson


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
    "target_suite": _word,
    "target_packages": schema.listing(_word, split=True),
    "conda": schema.listing(schema.matching(r"[\w.+-]+=[\w.+=-]+", "a package with its version, as in NAME=1.2")),
}
_FOLDER = "toolchains"
_REQUIRED = ("schema", "abi", "suite", "triplet", "packages")
_REQUIRED_ON_LINUX = ("gcc", "glibc", "libstdcxx")
_TARGET = ("target_suite", "target_packages")
_PATHS = ("sysroot", "ndk")


@dataclass(frozen=True)
class Toolchain:
    """A compiler with its C library, and the Debian packages that a build needs beside them."""

    name: str
    description: str
    abi: str
    suite: str
    triplet: str
    gcc: int = 0  # on Android, the version of the NDK's clang
    glibc: str = ""
    libstdcxx: str = ""
    packages: tuple[str, ...] = ()
    runtime: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()  # the compiler and its C library, where they are not Debian's
    # The rest comes from the board's profile.
    sysroot: str = ""
    sysroot_key: str = ""
    ndk: str = ""
    ndk_revision: str = ""
    android_api: int = 0
    # From the toolchain's file: an older Debian, whose C and C++ libraries take the place of the compiler's own.
    target_suite: str = ""
    target_packages: tuple[str, ...] = ()

    @property
    def library_suite(self) -> str:
        """The Debian suite whose libraries its programs link and run against."""
        return self.target_suite or self.suite

    @property
    def ships_cxx_library(self) -> bool:
        """Whether its C++ library goes into the bundle, being newer than the boards that it is for."""
        return bool(self.conda) or self.abi == ANDROID

    def tool(self, name: str) -> str:
        return f"{self.triplet}-{name}"

    def identity(self) -> ToolchainJson:
        """Its settings as a manifest has them, with no path of this machine."""
        return cast(ToolchainJson, {name: value for name, value in vars(self).items() if value and name not in _PATHS})

    @property
    def key(self) -> str:
        """A digest of the settings that change the bytes."""
        return digest({name: value for name, value in self.identity().items() if name != "description"})

    def misfit(self, board: Profile) -> str | None:
        """Why the board could not load what this builds."""
        if self.abi != board.abi:
            return f"it builds for {self.abi}"
        if not versions.at_most(self.glibc, board.glibc):
            return f"it needs glibc {self.glibc}"
        if not self.ships_cxx_library and not versions.at_most(self.libstdcxx, board.libstdcxx):
            return f"it needs GLIBCXX {self.libstdcxx}"
        return None

    def fits(self, board: Profile) -> bool:
        return self.misfit(board) is None


def load_toolchains() -> dict[str, Toolchain]:
    files = catalog.named_files(*catalog.folders(_FOLDER))
    return {name: _load(name, path, path.stat().st_mtime_ns if path.exists() else 0) for name, path in files.items()}


def is_shipped(toolchain: Toolchain) -> bool:
    """Whether it is nnship's own, and not a file of the user's."""
    *users, _ = catalog.folders(_FOLDER)
    return toolchain.name not in catalog.named_files(*users)


def newest_that_fits(board: Profile) -> Toolchain | None:
    """The best toolchain for a board. One that uses the board's C++ library wins over a newer one that does not."""
    return max(
        (toolchain for toolchain in load_toolchains().values() if toolchain.fits(board)),
        key=lambda each: (not each.ships_cxx_library, versions.parts(each.glibc), each.gcc),
        default=None,
    )


def choose_toolchain(board: Profile) -> Toolchain:
    if board.abi == ANDROID:
        return _with_ndk(_named_or_newest(board), board)
    if not board.sysroot:
        return _named_or_newest(board)
    sysroot = read_sysroot(board)
    # The compiler's own libraries link against the sysroot's C library, so that is their ceiling.
    chosen = _named_or_newest(replace(board, glibc=sysroot.glibc))
    return replace(chosen, glibc=sysroot.glibc, sysroot=str(sysroot.folder), sysroot_key=sysroot.key)


def explain_choice(board: Profile, chosen: Toolchain) -> str:
    if board.abi == ANDROID:
        found = f"NDK {chosen.ndk_revision}" if chosen.ndk else "no NDK was found"
        return f"Android's API level {board.android_api}; {found}"
    why = "the profile names it" if board.toolchain else "the newest that fits"
    reasons = [f"{why}: the board has glibc {board.glibc} and GLIBCXX {board.libstdcxx}"]
    if chosen.sysroot:
        reasons.append(f"the C library is the sysroot's, glibc {chosen.glibc}")
    if chosen.ships_cxx_library:
        reasons.append(f"its libstdc++ (GLIBCXX {chosen.libstdcxx}) goes into the bundle")
    return "; ".join([*reasons, *_misfits(replace(board, glibc=chosen.glibc) if chosen.sysroot else board)])


def _misfits(board: Profile) -> list[str]:
    same_abi = [each for each in load_toolchains().values() if each.abi == board.abi]
    return [f"not {each.name}, since {why}" for each in same_abi if (why := each.misfit(board))]


def _named_or_newest(board: Profile) -> Toolchain:
    known = load_toolchains() if board.toolchain else {}
    if board.toolchain and board.toolchain.lower() not in known:
        raise InputError(
            f"{board.name}: unknown toolchain '{board.toolchain}'; {nearest(board.toolchain, known)}",
            "correct `toolchain` in the profile, or leave it out",
        )
    chosen = known[board.toolchain.lower()] if board.toolchain else newest_that_fits(board)
    described = f"{board.name} ({board.abi}, glibc {board.glibc}, GLIBCXX {board.libstdcxx})"
    if chosen is None:
        raise InputError(
            f"{described} could not load what any toolchain builds: {'; '.join(_misfits(board))}",
            "add a toolchain no newer than the board to toolchains/ (docs/toolchains.md), or use a newer OS image",
        )
    if why := chosen.misfit(board):
        raise InputError(
            f"{described} could not load what {chosen.name} builds: {why}", "take `toolchain` out of the profile"
        )
    return chosen


def _with_ndk(toolchain: Toolchain, board: Profile) -> Toolchain:
    toolchain = replace(toolchain, android_api=board.android_api)
    if ndk := find_ndk(board):
        return replace(toolchain, ndk=str(ndk.folder), ndk_revision=ndk.revision, gcc=ndk.clang)
    return toolchain


@cache
def _load(name: str, path: Path, modified: int) -> Toolchain:
    file = document.read(path)
    settings = schema.validate(file, _FIELDS, required=_REQUIRED)
    given = set(map(document.fold, file.data))
    on_linux = _REQUIRED_ON_LINUX if "conda" in given else (*_REQUIRED_ON_LINUX, "runtime")
    wanted: tuple[str, ...] = () if settings.get("abi") == ANDROID else on_linux
    if given.intersection(_TARGET):
        wanted = (*wanted, *_TARGET)
        if "conda" in given or settings.get("abi") == ANDROID:
            file.complain((), "`target_suite` and `target_packages` are for Debian's compilers only")
    for missing in (each for each in wanted if each not in given):
        file.complain((), f"'{missing}' is missing")
    if "conda" in settings and not any(spec.startswith("sysroot_") for spec in settings["conda"]):
        file.complain(("conda",), "conda: name the sysroot_ package too, since it decides the glibc")
    document.refuse_problems([file], "correct the toolchain file; docs/toolchains.md lists every setting")
    del settings["schema"]
    return Toolchain(name, settings.pop("description", ""), **settings)
