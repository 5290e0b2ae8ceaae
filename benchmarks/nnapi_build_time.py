"""The CPU time that the NNAPI runtime adds to the default build.

    .venv/bin/python benchmarks/nnapi_build_time.py

It builds rpi4 in a copy of the cache that has Arm NN's package, but not the runtime's, and no compiled object.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from cold_build import cold_build

from nnship.boards.catalog import load_profile
from nnship.cache import PACKAGE_CACHE_LOCK, Area, locked
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

TARGET = 60


def copy_the_other_packages(cache: Path) -> None:
    with locked(PACKAGE_CACHE_LOCK):
        home = shutil.copytree(Area.CONAN.path(), cache / Area.CONAN, symlinks=True)
    remove = [sys.executable, "-P", "-m", "conans.conan", "remove", "nnapi/*", "--confirm", "-vquiet"]
    subprocess.run(remove, cwd=home, check=True)


ensure_bundle(make_plan(load_profile("rpi4")))
packages = cold_build(fill=copy_the_other_packages).packages
(seconds,) = (package["cpu_seconds"] for package in packages if package["package"] == "nnapi")
print(f"libneuralnetworks.so and nnship-qualify: {seconds:.0f} CPU seconds; the target is at most {TARGET}")
sys.exit(seconds > TARGET)
