"""What the patch series adds to a cold build of rpi4. Both sides compile at the same time, with one job each.

    .venv/bin/python benchmarks/patch_cost.py

A host's speed drifts by more than the cost that is measured here, so builds that run in turns cannot be compared.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from nnship.boards.catalog import load_profile
from nnship.build.sources import fetch
from nnship.cache import Area, scratch
from nnship.devices.emulator import Emulator
from nnship.engines.choose import choose_engine
from nnship.plan.plan import make_plan
from nnship.progress import SILENT

TARGET = 1.10


def compile_seconds(flags: list[str]) -> dict[str, float]:
    """The CPU seconds of each package, in a cache that shares only downloads."""
    with scratch() as work:
        (work / "cache").mkdir()
        for area in (Area.EMULATOR, Area.SOURCES, Area.TOOLCHAINS):
            area.path().mkdir(parents=True, exist_ok=True)
            (work / "cache" / area).symlink_to(area.path())
        argv = [sys.executable, "-P", "-m", "nnship", "build", "--board", "rpi4", "--jobs", "1", "--json", *flags]
        environment = os.environ | {"NNSHIP_CACHE": str(work / "cache"), "NNSHIP_REMOTE": "", "NNSHIP_OBJECT_CACHE": ""}
        printed = subprocess.run(argv, cwd=work, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return {each["package"]: each["cpu_seconds"] for each in json.loads(printed)["bundles"][0]["compiled"]}


def main() -> None:
    plan = make_plan(load_profile("rpi4"))
    choose_engine(plan.toolchain, os.environ.get("NNSHIP_ENGINE", "auto")).prepare(SILENT)
    Emulator(plan.board)
    for source in plan.sources:
        fetch(source, plan.toolchain.suite, SILENT)

    with ThreadPoolExecutor() as pool:
        patched, unpatched = pool.map(compile_seconds, ([], ["--unpatched"]))
    for name, packages in (("patched", patched), ("unpatched", unpatched)):
        print(f"{name}: {sum(packages.values()):.0f} CPU s")
        for package, seconds in packages.items():
            print(f"  {package}: {seconds:.0f}")
    ratio = sum(patched.values()) / sum(unpatched.values())
    print(f"{ratio:.3f} times the CPU time; the target is under {TARGET}")
    sys.exit(ratio >= TARGET)


if __name__ == "__main__":
    main()
