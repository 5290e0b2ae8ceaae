"""Debian's programs, unpacked in the cache and started on their own C library. Nothing is installed."""

import platform
from collections.abc import Sequence
from pathlib import Path

from nnship import paths
from nnship.files import cached_folder, digest
from nnship.progress import Progress

CACHE = "device-tools"


def host_program(suite: str, package: str, program: str, progress: Progress) -> list[str]:
    """The command line that starts `program`, a path inside the package."""

    def fill(folder: Path) -> None:
        from nnship.debian import debs
        from nnship.engines.packages import downloaded

        with progress.step(f"Fetching Debian's {package}"), downloaded(suite, [package]) as files:
            debs.unpack(files, folder, lambda name: name == program or is_library(name))

    root = cached_folder(paths.cache(CACHE, f"{package}-{digest([suite, program])}"), fill, progress)
    return [*loader_command(root, str(root), platform.machine()), str(root / program)]


def loader_command(root: Path, seen_as: str, machine: str) -> Sequence[str]:
    """Debian's loader below `root`, which the machine that runs it knows as `seen_as`."""
    folders = [f"{top}/{machine}-linux-gnu{below}" for top in ("lib", "usr/lib") for below in ("", "/android")]
    loader = next(path for name in folders for path in (root / name).glob("ld-linux*")).relative_to(root)
    return [f"{seen_as}/{loader}", "--library-path", ":".join(f"{seen_as}/{name}" for name in folders)]


def is_library(name: str) -> bool:
    return ".so" in name and "-linux-gnu/" in name and "/gconv/" not in name and "/perl" not in name
