"""ONNX Runtime's library as its makers built it, its headers and CMake package, and our runner for it."""

import re
from pathlib import Path

from nnship.build.compile.driver import EVERYTHING, Driver
from nnship.build.compile.units import Unit
from nnship.build.native import OWN_CXX
from nnship.build.recipe import Recipe
from nnship.fetch.wheels import unpacked_wheel
from nnship.plan.wheels import wheels_among

_HEADERS = "inputs/onnxruntime-headers/include/onnxruntime/core/session"
_SONAME = "libonnxruntime.so.1"
_PACKAGE = "lib/cmake/onnxruntime"


class OnnxRuntime(Recipe):
    name = "onnxruntime"
    license = "MIT"
    package_type = "shared-library"
    exports_sources = ("onnxruntimeConfig.cmake", "onnxruntimeConfigVersion.cmake.in")

    def export_sources(self) -> None:
        self.export_native("own", "onnxruntime")

    def requirements(self) -> None:
        self.require("runner", headers=True, libs=True)

    def compile(self, driver: Driver) -> None:
        (wheel,) = wheels_among(self.nnship("options"))
        self._install_library(unpacked_wheel(wheel), driver.root)
        self._build_runner(driver)
        self._install_package(driver.root)

    def _install_library(self, wheel: Path, root: Path) -> None:
        (library,) = wheel.glob(f"onnxruntime/capi/{_SONAME}.*")
        self.install(library, f"lib/{_SONAME}")
        (root / "install/lib/libonnxruntime.so").symlink_to(_SONAME)
        for name in ("LICENSE", "ThirdPartyNotices.txt", "Privacy.md"):
            self.install(wheel / "onnxruntime" / name, f"licenses/onnxruntime/{name}")
        (about,) = wheel.glob("*.dist-info/METADATA")  # which the SBOM reads
        self.install(about, f"licenses/onnxruntime/{about.relative_to(wheel)}")

    def _build_runner(self, driver: Driver) -> None:
        root, tool = driver.root, driver.engine.toolchain.tool
        units = [
            Unit("own/main.cpp", "main.o", (tool("g++"), *OWN_CXX, "-Iinputs/runner/sdk", "-isystem", _HEADERS)),
            Unit("own/no_telemetry.c", "no_telemetry.o", (tool("gcc"), "-Wall", "-Werror")),
        ]
        objects = driver.compile(units, root, light=EVERYTHING)
        libraries = ("-Linputs/runner/sdk", "-lnnshipCore", "-Linstall/lib", "-lonnxruntime", "-ldl")
        # Unlike a DT_RUNPATH, a DT_RPATH also leads the library to a libstdc++ in the bundle.
        found = "-Wl,--gc-sections,--disable-new-dtags,-rpath,$ORIGIN/../lib"
        driver.link([[tool("g++"), *objects, *libraries, found, "-o", "runner"]], root, objects)
        self.install(root / "runner", "bin/nnship-onnxruntime-runner")
        self.strip(driver, "bin/*")

    def _install_package(self, root: Path) -> None:
        self.install(root / _HEADERS, "include/onnxruntime")
        (minor,) = re.findall(r"#define ORT_API_VERSION (\d+)", (root / _HEADERS / "onnxruntime_c_api.h").read_text())
        versions = (root / "onnxruntimeConfigVersion.cmake.in").read_text().replace("@VERSION@", f"1.{minor}.0")
        (root / "onnxruntimeConfigVersion.cmake").write_text(versions)
        for name in ("onnxruntimeConfig.cmake", "onnxruntimeConfigVersion.cmake", "no_telemetry.o"):
            self.install(root / name, f"{_PACKAGE}/{name}")
