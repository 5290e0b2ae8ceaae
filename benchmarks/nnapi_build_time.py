"""The CPU time that the NNAPI runtime adds to the default build.

    .venv/bin/python benchmarks/nnapi_build_time.py

It builds rpi4 in a copy of the cache that has Arm NN's package, but not the runtime's, and no compiled object.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.cache import locked
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

TARGET = 60

ensure_bundle(make_plan(load_profile("rpi4")))
with tempfile.TemporaryDirectory(dir=paths.cache()) as folder:
    cache = Path(folder)
    with locked("the package cache"):
        shutil.copytree(paths.cache("conan"), cache / "conan", symlinks=True)
    for name in ("emulator", "sources"):
        (cache / name).symlink_to(paths.cache(name))

    def run(*arguments: str, cwd: Path) -> bytes:
        environment = os.environ | {"NNSHIP_CACHE": folder}
        argv = [sys.executable, "-P", "-m", *arguments]
        return subprocess.run(argv, cwd=cwd, env=environment, stdout=subprocess.PIPE, check=True).stdout

    run("conans.conan", "remove", "nnapi/*", "--confirm", "-vquiet", cwd=cache / "conan")
    (bundle,) = json.loads(run("nnship", "build", "--board", "rpi4", "--json", cwd=cache))["bundles"]
(seconds,) = (package["cpu_seconds"] for package in bundle["compiled"] if package["package"] == "nnapi")
print(f"libneuralnetworks.so and nnship-qualify: {seconds:.0f} CPU seconds; the target is at most {TARGET}")
sys.exit(seconds > TARGET)
