"""The roots that the emulator runs programs against, with a C and C++ runtime no newer than the board's."""

from collections.abc import Sequence
from pathlib import Path

from nnship.cache import Area, cached_folder
from nnship.engines.packages import DebianPackages
from nnship.engines.sysroot_copy import ensure_sysroot, make_runnable
from nnship.files import digest
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

_MESA = ("libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri")


def runtime(toolchain: Toolchain, progress: Progress) -> Path:
    if toolchain.sysroot:
        return ensure_sysroot(toolchain, progress)
    if toolchain.conda:
        return _conda_root(toolchain, progress)
    return debian_root(toolchain, toolchain.runtime, False, f"the {toolchain.abi} C and C++ runtime", progress)


def runtime_with_mesa(toolchain: Toolchain, progress: Progress) -> Path:
    """A root with the C and C++ runtime and a software OpenGL ES driver."""
    purpose = "Mesa's software renderer for the emulator"
    return debian_root(toolchain, (*toolchain.runtime, *_MESA), True, purpose, progress)


def without_the_hosts_caches(root: Path) -> Path:
    """A view of `root` with blanks over the host's description of its CPU caches, on which Arm runtimes crash."""
    hidden = sorted(Path("/sys/devices/system/cpu").glob("cpu*/cache/index*/level"))

    def fill(folder: Path) -> None:
        for entry in root.iterdir():
            if entry.name != "sys":
                (folder / entry.name).symlink_to(entry)
        for path in (folder / each.parent.relative_to("/") for each in hidden):
            path.mkdir(parents=True)
            for name in ("level", "size", "shared_cpu_list"):
                (path / name).touch()

    return cached_folder(Area.EMULATOR.path(f"view-{digest([root, hidden])}"), fill)


def debian_root(toolchain: Toolchain, names: Sequence[str], dependencies: bool, what: str, progress: Progress) -> Path:
    """A cached root of Debian's packages that qemu can run programs against. `what` names it for the user."""
    packages = DebianPackages(
        toolchain.library_suite, names, toolchain.abi, dependencies, keep=lambda path: "/gconv/" not in path
    )
    folder = Area.EMULATOR.path(f"{toolchain.library_suite}-{toolchain.abi}-{digest(names)}")
    return packages.cached(folder, f"Installing {what}", progress, lambda root: make_runnable(root, toolchain.abi))


def _conda_root(toolchain: Toolchain, progress: Progress) -> Path:
    specs = [spec for spec in toolchain.conda if spec.startswith("sysroot_")]
    final, below = Area.EMULATOR.path(f"conda-{digest(specs)}"), Path(toolchain.triplet, "sysroot")

    def fill(folder: Path) -> None:
        from nnship.engines import conda

        with progress.step(f"Installing glibc {toolchain.glibc} for the emulator"):
            conda.install(specs, folder, final)
        make_runnable(folder / below, toolchain.abi)

    return cached_folder(final, fill, progress) / below
