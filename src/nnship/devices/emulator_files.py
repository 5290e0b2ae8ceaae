"""What the emulator installs: qemu, and a root with a C and C++ runtime no newer than the board's."""

from collections.abc import Sequence
from pathlib import Path

from nnship import paths
from nnship.files import cached_folder, digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

_QEMU_SUITE = "bookworm"
_QEMU = {"arm64": "usr/bin/qemu-aarch64-static", "armhf": "usr/bin/qemu-arm-static"}
_MESA = ("libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri")


def qemu(abi: str, progress: Progress) -> Path:
    def fill(folder: Path) -> None:
        from nnship.debian import debs
        from nnship.engines.packages import downloaded

        with (
            progress.step("Installing the emulator"),
            downloaded(_QEMU_SUITE, ["qemu-user-static"], dependencies=False) as files,
        ):
            debs.unpack(files, folder, lambda name: name in _QEMU.values())

    return cached_folder(paths.cache("emulator", f"qemu-{_QEMU_SUITE}"), fill, progress) / _QEMU[abi]


def runtime(toolchain: Toolchain, progress: Progress) -> Path:
    if toolchain.sysroot:
        from nnship.engines.sysroot_copy import ensure_sysroot

        return ensure_sysroot(toolchain, progress)
    if toolchain.conda:
        return _conda_root(toolchain, progress)
    return debian_root(toolchain, toolchain.runtime, False, f"the {toolchain.abi} C and C++ runtime", progress)


def runtime_with_mesa(toolchain: Toolchain, progress: Progress) -> Path:
    """The same, with a software OpenGL ES driver."""
    purpose = "Mesa's software renderer for the emulator"
    return debian_root(toolchain, (*toolchain.runtime, *_MESA), True, purpose, progress)


def debian_root(toolchain: Toolchain, names: Sequence[str], dependencies: bool, what: str, progress: Progress) -> Path:
    def fill(folder: Path) -> None:
        from nnship.debian import debs
        from nnship.engines.packages import downloaded
        from nnship.engines.sysroot_copy import make_runnable

        with (
            progress.step(f"Installing {what}"),
            downloaded(toolchain.suite, names, toolchain.abi, dependencies) as files,
        ):
            debs.unpack(files, folder, lambda name: "/gconv/" not in name)
        make_runnable(folder, toolchain.abi)

    return cached_folder(paths.cache("emulator", f"{toolchain.suite}-{toolchain.abi}-{digest(names)}"), fill, progress)


def _conda_root(toolchain: Toolchain, progress: Progress) -> Path:
    specs = [spec for spec in toolchain.conda if spec.startswith("sysroot_")]
    final, below = paths.cache("emulator", f"conda-{digest(specs)}"), Path(toolchain.triplet, "sysroot")

    def fill(folder: Path) -> None:
        from nnship.engines import conda
        from nnship.engines.sysroot_copy import make_runnable

        with progress.step(f"Installing glibc {toolchain.glibc} for the emulator"):
            conda.install(specs, folder, final)
        make_runnable(folder / below, toolchain.abi)

    return cached_folder(final, fill, progress) / below
