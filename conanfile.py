"""The bundle: the root of the package graph. It gathers what ships into the output folder."""

import shutil
from pathlib import Path

from nnship.build.recipe import Recipe


class Bundle(Recipe):
    virtualbuildenv = virtualrunenv = False

    def requirements(self) -> None:
        for name in self.nnship("versions"):
            self.require(name)

    def generate(self) -> None:
        output = Path(self.generators_folder)
        for dependency in self.dependencies.direct_host.values():
            package = Path(dependency.package_folder)
            # A static library is already inside the files that use it; only its licences ship.
            linked_in = dependency.package_type == "static-library"
            for name in ("licenses",) if linked_in else ("licenses", "bin", "lib", "include", "share", "debug"):
                if (package / name).is_dir():
                    target = output / name if name == "debug" else output / "files" / name
                    shutil.copytree(package / name, target, symlinks=True, dirs_exist_ok=True)
