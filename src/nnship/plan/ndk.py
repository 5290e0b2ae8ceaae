"""Finding the Android NDK that the user points to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from nnship.abi import Abi
from nnship.boards.profile import Profile
from nnship.errors import BuildError, InputError
from nnship.paths import expanded

SETTINGS = ("ANDROID_NDK_HOME", "ANDROID_NDK_ROOT")
LLVM = "toolchains/llvm/prebuilt/linux-x86_64"
_OLDEST = 25  # before it, GNU binutils and libgcc were still part of a link
_HINT = f"unpack a Linux NDK, r{_OLDEST} or later, and name its folder with `ndk` in the profile or with {SETTINGS[0]}"


@dataclass(frozen=True)
class Ndk:
    folder: Path
    revision: str
    clang: int


def find_ndk(board: Profile) -> Ndk | None:
    named = board.ndk or next(filter(None, map(os.environ.get, SETTINGS)), None)
    if not named:
        return None
    folder = expanded(named).resolve()
    revision = _found(folder / "source.properties", r"Pkg\.Revision *= *(\d+[\w.-]*)")
    clang = _found(folder / LLVM / "AndroidVersion.txt", r"^(\d+)\.")
    if not revision:
        raise InputError(f"{folder} is not an Android NDK: it has no source.properties with a revision", _HINT)
    if not clang or not (folder / LLVM / "bin/clang++").exists():
        raise InputError(f"the NDK in {folder} has no compiler for Linux hosts in {LLVM}", _HINT)
    if int(re.split(r"\D", revision)[0]) < _OLDEST:
        raise InputError(f"the NDK in {folder} is too old: its revision is {revision}", _HINT)
    if not (folder / LLVM / f"sysroot/usr/lib/{Abi.ANDROID_ARM64.spec.triplet}/{board.android_api}").is_dir():
        raise InputError(
            f"NDK {revision} has no libraries for API level {board.android_api}",
            "lower `android_api` in the profile, or use a newer NDK",
        )
    return Ndk(folder, revision, int(clang))


def no_ndk() -> BuildError:
    return BuildError("building for Android needs an NDK, and none was named", _HINT)


def _found(path: Path, pattern: str) -> str | None:
    found = re.search(pattern, path.read_text(errors="replace")) if path.is_file() else None
    return found[1] if found else None
