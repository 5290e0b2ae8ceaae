"""qemu-user with the board's CPU model, page size, and C and C++ runtime. It needs no compiler and no root."""

import os
import platform
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from nnship import paths
from nnship.boards.profile import Profile
from nnship.devices.device import Outcome
from nnship.errors import InputError
from nnship.files import cached_folder, digest
from nnship.plan.toolchains import Toolchain, choose_toolchain
from nnship.progress import SILENT, Progress

QEMU_SUITE = "bookworm"
_QEMU = {"arm64": "usr/bin/qemu-aarch64-static", "armhf": "usr/bin/qemu-arm-static"}
_MESA = ("libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri")
_X86_MACHINES = (b"\x3e\0", b"\x03\0")
# Kills the program's whole group once our end of descriptor $1 closes, which even kill -9 does.
_LIFELINE = 'line=$1; shift; (read -r _ </dev/fd/$line; kill -KILL 0) >/dev/null 2>&1 & exec "$@"'


class Emulator:
    name = "emulator"
    emulated = True

    def __init__(self, board: Profile, progress: Progress = SILENT) -> None:
        self._qemu: list[str] = []
        self._environment = {"PATH": os.defpath, "LC_ALL": "C"}
        if board.abi == "amd64":
            _require_x86_host(board)
            self.cpu, self.emulated = "x86-64", False
            return
        toolchain = choose_toolchain(board)
        qemu = cached_folder(qemu_folder(), lambda folder: _install_qemu(folder, progress), progress)
        runtime = cached_folder(
            runtime_folder(toolchain), lambda to: _install_runtime(toolchain, to, progress), progress
        )
        self.cpu = board.big_core.qemu
        self._qemu = [str(qemu / _QEMU[board.abi]), "-cpu", self.cpu, "-p", str(board.page_size), "-L", str(runtime)]
        if board.gles:
            mesa = cached_folder(mesa_folder(toolchain), lambda to: _install_mesa(toolchain, to, progress), progress)
            self._qemu[-1] = str(mesa)
            self._environment |= {
                "__EGL_VENDOR_LIBRARY_DIRS": str(mesa / "usr/share/glvnd/egl_vendor.d"),
                "LIBGL_DRIVERS_PATH": str(mesa / "usr/lib" / toolchain.triplet / "dri"),
                "LIBGL_ALWAYS_SOFTWARE": "1",
                "MESA_SHADER_CACHE_DISABLE": "true",
            }

    def command(self, argv: Sequence[str]) -> list[str]:
        """The host's command line for `argv`. Arm programs go through qemu, and the host's run as they are."""
        return [*self._qemu, *argv] if _is_arm_program(argv[0]) else list(argv)

    def run(self, argv: Sequence[str], timeout: float) -> Outcome:
        watched, held = os.pipe()
        # Nothing of the user's, such as LD_LIBRARY_PATH, may help a bundle that would fail on the board.
        process = subprocess.Popen(
            ["/bin/sh", "-c", f"ulimit -c 0; {_LIFELINE}", "sh", str(watched), *self.command(argv)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self._environment,
            pass_fds=[watched],
            start_new_session=True,
            text=True,
            errors="replace",
        )
        with process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                return Outcome(128 + signal.SIGKILL, "", "", timed_out=True)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                os.close(watched)
                os.close(held)
        return Outcome(process.returncode if process.returncode >= 0 else 128 - process.returncode, stdout, stderr)

    def put(self, local: Path, remote: str) -> None:
        shutil.copytree(local, remote, symlinks=True, dirs_exist_ok=True)

    def get(self, remote: str, names: Sequence[str], local: Path) -> None:
        for name in names:
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            if Path(remote, name).is_dir():
                shutil.copytree(Path(remote, name), local / name, symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy(Path(remote, name), local / name)

    @contextmanager
    def scratch(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="nnship-") as folder:
            yield folder


def qemu_folder() -> Path:
    return paths.cache("emulator", f"qemu-{QEMU_SUITE}")


def runtime_folder(toolchain: Toolchain) -> Path:
    return paths.cache("emulator", f"{toolchain.suite}-{toolchain.abi}-{digest(toolchain.runtime)}")


def mesa_folder(toolchain: Toolchain) -> Path:
    """The C and C++ runtime again, with a software OpenGL ES driver."""
    return paths.cache("emulator", f"{toolchain.suite}-{toolchain.abi}-{digest([toolchain.runtime, _MESA])}")


def _require_x86_host(board: Profile) -> None:
    if platform.machine() != "x86_64":
        raise InputError(
            f"{board.name} is for x86-64 desktops, and this host is {platform.machine()}",
            "use an Arm board's profile, such as rpi4",
        )


def _install_qemu(folder: Path, progress: Progress) -> None:
    from nnship.debian import debs
    from nnship.engines.packages import downloaded

    with (
        progress.step("Installing the emulator"),
        downloaded(QEMU_SUITE, ["qemu-user-static"], dependencies=False) as files,
    ):
        debs.unpack(files, folder, lambda name: name in _QEMU.values())


def _install_runtime(toolchain: Toolchain, folder: Path, progress: Progress) -> None:
    from nnship.debian import debs
    from nnship.engines.packages import downloaded

    with (
        progress.step(f"Installing the {toolchain.abi} C and C++ runtime"),
        downloaded(toolchain.suite, toolchain.runtime, toolchain.abi, dependencies=False) as files,
    ):
        debs.unpack(files, folder, lambda name: "/gconv/" not in name)
    _finish_root(folder)


def _install_mesa(toolchain: Toolchain, folder: Path, progress: Progress) -> None:
    from nnship.debian import debs
    from nnship.engines.packages import downloaded

    with (
        progress.step("Installing Mesa's software renderer for the emulator"),
        downloaded(toolchain.suite, [*toolchain.runtime, *_MESA], toolchain.abi) as files,
    ):
        debs.unpack(files, folder, lambda name: "/gconv/" not in name)
    _finish_root(folder)


def _finish_root(folder: Path) -> None:
    # From Debian 13 on, /lib is a link that another package brings.
    if not (folder / "lib").exists():
        (folder / "lib").symlink_to("usr/lib")
    # Without one here, qemu would show the program the host's cache of libraries.
    (folder / "etc").mkdir(exist_ok=True)
    (folder / "etc" / "ld.so.cache").touch()


def _is_arm_program(program: str) -> bool:
    if "/" not in program or not os.path.isfile(program):
        return False
    with open(program, "rb") as file:
        header = file.read(20)
    return header.startswith(b"\x7fELF") and header[18:] not in _X86_MACHINES
