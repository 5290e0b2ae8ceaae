"""A cold build of rpi4 against Arm's own recipe, both in full. It needs an idle machine for up to 75 minutes.

    .venv/bin/python benchmarks/build_time.py [--ours]

Both have the same engine, compiler, sources, backends and job count, and neither is charged for downloads. Ours is the
whole of `build` with nothing compiled in the cache, so it also pays for Conan, the runner, packing, the audit and the
emulated run. The NNAPI runtime is left out, as Arm's recipe has none. --ours skips Arm's recipe.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arms_recipe
from arms_recipe import Cost

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.build.sources import fetch
from nnship.devices.emulator import Emulator
from nnship.engines.capacity import jobs_for
from nnship.engines.choose import choose_engine
from nnship.plan.plan import make_plan
from nnship.progress import SILENT

TARGET = 7


def ours(work: Path, jobs: int) -> Cost:
    (work / "cache").mkdir()
    for name in ("emulator", "sources"):
        (work / "cache" / name).symlink_to(paths.cache(name))
    (work / "plain.yaml").write_text("schema: 1\nextends: rpi4\ncomponents: []\n")
    argv = [sys.executable, "-P", "-m", "nnship", "build", "--board", "plain.yaml", "--engine", "docker", "--json"]
    environment = os.environ | {"NNSHIP_CACHE": str(work / "cache"), "NNSHIP_JOBS": str(jobs), "NNSHIP_REMOTE": ""}
    start, before = time.monotonic(), os.times()
    printed = subprocess.run(argv, cwd=work, env=environment, stdout=subprocess.PIPE, check=True).stdout
    seconds, after = time.monotonic() - start, os.times()

    packages = json.loads(printed)["bundles"][0]["compiled"]
    on_the_host = after.children_user + after.children_system - before.children_user - before.children_system
    for package in packages:
        print(f"  {package['package']}: {package['compiler_runs']} compiles, {package['cpu_seconds']:.0f} CPU s")
    print(f"  outside the containers: {on_the_host:.0f} CPU s")
    in_containers = sum(package["cpu_seconds"] for package in packages)
    return Cost("nnship", sum(package["compiler_runs"] for package in packages), in_containers + on_the_host, seconds)


def shown(cost: Cost) -> Cost:
    print(f"{cost.name}: {cost.compiles} compiles, {cost.cpu_seconds:.0f} CPU s, {cost.seconds:.0f} s", flush=True)
    return cost


def main() -> None:
    plan = make_plan(load_profile("rpi4"))
    engine = choose_engine(plan.toolchain, "docker")
    engine.prepare(SILENT)
    Emulator(plan.board)
    for source in plan.sources:
        fetch(source, plan.toolchain.suite, SILENT)
    jobs = jobs_for(engine.capacity())
    print(f"{jobs} jobs")

    paths.cache("tmp").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.cache("tmp")) as temporary:
        mine = shown(ours(Path(temporary), jobs))
        if "--ours" in sys.argv:
            return
        parts = [shown(part) for part in arms_recipe.build(plan, engine, Path(temporary), jobs)]
    cpu_seconds, seconds = sum(part.cpu_seconds for part in parts), sum(part.seconds for part in parts)
    shown(Cost("Arm's recipe", sum(part.compiles for part in parts), cpu_seconds, seconds))
    ratios = cpu_seconds / mine.cpu_seconds, seconds / mine.seconds
    print(f"{ratios[0]:.1f} times less CPU time and {ratios[1]:.1f} times less wall time; the target is {TARGET}")
    sys.exit(min(ratios) < TARGET)


if __name__ == "__main__":
    main()
