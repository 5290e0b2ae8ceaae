"""The plug-ins that a profile names, each as a library that the NNAPI runtime finds beside itself."""

import shutil
from pathlib import Path

from nnship.build.compile.driver import Driver
from nnship.build.native import units_below
from nnship.build.recipe import Recipe


class NnapiPlugins(Recipe):
    name = "nnapi-plugins"
    package_type = "shared-library"

    def requirements(self) -> None:
        self.require("nnapi")

    def compile(self, driver: Driver) -> None:
        root, tool = driver.root, driver.engine.toolchain.tool
        # Batching would change the meaning of code that we have not read.
        driver.batch = False
        for name, source in self.nnship("plugins").items():
            folder = f"plugins/{name}"
            (root / folder).mkdir(parents=True)
            if Path(source).is_dir():
                shutil.copytree(source, root / folder, dirs_exist_ok=True)
            else:
                shutil.copy(source, root / folder)
            flags = ("-Wall", "-fvisibility=hidden", "-Iinputs/nnapi/include", f"-I{folder}")
            units = units_below(root, folder, (tool("gcc"), *flags), (".c",))
            units += units_below(root, folder, (tool("g++"), "-std=c++17", *flags), (".cc", ".cpp", ".cxx"))
            objects = driver.compile(units, root)
            options = ("-pthread", "-ldl", "-Wl,--require-defined=Nnship_getPlugin,-rpath,$ORIGIN/..")
            driver.link([[tool("g++"), "-shared", *objects, "-o", f"./{name}.so", *options]], root, objects)
            self.install(root / f"{name}.so", f"lib/nnapi-plugins/{name}.so")
        self.strip(driver, "lib/nnapi-plugins/*")
