"""nnship-runner, which runs models on the device, and the static libraries that the other runners are made of."""

from nnship.build.compile.driver import EVERYTHING, Driver
from nnship.build.native import OWN_CXX, units_below
from nnship.build.recipe import Recipe

# By folder. They and their headers go in the package's sdk/, which is no part of a bundle.
_LIBRARIES = {"armnn_network": "libnnshipArmnn.a", "runner": "libnnshipCore.a"}
# Only a Compute Library that lacks our patches for OpenCL holds this message, whatever release or checkout it is.
_UNPATCHED_OPENCL = b"Non uniform workgroup size is not supported"
_EVENT_CLOCK = "libnnshipEventClock.so"


class Runner(Recipe):
    name = "runner"
    license = "MIT"
    package_type = "application"

    def export_sources(self) -> None:
        self.export_native("runner", "runner")
        self.export_native("armnn_network", "armnn_network")
        self.export_native("tflite_parser", "tflite_parser")
        self.export_native("event_clock", "event_clock")
        self.export_native(".", "../LICENSE")

    def requirements(self) -> None:
        self.require("armnn")

    def compile(self, driver: Driver) -> None:
        root, tool = driver.root, driver.engine.toolchain.tool
        command = (tool("g++"), *OWN_CXX, "-ffunction-sections", "-fdata-sections")
        with_armnn = (*command, "-I.", "-isystem", "inputs/armnn/include")
        # The core is not shown Arm NN's headers, so it cannot come to need them.
        unpatched = _UNPATCHED_OPENCL in (root / "inputs/armnn/lib/libarmnn.so").read_bytes()
        units = units_below(root, "runner", (*command, "-DNNSHIP_UNPATCHED_OPENCL") if unpatched else command)
        units += units_below(root, "event_clock", command)
        units += units_below(root, "armnn_network", with_armnn) + units_below(root, "tflite_parser", with_armnn)
        # The time goes in the runtime, so this code is not worth a long compile.
        objects = driver.compile(units, root, light=EVERYTHING)

        def objects_of(folder: str) -> list[str]:
            return [name for name in objects if name.startswith(f"{folder}/")]

        links = [[tool("ar"), "rcsD", library, *objects_of(folder)] for folder, library in _LIBRARIES.items()]
        armnn = ("-Linputs/armnn/lib", "-larmnnTfLiteParser", "-larmnn", "-pthread", "-ldl")
        program = (*objects_of("tflite_parser"), *_LIBRARIES.values(), *armnn, "-Wl,-rpath,$ORIGIN/../lib")
        links.append([tool("g++"), "-shared", *objects_of("event_clock"), "-Wl,-rpath,$ORIGIN", "-o", _EVENT_CLOCK])
        driver.link([*links, [tool("g++"), *program, "-o", "nnship-runner"]], root, objects)
        for folder, library in _LIBRARIES.items():
            self.install(root / library, f"sdk/{library}")
            self.install(root / folder, f"sdk/{folder}", ("*.hpp",))
        self.install(root / "nnship-runner", "bin/nnship-runner")
        self.install(root / "LICENSE", "licenses/nnship/LICENSE")
        self.install(root / _EVENT_CLOCK, f"lib/{_EVENT_CLOCK}")
        self.strip(driver, "bin/*")
        self.strip(driver, "lib/*")
