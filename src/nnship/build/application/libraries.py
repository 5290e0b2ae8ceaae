"""Debian's development packages for the board's architecture, unpacked for an application to build against."""

import re
from collections.abc import Sequence
from pathlib import Path

from nnship.abi import Abi
from nnship.cache import Area
from nnship.engines.packages import DebianPackages, UnknownPackage
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

LICENSES = "licenses"
# The toolchain has its own C and C++ runtime, which these must not shadow.
_RUNTIME = re.compile(r"(libc6(-dev)?|libc-dev-bin|linux-libc-dev|libgcc-.*|libstdc\+\+.*|(gcc|cpp|g\+\+)(-.*)?)_")
_KEPT = ("lib/", "usr/lib/", "usr/include/", "usr/share/")


def unpacked_packages(names: Sequence[str], toolchain: Toolchain, progress: Progress) -> Path:
    """A cached folder of the packages and all that they depend on. Each package's copyright file is in licenses/."""
    if toolchain.abi == Abi.ANDROID_ARM64:
        raise InputError("Debian's packages cannot serve an Android build", "take `application.packages` out")
    root = Area.TOOLCHAINS.path(f"packages-{digest([toolchain.library_suite, toolchain.abi, sorted(names)])}")
    packages = DebianPackages(
        toolchain.library_suite, names, toolchain.abi, keep_package=lambda file: not _RUNTIME.match(file), place=_place
    )

    def relocate_pkg_config(folder: Path) -> None:
        for described in (path for path in folder.rglob("*.pc") if not path.is_symlink()):
            text = described.read_text(errors="replace")
            described.write_text(re.sub(r"(=|-[IL])(?=/usr\b)", lambda found: f"{found[1]}{root}", text))

    try:
        title = f"Fetching Debian's {', '.join(names)} for {toolchain.abi}"
        return packages.cached(root, title, progress, relocate_pkg_config)
    except UnknownPackage as error:
        source = f"Debian {toolchain.library_suite} for {toolchain.abi}"
        raise InputError(error.message, f"correct `application.packages`; the names are those of {source}") from None


def library_folders(root: Path) -> list[Path]:
    return [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*"), root / "usr/lib"]


def _place(name: str) -> str | None:
    if found := re.fullmatch(r"usr/share/doc/([^/]+/copyright)", name):
        return f"{LICENSES}/{found[1]}"
    return name if name.startswith(_KEPT) and not re.match(r"usr/share/(doc|man|info|locale)/", name) else None
