"""FlatBuffers' headers, and the one source file that readers link.

No flatc is built or run. TensorFlow ships its schema header, which asserts this exact version.
"""

from nnship.build.compile.driver import Driver
from nnship.build.compile.units import Unit
from nnship.build.recipe import Recipe


class FlatBuffers(Recipe):
    name = "flatbuffers"
    license = "Apache-2.0"
    package_type = "static-library"

    def compile(self, driver: Driver) -> None:
        tool, source = driver.engine.toolchain.tool, self.pinned_source("flatbuffers")
        command = (tool("g++"), "-std=c++17", "-DNDEBUG", "-w", "-Iinputs/flatbuffers/include")
        objects = driver.compile([Unit("inputs/flatbuffers/src/util.cpp", "util.o", command)], driver.root)
        driver.link([[tool("ar"), "rcsD", "libflatbuffers.a", *objects]], driver.root, objects)
        self.install(driver.root / "libflatbuffers.a", "lib/libflatbuffers.a")
        self.install(source / "include", "include")
        self.install_licences(source, "flatbuffers")
