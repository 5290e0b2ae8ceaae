"""Configures, builds and installs the application in a folder that lasts, so that only what changed is compiled."""

import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from nnship.build.application import opencv, stale
from nnship.build.application.libraries import library_folders, private_folders
from nnship.build.application.settings import Application
from nnship.build.compile.driver import Driver
from nnship.build.cross import cmake_toolchain
from nnship.engines.engine import Engine
from nnship.errors import BuildError, InputError
from nnship.files import files_below
from nnship.plan.choice import values
from nnship.plan.plan import Plan
from nnship.progress import Progress

_PREFIX = "release"
_WARNINGS_SHOWN = 10
_CMAKE_LINES_SHOWN = 16


@dataclass(frozen=True)
class Installed:
    folder: Path
    compiled: int  # source files
    log: Path


@dataclass(frozen=True)
class CMakeBuild:
    application: Application
    plan: Plan
    bundle: Path
    packages: Path | None
    work: Path  # the caller holds its lock

    def run(self, engine: Engine, jobs: int, progress: Progress) -> Installed:
        work, visible = self.work, _visible_folders(self.application)
        self._prepare(engine)
        (work / "build.sh").write_text(self._script(jobs))
        readable = [*visible, self.bundle, *filter(None, [self.packages])]
        with (log := work / "build.log").open("w", buffering=1) as file:

            def read(line: str) -> None:
                file.write(f"{line}\n")
                if counted := re.match(r"\[(\d+)/(\d+)\] (Building|Linking)", line):
                    progress.count(self.application.name, int(counted[1]), int(counted[2]))

            try:
                lines = Driver(engine, work, readable, log=read).run(["sh", "-e", "build.sh"])
            except BuildError as error:
                message = _with_cmakes_reason(error.message, log.read_text())
                raise BuildError(message, f"{error.hint}\nthe full log is {log}") from None
            finally:
                stale.note_inputs(work / "build", visible)
        for warning in list(dict.fromkeys(line for line in lines if ": warning: " in line))[:_WARNINGS_SHOWN]:
            progress.note(warning[:400])
        compiled = sum(bool(re.search(r"Building \w+ object", line)) for line in lines)
        return Installed(self._installed(), compiled, log)

    def _prepare(self, engine: Engine) -> None:
        """Starts afresh when anything but the sources has changed; the compiler cache then answers."""
        work, build = self.work, self.work / "build"
        text = self._toolchain_file()
        described = "\n".join([text, self._configure(), str(self.bundle), engine.name, repr(self.plan.toolchain)])
        stamp = build / "configuration.txt"
        if not stamp.is_file() or stamp.read_text() != described or stale.has_backdated_change(build):
            shutil.rmtree(build, ignore_errors=True)
            build.mkdir(parents=True)
            (work / "toolchain.cmake").write_text(text)
            # A fixed name, so that compile commands outlast the bundle's folder.
            (work / "bundle").unlink(missing_ok=True)
            (work / "bundle").symlink_to(self.bundle)
            stamp.write_text(described)
        elif stale.has_changed_cmake_file(build) or not (build / "build.ninja").is_file():
            (build / "CMakeCache.txt").unlink(missing_ok=True)
        shutil.rmtree(work / "installed", ignore_errors=True)
        (work / "ccache.log").unlink(missing_ok=True)

    def _script(self, jobs: int) -> str:
        keeps_symbols = self.plan.debug_symbols or "Deb" in self.application.build_type
        searched = [
            self.work / "bundle/lib",
            *([*self._libraries, self.packages / "usr/share"] if self.packages else ()),
        ]
        lines = [
            f"export PKG_CONFIG_LIBDIR={shlex.quote(':'.join(f'{folder}/pkgconfig' for folder in searched))}",
            f"export DESTDIR={shlex.quote(str(self.work / 'installed'))} NINJA_STATUS='[%f/%t] '",
            self._configure(),  # each time, so that file(GLOB) sees new files
            "cd build",
            f"trap '{stale.LIST_INPUTS} || true' EXIT",
            f"ninja -j {jobs}",
            f"cmake --install .{'' if keeps_symbols else ' --strip'}",
        ]
        return "".join(f"{line}\n" for line in lines)

    def _configure(self) -> str:
        application = self.application
        compiling = [
            flag for flag in values(self.plan.compiler_flags) if application.build_type != "Debug" or flag[:2] != "-O"
        ]
        # Unlike DT_RUNPATH, DT_RPATH also serves the libraries that come along.
        linking = [*values(self.plan.linker_flags), "-Wl,--disable-new-dtags"]
        if self.packages:
            headers = [self.packages / "usr/include", *self.packages.glob("usr/include/*-linux-*")]
            headers += self.packages.glob(opencv.HEADERS)
            compiling += [f"-isystem{folder}" for folder in headers]
            linking += [flag for folder in self._libraries for flag in (f"-L{folder}", f"-Wl,-rpath-link,{folder}")]
            linking += ["-Wl,--as-needed", *(f"-Wl,-rpath-link,{folder}" for folder in private_folders(self.packages))]
        definitions = {
            "CMAKE_TOOLCHAIN_FILE": str(self.work / "toolchain.cmake"),
            "CMAKE_BUILD_TYPE": application.build_type,
            "CMAKE_INSTALL_PREFIX": f"/{_PREFIX}",
            "CMAKE_INSTALL_LIBDIR": "lib",
            "CMAKE_INSTALL_RPATH": "$ORIGIN/../lib;$ORIGIN",
            "CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            "CMAKE_C_COMPILER_LAUNCHER": "ccache",
            "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
            **application.options,
        }
        # The user's flags come after the board's, and do not replace them.
        ours = {"C": compiling, "CXX": compiling, "EXE_LINKER": linking, "SHARED_LINKER": linking}
        ours["MODULE_LINKER"] = [flag for flag in linking if flag != "-Wl,--no-undefined"]
        for kind, flags in ours.items():
            name = f"CMAKE_{kind}_FLAGS"
            own = [definitions.pop(given) for given in (name, f"{name}:STRING") if given in definitions]
            definitions[name] = " ".join([shlex.join(flags).replace("$", "$$"), *own])
        start = ["cmake", "-G", "Ninja", "--no-warn-unused-cli", "-S", str(application.source), "-B", "build"]
        return shlex.join([*start, *(f"-D{name}={value}" for name, value in definitions.items())])

    def _toolchain_file(self) -> str:
        """The text of the toolchain file, which lets CMake find nothing of the build machine's."""
        roots = [self.work / "bundle", *filter(None, [self.packages]), *_visible_folders(self.application)]
        lines = [f"list(APPEND CMAKE_FIND_ROOT_PATH [==[{root}]==])" for root in (*roots, self.work / "build")]
        lines += [f"set(CMAKE_FIND_ROOT_PATH_MODE_{kind} ONLY)" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")]
        lines += [f"set(CMAKE_LIBRARY_ARCHITECTURE {each.name})" for each in self._libraries[:1] if each.name != "lib"]
        return cmake_toolchain(self.plan.toolchain) + "".join(f"{line}\n" for line in lines)

    @property
    def _libraries(self) -> list[Path]:
        return library_folders(self.packages) if self.packages else []

    def _installed(self) -> Path:
        top, name = self.work / "installed", self.application.name
        files = files_below(top)
        if outside := [f"/{path.relative_to(top)}" for path in files if not path.is_relative_to(top / _PREFIX)]:
            raise InputError(
                f"{name} installs {outside[0]}, which is outside the release",
                "give install() a relative DESTINATION, such as bin or share, and leave CMAKE_INSTALL_PREFIX alone",
            )
        if not files:
            raise InputError(
                f"{name} installs nothing, so there is nothing to ship",
                f"add `install(TARGETS your_program)` to {self.application.source / 'CMakeLists.txt'}",
            )
        return top / _PREFIX


def _with_cmakes_reason(message: str, log: str) -> str:
    """The whole of an error of CMake's, which gives the reason only after several indented paragraphs."""
    if not message.startswith("CMake Error"):
        return message
    first, *later = log[log.find(message.splitlines()[0]) :].splitlines()
    paragraphs = takewhile(lambda line: line.startswith(" "), filter(None, later))
    return "\n".join(line[:400] for line in (first, *islice(paragraphs, _CMAKE_LINES_SHOWN)))


def _visible_folders(application: Application) -> Sequence[Path]:
    """The folders that the build can read. A project may reach its siblings, as far as its repository's root."""

    def repository(folder: Path) -> Path:
        return next((each for each in (folder, *folder.parents[:-1]) if (each / ".git").exists()), folder)

    return sorted({repository(folder) for folder in (application.folder.resolve(), application.source)})
