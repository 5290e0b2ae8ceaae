"""Debian's programs, unpacked in the cache and started on their own C library. Nothing is installed."""

import platform
from pathlib import Path

from nnship import paths
from nnship.debian.loader import is_library, loader_command
from nnship.files import cached_folder, digest
from nnship.progress import Progress

__all__ = ["CACHE", "host_program", "is_library", "loader_command"]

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
