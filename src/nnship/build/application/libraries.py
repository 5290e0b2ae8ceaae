"""Debian's development packages for the board's architecture, unpacked for an application to build against."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from nnship.abi import Abi
from nnship.build.application.opencv import complete_opencv
from nnship.cache import Area, cached_folder
from nnship.debian import debs
from nnship.debian.control import read_control
from nnship.engines.packages import UnknownPackage, downloaded
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

LICENSES = "licenses"
# The toolchain has its own C and C++ runtime, which these must not shadow.
_RUNTIME = re.compile(r"(libc6(-dev)?|libc-dev-bin|linux-libc-dev|libgcc-.*|libstdc\+\+.*|(gcc|cpp|g\+\+)(-.*)?)_")
_KEPT = ("lib/", "usr/lib/", "usr/include/", "usr/share/")
_INDEX = "packages.json"
_LAYOUT = 2  # raise it when the cached folders change shape


@dataclass(frozen=True, order=True)
class DebianPackage:
    name: str
    version: str
    architecture: str
    source: str
    suite: str


def unpacked_packages(names: Sequence[str], toolchain: Toolchain, progress: Progress) -> Path:
    """A cached folder of the packages and all that they depend on. Each package's copyright file is in licenses/."""
    if toolchain.abi == Abi.ANDROID_ARM64:
        raise InputError("Debian's packages cannot serve an Android build", "take `application.packages` out")
    root = Area.TOOLCHAINS.path(f"packages-{digest([toolchain.library_suite, toolchain.abi, sorted(names), _LAYOUT])}")

    def fill(folder: Path) -> None:
        with (
            progress.step(f"Fetching Debian's {', '.join(names)} for {toolchain.abi}"),
            downloaded(toolchain.library_suite, names, toolchain.abi) as files,
        ):
            _unpack([file for file in files if not _RUNTIME.match(file.name)], toolchain.library_suite, folder)
        for described in (path for path in folder.rglob("*.pc") if not path.is_symlink()):
            text = described.read_text(errors="replace")
            described.write_text(re.sub(r"(=|-[IL])(?=/usr\b)", lambda found: f"{found[1]}{root}", text))
        complete_opencv(folder, root)

    try:
        return cached_folder(root, fill, progress)
    except UnknownPackage as error:
        source = f"Debian {toolchain.library_suite} for {toolchain.abi}"
        raise InputError(error.message, f"correct `application.packages`; the names are those of {source}") from None


def library_folders(root: Path) -> list[Path]:
    return [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*"), root / "usr/lib"]


def private_folders(root: Path) -> list[Path]:
    """Folders such as pulseaudio/, whose libraries only a run path leads to."""
    return sorted({path.parent for path in root.glob("usr/lib/*-linux-*/*/lib*.so*")})


def owners_in(root: Path) -> dict[Path, DebianPackage]:
    """The package that each file came from."""
    owners, top = dict[Path, DebianPackage](), root.resolve()
    for fields, names in json.loads((root / _INDEX).read_text()):
        owners |= dict.fromkeys((top / name for name in names), DebianPackage(*fields))
    return owners


def _unpack(files: Sequence[Path], suite: str, root: Path) -> None:
    controls, placed = [read_control(file) for file in files], dict[Path, list[str]]()

    def in_turn() -> Iterator[Path]:
        for file in files:
            placed[file] = []
            yield file

    def place(name: str) -> str | None:
        if found := _place(name):
            placed[next(reversed(placed))].append(found)
        return found

    debs.unpack(in_turn(), root, place=place)
    # The packages' own scripts would make these, as for libblas.so.3. The highest priority wins.
    for _, link, target in sorted((each for control in controls for each in control.alternatives), reverse=True):
        path, real = root / link.lstrip("/"), root / target.lstrip("/")
        if _place(link.lstrip("/")) and ".." not in link and real.exists() and not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.path.relpath(real, path.parent))
    index = []
    for file, control in zip(files, controls, strict=True):
        name, version, architecture, source = map(control.field, ("Package", "Version", "Architecture", "Source"))
        package = DebianPackage(name, version, architecture, source.partition(" ")[0] or name, suite)
        index.append((astuple(package), [each for each in placed[file] if not each.startswith("usr/share/")]))
    (root / _INDEX).write_text(json.dumps(index))


def _place(name: str) -> str | None:
    if found := re.fullmatch(r"usr/share/doc/([^/]+/copyright)", name):
        return f"{LICENSES}/{found[1]}"
    return name if name.startswith(_KEPT) and not re.match(r"usr/share/(doc|man|info|locale)/", name) else None
