"""An older Debian's C and C++ libraries, unpacked for a newer compiler to build against. None of its programs runs."""

import os
from pathlib import Path

from nnship.cache import Area
from nnship.engines.packages import DebianPackages
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress


def target_root(toolchain: Toolchain) -> Path:
    suite, abi = toolchain.target_suite, toolchain.abi
    return Area.TOOLCHAINS.path(f"target-{suite}-{abi}-{digest(toolchain.target_packages)}")


def ensure_target_root(toolchain: Toolchain, progress: Progress) -> None:
    def finish(root: Path) -> None:
        # A user's sysroot may lack it, and the compiler's own needs a newer glibc.
        folder = gcc_libraries(toolchain, root)
        (folder / "libgcc_s.so.1").symlink_to(os.path.relpath(next(root.glob("**/libgcc_s.so.1")), folder))

    packages = DebianPackages(
        toolchain.target_suite, toolchain.target_packages, toolchain.abi, keep=lambda path: "/gconv/" not in path
    )
    packages.cached(target_root(toolchain), f"Unpacking the libraries of {toolchain.name}", progress, finish)


def gcc_libraries(toolchain: Toolchain, root: Path) -> Path:
    """The folder of libstdc++, libgcc and their like. It is named after the version of GCC that they came with."""
    found = sorted(root.glob(f"usr/lib/gcc/{toolchain.triplet}/*/libstdc++.a"))
    if len(found) != 1:
        raise InputError(
            f"the `target_packages` of {toolchain.name} hold {len(found)} C++ libraries for {toolchain.triplet}",
            "name exactly one package such as libstdc++-10-dev there",
        )
    return found[0].parent


def cxx_headers(toolchain: Toolchain, root: Path) -> list[str]:
    version = gcc_libraries(toolchain, root).name
    names = (f"c++/{version}", f"{toolchain.triplet}/c++/{version}", f"c++/{version}/backward")
    return [str(root / "usr/include" / name) for name in names]
