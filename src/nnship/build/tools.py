"""What a recipe needs beyond the toolchain: code generators and headers, from Debian's packages in the cache.

A package is pinned to its upstream version, as NAME=VERSION*, since Debian's own revisions come and go.
"""

import platform
from collections.abc import Sequence
from pathlib import Path

from nnship import paths
from nnship.build.compile.driver import Driver
from nnship.debian import debs
from nnship.debian.loader import is_library, loader_command
from nnship.engines.packages import downloaded
from nnship.files import cached_folder, digest


def generator(driver: Driver, suite: str, package: str, program: str, data: Sequence[str] = ()) -> list[str]:
    """The command line that starts it in `driver.root`. The folders in `data` are below inputs/PROGRAM."""

    def fill(folder: Path) -> None:
        with downloaded(suite, [package]) as files:
            debs.unpack(files, folder, lambda name: name.startswith((f"usr/bin/{program}", *data)) or is_library(name))

    root = cached_folder(paths.cache("toolchains", f"{program}-{digest([suite, package, data])}"), fill)
    place = _as_input(driver, program, root)
    return [*loader_command(root, place, platform.machine()), f"{place}/usr/bin/{program}"]


def headers(driver: Driver, suite: str, package: str) -> str:
    """The folder that holds a package's headers for the board's architecture, relative to `driver.root`."""
    name, abi = package.partition("=")[0], driver.engine.toolchain.abi

    def fill(folder: Path) -> None:
        with downloaded(suite, [package], abi, dependencies=False) as files:
            debs.unpack(files, folder, lambda name: name.startswith("usr/include/"))

    root = cached_folder(paths.cache("toolchains", f"{name}-{digest([suite, package, abi])}"), fill)
    return f"{_as_input(driver, name, root)}/usr/include"


def _as_input(driver: Driver, name: str, folder: Path) -> str:
    (driver.root / "inputs" / name).symlink_to(folder)
    driver.readable = [*driver.readable, folder]
    return f"inputs/{name}"
