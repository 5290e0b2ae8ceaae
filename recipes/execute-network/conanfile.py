"""Arm's ExecuteNetwork, with the parsers that the bundle has. Its TF Lite executors would need all of TF Lite."""

from nnship.build.compile.driver import EVERYTHING, Driver
from nnship.build.compile.units import Unit
from nnship.build.recipe import Recipe

_SOURCE = "inputs/armnn-execute-network"
_PRIVATE_HEADERS = ("src/armnn", "src/armnnUtils", "tests", "tests/NetworkExecutionUtils", "third-party")
# For each package that brings a parser: the macro that switches it on, and its library.
_PARSERS = {
    "armnn": ("ARMNN_TF_LITE_PARSER", "armnnTfLiteParser"),
    "serializer": ("ARMNN_SERIALIZER", "armnnSerializer"),
    "onnx": ("ARMNN_ONNX_PARSER", "armnnOnnxParser"),
}


class ExecuteNetwork(Recipe):
    name = "execute-network"
    license = "MIT"
    package_type = "application"

    def requirements(self) -> None:
        for name in _PARSERS:
            self.require(name)

    def compile(self, driver: Driver) -> None:
        root, compiler = driver.root, driver.engine.toolchain.tool("g++")
        command = [compiler, "-std=c++17", "-DNDEBUG", "-DFMT_HEADER_ONLY", "-w"]
        command += [f"-I{_SOURCE}/{folder}" for folder in _PRIVATE_HEADERS]
        libraries = []
        for package, (macro, library) in _PARSERS.items():
            if package in self.nnship("versions"):
                command += [f"-D{macro}", f"-Iinputs/{package}/include"]
                libraries += [f"-Linputs/{package}/lib", f"-l{library}"]
        sources = [*(root / _SOURCE).glob("tests/*/*.cpp"), root / _SOURCE / "src/armnnUtils/Filesystem.cpp"]
        units = [Unit(str(path), f"{path.stem}.o", tuple(command)) for path in sources if path.stem != "TfliteExecutor"]
        # The time goes in Arm NN, so this code is not worth a long compile.
        objects = driver.compile(units, root, light=EVERYTHING)
        options = ("-larmnn", "-pthread", "-ldl", "-Wl,-rpath,$ORIGIN/../lib")
        driver.link([[compiler, *objects, "-o", "ExecuteNetwork", *libraries, *options]], root, objects)
        self.install(root / "ExecuteNetwork", "bin/ExecuteNetwork")
        self.install(root / _SOURCE / "third-party/cxxopts/LICENSE", "licenses/armnn/cxxopts/LICENSE")
        self.strip(driver, "bin/*")
