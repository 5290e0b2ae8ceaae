"""The toolchain as a folder: Debian's same packages, unpacked and run with no container and no root."""

import os
import platform
import shlex
import shutil
import subprocess
from functools import cache
from pathlib import Path

from nnship import paths
from nnship.abi import ElfHeader
from nnship.cache import Area
from nnship.engines.capacity import host_capacity
from nnship.engines.engine import Capacity, Command, Finished, OnLine
from nnship.engines.local import run_locally
from nnship.engines.packages import DebianPackages
from nnship.errors import BuildError
from nnship.files import digest, files_below
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

_LAYOUT = 2  # raise it when the unpacked folder changes shape
_SHELL_TOOLS = ("coreutils", "dash", "grep", "sed")
_PROGRAM_FOLDERS = ("bin", "usr/bin", "usr/lib/gcc", "usr/lib/gcc-cross", "usr/libexec")


class HostEngine:
    name = "host"

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        # The launchers hold absolute paths, so a cache that has moved gets a new folder.
        key = digest([toolchain.suite, toolchain.packages, _LAYOUT, paths.cache()])
        self.root = Area.TOOLCHAINS.path(f"{toolchain.suite}-{key}")

    def prepare(self, progress: Progress) -> None:
        if set(':;$"\\') & set(str(self.root)):
            raise BuildError(
                f'the host engine cannot run from a path that holds one of : ; $ " \\ ({paths.cache()})',
                "set NNSHIP_CACHE to a plainer path",
            )
        packages = DebianPackages(self.toolchain.suite, [*self.toolchain.packages, *_SHELL_TOOLS])
        packages.cached(self.root, f"Unpacking the toolchain {self.toolchain.name}", progress, self._add_launchers)

    def path(self, absolute: str) -> str:
        return f"{self.root}{absolute}"

    def capacity(self) -> Capacity:
        return host_capacity()

    def run(self, command: Command, on_line: OnLine | None = None) -> Finished:
        environment = {"PATH": self._search_path(), "HOME": str(command.folder), "LC_ALL": "C", **command.environment}
        isolation = () if command.network else without_network()
        return run_locally([*isolation, *command.argv], command.folder, environment, on_line)

    def interact(self, command: Command) -> int:
        environment = {
            **os.environ,
            "PATH": f"{self._search_path()}:{os.environ.get('PATH', '')}",
            **command.environment,
        }
        return subprocess.run(command.argv, cwd=command.folder, env=environment).returncode

    def _search_path(self) -> str:
        return f"{self.root}/usr/bin:{self.root}/bin"

    def _add_launchers(self, folder: Path) -> None:
        """Puts a script in each program's place, which starts it on Debian's C library and not the host's."""
        multiarch = f"{platform.machine()}-linux-gnu"
        libraries = [f"lib/{multiarch}", f"usr/lib/{multiarch}"]
        loader = next(path for name in libraries for path in (folder / name).glob("ld-linux*")).relative_to(folder)
        search = ":".join(str(self.root / name) for name in libraries)
        for program in (path for name in _PROGRAM_FOLDERS for path in files_below(folder / name)):
            if program.is_symlink() or ".so" in program.name or not _is_program(program):
                continue
            aside = program.with_name(f"{program.name}.real")
            if program.name == "ccache":  # under another name, Debian 11's takes itself for a compiler, and loops
                aside.mkdir()
                aside /= program.name
            real = program.rename(aside).relative_to(folder)
            argv = [str(self.root / loader), "--library-path", search, str(self.root / real)]
            if (
                program.name.startswith(tuple(self.toolchain.tool(driver) for driver in ("gcc-", "g++-")))
                and program.name[-1].isdigit()
            ):
                argv += [f"--sysroot={self.root}", f"-ffile-prefix-map={self.root}="]
            program.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
            program.chmod(0o755)


@cache
def without_network() -> tuple[str, ...]:
    """A command prefix that cuts the network, where the kernel lets this user do so."""
    unshare = shutil.which("unshare")
    for options in (["--net"], ["--map-current-user", "--net"]) if unshare else ():
        if unshare and subprocess.run([unshare, *options, "true"], capture_output=True).returncode == 0:
            return (unshare, *options)
    return ()


def _is_program(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100) and ElfHeader.read(path) is not None
