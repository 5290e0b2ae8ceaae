"""nnship-runner, which runs models on the device."""

from nnship.build.compile.driver import Driver
from nnship.build.compile.units import Unit
from nnship.build.recipe import Recipe

_WARNINGS = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")


class Runner(Recipe):
    name = "runner"
    license = "MIT"
    package_type = "application"

    def export_sources(self) -> None:
        self.export_native("runner", "runner")
        self.export_native(".", "../LICENSE")

    def requirements(self) -> None:
        self.require("armnn")

    def compile(self, driver: Driver) -> None:
        compiler = driver.engine.toolchain.tool("g++")
        command = (compiler, "-std=c++17", "-DNDEBUG", *_WARNINGS, "-isystem", "inputs/armnn/include")
        sources = sorted((driver.root / "runner").glob("*.cpp"))
        objects = driver.compile([Unit(str(path), f"{path.stem}.o", command) for path in sources], driver.root)
        libraries = (
            "-Linputs/armnn/lib",
            "-larmnnTfLiteParser",
            "-larmnn",
            "-pthread",
            "-ldl",
            "-Wl,-rpath,$ORIGIN/../lib",
        )
        driver.link([[compiler, *objects, "-o", "nnship-runner", *libraries]], driver.root, objects)
        self.install(driver.root / "nnship-runner", "bin/nnship-runner")
        self.install(driver.root / "LICENSE", "licenses/nnship/LICENSE")
        self.strip(driver, "bin/*")
