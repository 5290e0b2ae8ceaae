"""libneuralnetworks.so, its headers, and nnship-qualify, which tries it on the device."""

from nnship.build.compile.driver import Driver
from nnship.build.native import OWN_CXX, units_below
from nnship.build.recipe import Recipe


class Nnapi(Recipe):
    name = "nnapi"
    license = "MIT"
    package_type = "shared-library"

    def export_sources(self) -> None:
        self.export_native("nnapi", "nnapi")
        self.export_native("qualify", "qualify", "runner/json.cpp", "runner/json.hpp")

    def requirements(self) -> None:
        self.require("armnn")

    def compile(self, driver: Driver) -> None:
        root, compiler = driver.root, driver.engine.toolchain.tool("g++")
        command = (compiler, *OWN_CXX, "-Innapi/include", "-isystem", "inputs/armnn/include")
        groups = {name: units_below(root, name, command) for name in ("nnapi", "qualify")}
        objects = driver.compile([unit for units in groups.values() for unit in units], root)
        library, program = ([unit.object for unit in units] for units in groups.values())
        # Never unloaded: its threads and Arm NN's may outlive a client's dlclose.
        shared = "-Wl,-soname,libneuralnetworks.so,--version-script=nnapi/exports.map,-z,nodelete,-rpath,$ORIGIN"
        linked = "-Wl,-rpath-link,inputs/armnn/lib,-rpath,$ORIGIN/../lib"
        links = [
            [compiler, "-shared", *library, "-o", "libneuralnetworks.so", "-Linputs/armnn/lib", "-larmnn", shared],
            [compiler, *program, "-o", "nnship-qualify", "-L.", "-lneuralnetworks", linked],
        ]
        driver.link([[*link, "-pthread", "-ldl"] for link in links], root, objects)
        self.install(root / "libneuralnetworks.so", "lib/libneuralnetworks.so")
        self.install(root / "nnship-qualify", "bin/nnship-qualify")
        self.install(root / "nnapi/include", "include")
        self.install(root / "nnapi/neuralnetworks.pc", "lib/pkgconfig/neuralnetworks.pc")
        self.strip(driver, "lib/*.so")
        self.strip(driver, "bin/*")
