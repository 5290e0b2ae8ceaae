"""Which qemu-user emulates a board, and the plug-in with which it counts instructions.

Debian 12's is the usual one, since it has both ABIs, every host and large pages. conda-forge's has the newer cores.
"""

import platform
import subprocess
from pathlib import Path

from nnship import paths
from nnship.abi import Abi
from nnship.boards.cpus import CORES
from nnship.boards.profile import Profile
from nnship.cache import Area, cached_folder
from nnship.debian.loader import is_library, loader_command
from nnship.devices.debian_programs import host_program
from nnship.engines.packages import DebianPackages
from nnship.errors import BuildError
from nnship.files import digest
from nnship.progress import Progress

_SUITE = "bookworm"
# The static builds cannot load a plug-in.
_PROGRAMS = [f"usr/bin/qemu-{abi.spec.qemu_arch}" for abi in Abi if abi.spec.qemu_arch]
_NEWER = "qemu-execve-aarch64 10.2.*"
# The model for each core that only the newer QEMU has. A V2 has the instructions and the vector length of an N2.
_NEWER_MODELS = {
    "cortex-a55": "cortex-a55",
    "neoverse-v1": "neoverse-v1",
    "neoverse-n2": "neoverse-n2",
    "neoverse-v2": "neoverse-n2",
}
_PLUGIN = paths.PACKAGE / "devices" / "instruction_clock.c"


def cpu_model(board: Profile) -> str | None:
    """QEMU's name for the CPU that stands for the board's fastest core. Android has none."""
    return _newer_model(board) or board.emulator_cpu


def is_newer(board: Profile) -> bool:
    return _newer_model(board) is not None


def _newer_model(board: Profile) -> str | None:
    # It is built only for x86-64 hosts, and gives a program the host's page size.
    if board.abi != Abi.ARM64 or Abi.of_host() != Abi.AMD64 or board.page_size != 4096:
        return None
    return next((model for core, model in _NEWER_MODELS.items() if CORES[core] is board.big_core), None)


def qemu_for(board: Profile, progress: Progress) -> Path:
    return _conda_forges(progress) if is_newer(board) else qemu(board.abi, progress)


def qemu(abi: str, progress: Progress) -> Path:
    """A script that starts Debian's qemu on Debian's own libraries."""

    def add_launchers(root: Path) -> None:
        loader, option, libraries = loader_command(root, "$ORIGIN/../..", platform.machine())
        for program in _PROGRAMS:
            start = f"\"${{0%/*}}/{loader.removeprefix('$ORIGIN/../../')}\" {option} '{libraries}'"
            (launcher := root / Path(program).name).write_text(f'#!/bin/sh\nexec {start} "${{0%/*}}/{program}" "$@"\n')
            launcher.chmod(0o755)

    packages = DebianPackages(_SUITE, ["qemu-user"], keep=lambda path: path in _PROGRAMS or is_library(path))
    root = packages.cached(
        Area.EMULATOR.path(f"qemu-user-{_SUITE}"), "Installing the emulator", progress, add_launchers
    )
    return root / f"qemu-{Abi(abi).spec.qemu_arch}"


def _conda_forges(progress: Progress) -> Path:
    final = Area.EMULATOR.path(f"qemu-conda-{digest(_NEWER)}")

    def fill(folder: Path) -> None:
        from nnship.engines import conda

        with progress.step("Installing the emulator for newer cores"):
            conda.install([_NEWER], folder, final, without=("sysroot_", "kernel-headers_"))  # 500 MB that we never use

    return cached_folder(final, fill, progress) / "bin" / "qemu-execve-aarch64"


def counting_plugin(board: Profile, progress: Progress) -> Path:
    """The plug-in for the board's qemu. Debian's tcc compiles it, so the host needs no compiler."""
    interface, name = 2 if is_newer(board) else 1, "instruction_clock.so"

    def fill(folder: Path) -> None:
        tcc = host_program(_SUITE, "tcc", "usr/bin/tcc", progress)
        argv = [*tcc, "-shared", "-nostdlib", f"-DINTERFACE={interface}", "-o", str(folder / name), str(_PLUGIN)]
        if (done := subprocess.run(argv, capture_output=True, text=True, env={})).returncode:
            raise BuildError(
                f"cannot compile the emulator's plug-in: {done.stderr.strip()[-300:]}",
                "run `clean --all`, then this again",
            )

    key = digest([_PLUGIN.read_text(), interface])
    return cached_folder(Area.EMULATOR.path(f"plugin-{key}"), fill, progress) / name
