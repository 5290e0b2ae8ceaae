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
from nnship.cache import Area, scratch
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

TARGET = 1.10


def compile_seconds(flags: list[str]) -> dict[str, float]:
    """The CPU seconds of each package, in a cache that holds only downloads."""
    with scratch() as work:
        (work / "cache").mkdir()
        for area in (Area.EMULATOR, Area.SOURCES):
            (work / "cache" / area).symlink_to(area.path())
        argv = [sys.executable, "-P", "-m", "nnship", "build", "--board", "rpi4", "--jobs", "1", "--json", *flags]
        environment = os.environ | {"NNSHIP_CACHE": str(work / "cache"), "NNSHIP_REMOTE": ""}
        printed = subprocess.run(argv, cwd=work, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return {each["package"]: each["cpu_seconds"] for each in json.loads(printed)["bundles"][0]["compiled"]}


def main() -> None:
    ensure_bundle(make_plan(load_profile("rpi4")))  # for its downloads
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
