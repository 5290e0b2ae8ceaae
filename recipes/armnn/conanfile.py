"""Arm NN with its TF Lite parser, and Compute Library linked in.

Upstream's CMake says what to compile and link; the compile driver does it.
"""

from pathlib import Path

from nnship.build.compile.driver import Driver
from nnship.build.compile.units import parse_commands
from nnship.build.cross import cmake_toolchain
from nnship.build.recipe import Recipe

# Logging.cpp specialises templates that any file before it has already instantiated.
UNITY_EXCLUDES = (("src/armnn/Logging.cpp",),)
_BACKENDS = ("neon/Neon", "cl/Cl", "reference/Ref")
_PARTS_THAT_PLAN = ("Backend", "LayerSupport", "WorkloadFactory")
# What reads, checks and optimises a network before it runs. Workloads, tensors and the runtime are not among it.
_ONLY_WHILE_LOADING = (
    *("src/armnnTfLiteParser/*", "src/armnn/layers/*", "src/armnn/Network*.cpp", "src/armnn/Graph.cpp"),
    *("src/armnn/SubgraphView*.cpp", "src/armnn/Optimizer.cpp", "src/armnn/SerializeLayerParameters.cpp"),
    *("src/armnn/BackendHelper.cpp", "src/armnn/ILayerSupport.cpp"),
    *("backendsCommon/WorkloadData.cpp", "backendsCommon/WorkloadFactory.cpp", "backendsCommon/DynamicBackend*.cpp"),
    *("backendsCommon/LayerSupportBase.cpp", "backendsCommon/OptimizationViews.cpp"),
    *(f"src/backends/{backend}{part}.cpp" for backend in _BACKENDS for part in _PARTS_THAT_PLAN),
)
# The protocol for Arm's external profiler, which is not the profiler that times layers.
_EXTERNAL_PROFILING = ("profiling/client/*", "profiling/common/*")
_SWITCHED_OFF = (
    *("BUILD_UNIT_TESTS", "BUILD_TESTS", "ARMNN_SAMPLE_APPS_ENABLED", "USE_CCACHE"),
    *("BUILD_GATORD_MOCK", "BUILD_TIMELINE_DECODER", "BUILD_BASE_PIPE_SERVER"),
    "BUILD_ACL_OPENMP",  # later releases would link libgomp
)


class ArmNN(Recipe):
    name = "armnn"
    license = "MIT"
    package_type = "shared-library"
    exports_sources = "ArmnnConfig.cmake", "ArmnnConfigVersion.cmake.in", "armnn.pc.in"

    def requirements(self) -> None:
        self.require("compute-library")
        self.require("flatbuffers")

    def compile(self, driver: Driver) -> None:
        folder = driver.root / "build"
        (driver.root / "toolchain.cmake").write_text(cmake_toolchain(driver.engine.toolchain))
        definitions = [f"-D{option}" for option in (*self._cmake_options(driver), *self.nnship("options"))]
        configured = driver.run(["cmake", "-G", "Ninja", "-S", "inputs/armnn", "-B", "build", *definitions])
        unused = "\n".join(configured).partition("variables were not used by the project:")[2].split()
        for name in (name for name in unused if any(each.startswith(f"{name}=") for each in self.nnship("options"))):
            driver.note(f"Arm NN's CMake files do not use the option {name}")
        planned = driver.run(["ninja", "-t", "commands", "armnn", "armnnTfLiteParser"], folder, log_output=False)
        units, links = parse_commands(planned)
        # --no-batch stays as upstream has it, to compare with.
        light = (*_ONLY_WHILE_LOADING, *_EXTERNAL_PROFILING) if driver.batch else ()
        objects = driver.compile(units, folder, UNITY_EXCLUDES, light)
        # A call within a library then goes straight to its function, and not through the PLT.
        shared = ("-Wl,-rpath,$ORIGIN", "-Wl,-Bsymbolic-functions")
        links = [[*link, *shared] if "-shared" in link else link for link in links]
        driver.link(links, folder, objects)
        self.install(folder, "lib", ("libarmnn*.so*",))
        self.strip(driver, "lib/*.so*")
        self._install_development_files(driver.root)

    def _cmake_options(self, driver: Driver) -> list[str]:
        inputs = driver.root / "inputs"
        schema = inputs / "tensorflow/tensorflow/lite/schema"
        options = {
            "CMAKE_TOOLCHAIN_FILE": driver.root / "toolchain.cmake",
            "CMAKE_CXX_FLAGS": "-w",  # upstream sets -Werror, and each new compiler finds new warnings
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_SKIP_RPATH": "ON",
            # Nothing of the host's may be found.
            "CMAKE_FIND_ROOT_PATH": inputs,
            "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY",
            "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
            "CMAKE_FIND_ROOT_PATH_MODE_PACKAGE": "ONLY",
            "ARMCOMPUTE_ROOT": inputs / "compute-library/headers",
            "ARMCOMPUTE_LIBRARIES": inputs / "compute-library/lib/libarm_compute-static.a",
            "FLATBUFFERS_INCLUDE_PATH": inputs / "flatbuffers/include",
            "FLATBUFFERS_LIBRARY": inputs / "flatbuffers/lib/libflatbuffers.a",
            "TfLite_INCLUDE_DIR": inputs / "tensorflow",
            "TfLite_Schema_INCLUDE_PATH": schema,
            "TF_LITE_SCHEMA_INCLUDE_PATH": schema,
            **dict.fromkeys(_SWITCHED_OFF, "OFF"),
        }
        return [f"{name}={value}" for name, value in options.items()]

    def _install_development_files(self, root: Path) -> None:
        source = self.pinned_source("armnn")
        for name in ("armnn", "armnnUtils", "armnnTfLiteParser"):
            self.install(source / "include" / name, f"include/{name}", ("*.hpp",))
        # Arm NN's public headers include these, by these paths.
        for name in ("common/include", "client/include"):
            self.install(source / "profiling" / name, f"include/{name}", ("*.hpp",))
        for name in ("ghc", "mapbox"):
            self.install(source / "third-party" / name, f"include/{name}", ("*.hpp",))
        self.install_licences(source, "armnn")
        for name in ("fmt", "gemmlowp", "ghc", "half", "mapbox"):
            self.install_licences(source / "third-party" / name, f"armnn/{name}")
        self.install(self.pinned_source("tensorflow") / "LICENSE", "licenses/tensorflow/LICENSE")

        # Upstream's CMake package carries the library's ABI version, not the release's.
        version = next((root / "build").glob("libarmnn.so.*.*")).name.removeprefix("libarmnn.so.")
        self.install(root / "ArmnnConfig.cmake", "lib/cmake/Armnn/ArmnnConfig.cmake")
        for name, place in (("ArmnnConfigVersion.cmake", "cmake/Armnn"), ("armnn.pc", "pkgconfig")):
            (root / name).write_text((root / f"{name}.in").read_text().replace("@VERSION@", version))
            self.install(root / name, f"lib/{place}/{name}")
