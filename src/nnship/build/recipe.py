"""The base of our Conan recipes. It runs inside Conan, and compiles through the engine."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.errors import ConanException

from nnship.build import events
from nnship.build.compile import object_cache
from nnship.build.compile.driver import Driver
from nnship.engines.choose import choose_engine
from nnship.errors import NnshipError, from_os_error
from nnship.plan.fingerprints import NOT_EXPORTED
from nnship.plan.fingerprints.prose import python_code
from nnship.plan.toolchains import Toolchain

_NOT_EXPORTED = shutil.ignore_patterns(*NOT_EXPORTED)


class Recipe(ConanFile):  # type: ignore[misc]
    """A Conan recipe that a subclass completes with `compile`."""

    settings = ("os", "arch", "compiler", "build_type")

    def compile(self, driver: Driver) -> None:
        """Builds in `driver.root`, and leaves the package's files in its `install` folder."""
        raise NotImplementedError

    def nnship(self, name: str) -> Any:
        """A value that nnship put in the Conan profile."""
        return json.loads(self.conf.get(f"user.nnship:{name}")["json"])

    def require(self, name: str, **traits: bool) -> None:
        if version := self.nnship("versions").get(name):
            self.requires(f"{name}/{version}", **traits)

    def pinned_source(self, name: str) -> Path:
        return Path(self.nnship("source_folders")[name])

    def export_native(self, folder: str, *names: str) -> None:
        """Exports files, and the contents of folders, from native/. A later one replaces an earlier one's file."""
        target = Path(self.export_sources_folder, folder)
        target.mkdir(parents=True, exist_ok=True)
        for path in (Path(self.recipe_folder).parents[1] / "native" / name for name in names):
            if path.is_dir():
                shutil.copytree(path, target, dirs_exist_ok=True, ignore=_NOT_EXPORTED)
            else:
                shutil.copy(path, target)

    def drop_prose(self) -> None:
        """Takes comments and docstrings out of the exported recipe, so that they do not enter its revision."""
        exported = Path(self.export_folder, "conanfile.py")
        code = python_code(exported.read_bytes())
        exported.unlink()  # the copy is read-only if the original is
        exported.write_text(code, encoding="utf-8")

    def build(self) -> None:
        events.emit("begin", package=self.name)
        with _reported():
            driver = self._driver()
            self.compile(driver)
        events.emit("end", package=self.name, **asdict(driver.tally))

    def package(self) -> None:
        with _reported():
            shutil.copytree(Path(self.build_folder, "install"), self.package_folder, symlinks=True, dirs_exist_ok=True)

    def install(self, source: Path, destination: str, patterns: Sequence[str] = ("*",)) -> None:
        """Copies a file to `destination`, or the matching files of a folder into it. Links stay links."""
        target = Path(self.build_folder, "install", destination)
        found = [path for pattern in patterns for path in source.rglob(pattern)] if source.is_dir() else [source]
        for path in found:
            if not path.is_dir():
                copy = target / path.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy, follow_symlinks=False)

    def install_licences(self, source: Path, destination: str) -> None:
        """Copies a project's licences, which may be LICENSE, LICENSE.txt or a folder LICENSES."""
        for path in source.glob("LICENSE*"):
            self.install(path, f"licenses/{destination}/{path.name}" if path.is_file() else f"licenses/{destination}")

    def strip(self, driver: Driver, pattern: str) -> None:
        """Strips installed programs and libraries. Their debug symbols, if any, move to debug/."""
        installed, objcopy = driver.root / "install", driver.engine.toolchain.tool("objcopy")
        commands = []
        for path in sorted(path for path in installed.glob(pattern) if not path.is_symlink()):
            name = str(path.relative_to(installed))
            link = []
            if "-g" in driver.compiler_flags:
                symbols = f"debug/{name}.debug"
                (installed / symbols).parent.mkdir(parents=True, exist_ok=True)
                commands.append([objcopy, "--only-keep-debug", "--compress-debug-sections", name, symbols])
                link = [f"--add-gnu-debuglink={symbols}"]
            commands.append([objcopy, "--strip-unneeded", *link, name])
        driver.link(commands, installed, ())
        (installed / "link.sh").unlink()

    def _driver(self) -> Driver:
        root = Path(self.build_folder)
        toolchain: dict[str, Any] = {
            name: tuple(it) if isinstance(it, list) else it for name, it in self.nnship("whole_toolchain").items()
        }
        inputs = {name: self.pinned_source(name) for name in self.nnship("sources")}
        for dependency in self.dependencies.values():
            inputs[dependency.ref.name] = Path(dependency.package_folder)
        # Fixed names, so that compile commands are the same in every build folder.
        (root / "inputs").mkdir()
        for name, folder in inputs.items():
            (root / "inputs" / name).symlink_to(folder)
        shared = os.environ.get(object_cache.SETTING)  # not in Conan's profile, since it may hold a password
        return Driver(
            choose_engine(Toolchain(**toolchain), self.nnship("engine")),
            root,
            readable=list(inputs.values()),
            compiler_flags=[*self.nnship("compiler_flags"), *self.nnship("package_flags")],
            linker_flags=self.nnship("linker_flags"),
            jobs=self.nnship("jobs"),
            batch=self.nnship("batch"),
            log=events.log,
            note=lambda text: events.emit("note", text=text),
            counted=lambda tally: events.emit("count", package=self.name, **asdict(tally)),
            object_cache=object_cache.ObjectCache(shared) if shared else None,
        )


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except (NnshipError, OSError) as caught:
        error = from_os_error(caught) if isinstance(caught, OSError) else caught
        events.emit("error", message=error.message, hint=error.hint)
        raise ConanException(error.message) from None
