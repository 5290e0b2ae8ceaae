"""Stock TF Lite and numpy for the board's Python, as their makers built them, and our runner for them."""

from fnmatch import fnmatch
from pathlib import Path

from nnship.build.compile.driver import Driver
from nnship.build.compile.units import Unit
from nnship.build.recipe import Recipe
from nnship.build.wheels import unpacked_wheel
from nnship.files import files_below
from nnship.plan.wheels import pinned_wheels

# Most of each wheel's size, and nothing that an interpreter on the CPU loads.
_LEFT_OUT = ("numpy/*tests/*", "numpy/*.a", "ai_edge_litert/vendors/*", "ai_edge_litert/*Accelerator.so")


class LiteRt(Recipe):
    name = "litert"
    license = "MIT AND Apache-2.0 AND BSD-3-Clause AND Zlib"
    package_type = "application"

    def export_sources(self) -> None:
        self.export_native("runner", "litert")

    def compile(self, driver: Driver) -> None:
        for wheel in pinned_wheels():
            if f"{wheel.file}={wheel.sha256}" in self.nnship("options"):
                self._install_wheel(unpacked_wheel(wheel), wheel.project)
        self.install(driver.root / "runner", "lib/litert/nnship_runner")
        self._build_zlib(driver)

    def _install_wheel(self, folder: Path, project: str) -> None:
        for path in files_below(folder):
            name = str(path.relative_to(folder))
            if not any(fnmatch(name, pattern) for pattern in _LEFT_OUT):
                self.install(path, f"lib/litert/{name}")
            if fnmatch(name, "*.dist-info/*LICENSE*") or fnmatch(name, "*.dist-info/METADATA"):
                self.install(path, f"licenses/{project}/{path.name}")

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
