"""Debian's development packages for the board's architecture, unpacked for an application to build against."""

import re
from collections.abc import Sequence
from pathlib import Path

from nnship import archives, paths
from nnship.boards.profile import ANDROID
from nnship.debian import debs
from nnship.engines.packages import downloaded
from nnship.errors import BuildError, InputError
from nnship.files import cached_folder, digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

LICENSES = "licenses"
# The toolchain has its own C and C++ runtime, which these must not shadow.
_RUNTIME = re.compile(r"(libc6(-dev)?|libc-dev-bin|linux-libc-dev|libgcc-.*|libstdc\+\+.*|(gcc|cpp|g\+\+)(-.*)?)_")
_KEPT = ("lib/", "usr/lib/", "usr/include/", "usr/share/")


def unpacked_packages(names: Sequence[str], toolchain: Toolchain, progress: Progress) -> Path:
    """With all that they depend on. Each package's copyright file is in licenses/."""
    if toolchain.abi == ANDROID:
        raise InputError("Debian's packages cannot serve an Android build", "take `application.packages` out")
    root = paths.cache("toolchains", f"packages-{digest([toolchain.suite, toolchain.abi, sorted(names)])}")

    def fill(folder: Path) -> None:
        with (
            progress.step(f"Fetching Debian's {', '.join(names)} for {toolchain.abi}"),
            downloaded(toolchain.suite, names, toolchain.abi) as files,
        ):
            for deb in (deb for deb in files if not _RUNTIME.match(deb.name)):
                with debs.contents(deb) as archive:
                    archives.extract(archive, folder, _place)
        debs.unpack([], folder)  # makes the links relative
        for described in (path for path in folder.rglob("*.pc") if not path.is_symlink()):
            text = described.read_text(errors="replace")
            described.write_text(re.sub(r"(=|-[IL])(?=/usr\b)", lambda found: f"{found[1]}{root}", text))

    try:
        return cached_folder(root, fill, progress)
    except BuildError as error:
        if "Unable to locate" not in error.message and "no installation candidate" not in error.message:
            raise
        hint = f"correct `application.packages`; the names are those of Debian {toolchain.suite} for {toolchain.abi}"
        raise InputError(error.message, hint) from None


def library_folders(root: Path) -> list[Path]:
    return [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*"), root / "usr/lib"]


def _place(name: str) -> str | None:
    if found := re.fullmatch(r"usr/share/doc/([^/]+/copyright)", name):
        return f"{LICENSES}/{found[1]}"
    return name if name.startswith(_KEPT) and not re.match(r"usr/share/(doc|man|info|locale)/", name) else None
