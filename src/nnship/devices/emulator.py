"""qemu-user with the board's CPU model, page size, and C and C++ runtime. It needs no compiler and no root."""

import copy
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from nnship import versions
from nnship.abi import EM_386, EM_X86_64, Abi, ElfHeader
from nnship.boards.profile import Profile
from nnship.devices import emulator_files, qemu
from nnship.devices.device import Outcome
from nnship.errors import InputError
from nnship.files import temporary_directory
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import SILENT, Progress

# Kills the program's whole group once our end of descriptor $1 closes, which even kill -9 does.
_LIFELINE = 'line=$1; shift; (read -r _ </dev/fd/$line; kill -KILL 0) >/dev/null 2>&1 & exec "$@"'


class Emulator:
    name = "emulator"
    emulated = True

    def __init__(self, board: Profile, progress: Progress = SILENT) -> None:
        self._qemu: list[str] = []
        self._environment = {"PATH": os.defpath, "LC_ALL": "C"}
        self._board = board
        if (cpu := qemu.cpu_model(board)) is None:
            raise InputError(
                f"{board.name} is Android, which the emulator cannot run",
                "give --device adb:SERIAL; `adb devices` lists them",
            )
        if board.abi == Abi.AMD64:
            self.cpu, self.emulated = "x86-64", False
            return
        toolchain = choose_toolchain(board)
        self.cpu, self.root = cpu, emulator_files.runtime(toolchain, progress)
        program = qemu.qemu_for(board, progress)
        # Mesa comes with Debian's C library, which only Debian's own toolchains share.
        if board.gles and not (toolchain.conda or toolchain.sysroot):
            mesa = self.root = emulator_files.runtime_with_mesa(toolchain, progress)
            self._environment |= {
                "__EGL_VENDOR_LIBRARY_DIRS": str(mesa / "usr/share/glvnd/egl_vendor.d"),
                "LIBGL_DRIVERS_PATH": str(mesa / "usr/lib" / toolchain.triplet / "dri"),
                "LIBGL_ALWAYS_SOFTWARE": "1",
                "MESA_SHADER_CACHE_DISABLE": "true",
            }
        # With larger pages than the host's, qemu corrupts the libraries that an older loader maps, or any on `max`.
        large_pages_work = versions.at_most("2.35", toolchain.glibc) and not board.sve
        pages = ["-p", str(board.page_size)] if large_pages_work and board.page_size != 4096 else []
        view = emulator_files.without_the_hosts_caches(self.root)
        self._qemu = [str(program), "-cpu", self.cpu, *pages, "-L", str(view)]

    def counting(self, progress: Progress = SILENT) -> "Emulator":
        """The same emulator, but each program's clocks count its instructions."""
        plugin = str(qemu.counting_plugin(self._board, progress))
        counting = copy.copy(self)
        counting._qemu = [*self._qemu, "-plugin", f"file={plugin.replace(',', ',,')}"]
        return counting

    def command(self, argv: Sequence[str]) -> list[str]:
        """The host's command line for `argv`. Arm programs go through qemu, and the host's run as they are."""
        settings, program = split_settings(argv)
        if not _is_arm_program(program[0]):
            return list(argv)
        return [*self._qemu, *(word for setting in settings for word in ("-E", setting)), *program]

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
        with temporary_directory() as folder:
            yield folder


def split_settings(argv: Sequence[str]) -> tuple[list[str], Sequence[str]]:
    """The NAME=VALUE words of a command line that starts with `env`, and the rest."""
    if argv[0] != "env":
        return [], argv
    settings = list(takewhile(lambda word: "=" in word, argv[1:]))
    return settings, argv[len(settings) + 1 :]


def _is_arm_program(program: str) -> bool:
    if "/" not in program or not os.path.isfile(program):
        return False
    header = ElfHeader.read(Path(program))
    return header is not None and header.machine not in (EM_X86_64, EM_386)
