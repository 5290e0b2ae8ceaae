"""LiteRT's C library, and TF Lite and numpy for the board's Python, as their makers built them, with our runners."""

from fnmatch import fnmatch
from pathlib import Path

from nnship.build.compile.driver import EVERYTHING, Driver
from nnship.build.compile.units import Unit
from nnship.build.native import OWN_CXX, units_below
from nnship.build.recipe import Recipe
from nnship.fetch.wheels import unpacked_wheel
from nnship.files import files_below
from nnship.plan.wheels import C_LIBRARY, Wheel, wheels_among

_CORE = "libnnshipRunner.so"
_LIBRARY = "ai_edge_litert/libLiteRt.so"
# Most of each wheel's size, and nothing that an interpreter on the CPU loads.
_LEFT_OUT = ("numpy/*tests/*", "numpy/*.a", "ai_edge_litert/vendors/*", "ai_edge_litert/*Accelerator.so")


class LiteRt(Recipe):
    name = "litert"
    license = "MIT AND Apache-2.0 AND BSD-3-Clause AND Zlib"
    package_type = "application"

    def export_sources(self) -> None:
        self.export_native("runner", "litert")
        self.export_native("native", "litert_c")

    def requirements(self) -> None:
        self.require("runner", headers=True, libs=True)  # or a change to it would not rebuild this
        self.require("flatbuffers")

    def compile(self, driver: Driver) -> None:
        if wheels := wheels_among(self.nnship("options")):
            for wheel in wheels:
                self._install_wheel(unpacked_wheel(wheel), wheel.project)
            self._build_runner(driver)
            self._build_zlib(driver)
        for wheel in wheels_among(self.nnship("options"), C_LIBRARY):
            self._install_library(wheel, driver.root / "install", is_installed=wheel in wheels)
            self._build_native_runner(driver, wheel.version)

    def _install_library(self, wheel: Wheel, installed: Path, is_installed: bool) -> None:
        folder = unpacked_wheel(wheel)
        self.install(folder / _LIBRARY, "lib/libLiteRt.so")
        if is_installed:
            (twin := installed / "lib/litert" / _LIBRARY).unlink()
            twin.symlink_to("../../libLiteRt.so")
        else:
            (about,) = folder.glob("*.dist-info")  # which the SBOM reads
            self.install(about, f"licenses/{wheel.project}/{about.name}", ("METADATA", "LICENSE"))

    def _build_native_runner(self, driver: Driver, version: str) -> None:
        root, compiler = driver.root, driver.engine.toolchain.tool("g++")
        included = (
            "-Iinputs/runner/sdk",
            "-isystem",
            "inputs/tensorflow-lite",
            "-isystem",
            "inputs/flatbuffers/include",
        )
        units = units_below(root, "native", (compiler, *OWN_CXX, *included, f'-DLITERT_VERSION="{version}"'))
        objects = driver.compile(units, root, light=EVERYTHING)
        libraries = ("-Linputs/runner/sdk", "-lnnshipCore", "-Linstall/lib", "-lLiteRt", "-ldl")
        # A DT_RPATH also finds a delegate that is named without its folder.
        found = "-Wl,--gc-sections,--disable-new-dtags,-rpath,$ORIGIN/../lib"
        driver.link([[compiler, *objects, *libraries, found, "-o", "native-runner"]], root, objects)
        self.install(root / "native-runner", "bin/nnship-litert-runner")
        self.strip(driver, "bin/*")

    def _install_wheel(self, folder: Path, project: str) -> None:
        for path in files_below(folder):
            name = str(path.relative_to(folder))
            if not any(fnmatch(name, pattern) for pattern in _LEFT_OUT):
                self.install(path, f"lib/litert/{name}")
            if fnmatch(name, "*.dist-info/*LICENSE*") or fnmatch(name, "*.dist-info/METADATA"):
                self.install(path, f"licenses/{project}/{path.name}")

    def _build_runner(self, driver: Driver) -> None:
        root, compiler = driver.root, driver.engine.toolchain.tool("g++")
        units = units_below(root, "runner", (compiler, *OWN_CXX, "-Iinputs/runner/sdk"))
        objects = driver.compile(units, root, light=EVERYTHING)
        shared = ("-shared", "-Wl,--gc-sections,--version-script,runner/exports.map")
        # Where the bundle has a libstdc++, a DT_RPATH finds it even before the folders that Python was started with.
        found = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../.."
        link = [compiler, *objects, "-Linputs/runner/sdk", "-lnnshipCore", "-ldl", *shared, found, "-o", _CORE]
        driver.link([link], root, objects)
        self.install(root / "runner", "lib/litert/nnship_runner", ("*.py",))
        self.install(root / _CORE, f"lib/litert/nnship_runner/{_CORE}")
        self.strip(driver, f"lib/litert/nnship_runner/{_CORE}")

    def _build_zlib(self, driver: Driver) -> None:
        compiler = driver.engine.toolchain.tool("gcc")
        sources = sorted(path.name for path in self.pinned_source("zlib").glob("*.c"))
        units = [Unit(f"inputs/zlib/{name}", f"{name}.o", (compiler, "-w", "-DHAVE_UNISTD_H")) for name in sources]
        objects = driver.compile(units, driver.root)
        options = ("-shared", "-Wl,-soname,libz.so.1,--version-script,inputs/zlib/zlib.map", *driver.linker_flags)
        driver.link([[compiler, *objects, "-o", "libz.so.1", *options]], driver.root, objects)
        self.install(driver.root / "libz.so.1", "lib/litert/numpy.libs/libz.so.1")
        self.install(self.pinned_source("zlib") / "LICENSE", "licenses/zlib/LICENSE")
        self.strip(driver, "lib/litert/numpy.libs/libz.so.1")
