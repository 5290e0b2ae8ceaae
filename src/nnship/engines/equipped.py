"""An engine with more than Debian's packages: conda-forge's compiler, older libraries, a sysroot, or an NDK."""

import os
from dataclasses import replace
from pathlib import Path

from nnship import paths
from nnship.abi import Abi
from nnship.cache import Area, cached_folder, scratch
from nnship.engines import conda
from nnship.engines.engine import Capacity, Command, Engine, Finished, OnLine
from nnship.engines.launchers import ndk_launchers, sysroot_launcher
from nnship.engines.sysroot_copy import ensure_sysroot, sysroot_folder
from nnship.engines.target_root import cxx_headers, ensure_target_root, gcc_libraries, target_root
from nnship.errors import BuildError
from nnship.files import digest, write_text
from nnship.plan.ndk import no_ndk
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

_LAYOUT = 1  # raise it when the launchers change
_WITH_PATH = 'PATH="$0:$PATH"; exec "$@"'


def needs_equipment(toolchain: Toolchain) -> bool:
    return bool(toolchain.conda or toolchain.sysroot or toolchain.target_suite) or toolchain.abi == Abi.ANDROID_ARM64


class EquippedEngine:
    def __init__(self, inner: Engine) -> None:
        self._inner = inner
        self.name, self.toolchain = inner.name, inner.toolchain
        self._conda = Area.TOOLCHAINS.path(f"conda-{digest(self.toolchain.conda)}")
        key = digest([self.toolchain.key, self.toolchain.ndk, inner.path("/"), paths.cache(), _LAYOUT])
        self._launchers = Area.TOOLCHAINS.path(f"launchers-{key}")

    def prepare(self, progress: Progress) -> None:
        if self.toolchain.abi == Abi.ANDROID_ARM64 and not self.toolchain.ndk:
            raise no_ndk()
        if ":" in str(paths.cache()):
            raise BuildError(
                f"{self.toolchain.name} cannot run from a path that holds a colon ({paths.cache()})",
                "set NNSHIP_CACHE to a plainer path",
            )

        def install_conda(folder: Path) -> None:
            with progress.step(f"Installing the compiler of {self.toolchain.name}"):
                conda.install(self.toolchain.conda, folder, self._conda)
            # It would give every program a run path into this folder.
            for specs in folder.glob("lib/gcc/*/*/specs"):
                write_text(specs, specs.read_text().replace(f"%{{!static:-rpath {self._conda}/lib}}", ""))

        self._inner.prepare(progress)
        if self.toolchain.conda:
            cached_folder(self._conda, install_conda, progress)
        if self.toolchain.target_suite:
            ensure_target_root(self.toolchain, progress)
        if self.toolchain.sysroot:
            ensure_sysroot(self.toolchain, progress)
        cached_folder(self._launchers, self._write_launchers, progress)

    def path(self, absolute: str) -> str:
        return self._inner.path(absolute)

    def capacity(self) -> Capacity:
        return self._inner.capacity()

    def run(self, command: Command, on_line: OnLine | None = None) -> Finished:
        return self._inner.run(self._equipped(command), on_line)

    def interact(self, command: Command) -> int:
        return self._inner.interact(self._equipped(command))

    def _equipped(self, command: Command, launchers: bool = True) -> Command:
        toolchain = self.toolchain
        programs = [self._launchers] if launchers else []
        if toolchain.conda:
            programs.append(self._conda)
        data = [sysroot_folder(toolchain)] if toolchain.sysroot else []
        if toolchain.target_suite:
            data.append(target_root(toolchain))
        if toolchain.ndk:
            data.append(Path(toolchain.ndk))
        search = ":".join(str(folder / "bin") for folder in programs) or "/nonexistent"
        return replace(
            command,
            argv=["/bin/sh", "-c", _WITH_PATH, search, *command.argv],
            readable=[*command.readable, *programs, *data],
            # ccache cannot see what a launcher adds, so objects of two sysroots would pass for each other.
            environment={**command.environment, "CCACHE_EXTRAFILES": str(self._launchers / "key")},
        )

    def _write_launchers(self, folder: Path) -> None:
        scripts = ndk_launchers(self.toolchain) if self.toolchain.ndk else {}
        if self.toolchain.sysroot or self.toolchain.target_suite:
            for name, language in (("gcc", "c"), ("g++", "c++")):
                scripts[self.toolchain.tool(name)] = self._compiler_launcher(name, language)
        (folder / "key").write_text(self.toolchain.key)
        (folder / "bin").mkdir()
        for name, script in scripts.items():
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)

    def _compiler_launcher(self, name: str, language: str) -> str:
        toolchain = self.toolchain
        if not toolchain.target_suite:
            compiler, headers = self._ask_compiler(toolchain.tool(name), language)
            return sysroot_launcher(toolchain, sysroot_folder(toolchain), compiler, headers)
        # Of the compiler's headers only those for C stay, such as arm_neon.h; the C++ library's are the older ones.
        compiler, headers = self._ask_compiler(toolchain.tool(name), "c")
        root = target_root(toolchain)
        headers = [*cxx_headers(toolchain, root), *headers] if language == "c++" else headers
        first = [f"-L{gcc_libraries(toolchain, root)}", f"-ffile-prefix-map={root}="]
        sysroot = sysroot_folder(toolchain) if toolchain.sysroot else root
        return sysroot_launcher(toolchain, sysroot, compiler, headers, first)

    def _ask_compiler(self, name: str, language: str) -> tuple[str, list[str]]:
        """The compiler's path, and the folders of the headers that are its own and not the C library's."""
        script = 'command -v "$0" && "$0" -E -v -x "$1" /dev/null -o /dev/null'
        with scratch() as folder:
            asked = self._inner.run(self._equipped(Command(["sh", "-c", script, name, language], folder), False))
        if asked.code:
            raise BuildError(f"{name} does not run: {asked.output[-300:]}", "run `clean --all`, and build again")
        listed = asked.output.partition("<...> search starts here:\n")[2].partition("\nEnd of search list.")[0]
        folders = [os.path.normpath(line.strip()) for line in listed.splitlines()]
        below_root = {folder: set(Path(folder.removeprefix(str(paths.cache()))).parts) for folder in folders}
        return asked.lines[0], [folder for folder in folders if below_root[folder] & {"c++", "gcc", "gcc-cross"}]
