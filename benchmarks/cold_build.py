"""A build of rpi4 in a cache that has nothing but downloads, for the benchmarks of what a build costs."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nnship.boards.catalog import load_profile
from nnship.build.sources import fetch
from nnship.cache import Area, scratch
from nnship.devices.emulator import Emulator
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Engine
from nnship.plan.plan import Plan, make_plan
from nnship.progress import SILENT


@dataclass(frozen=True)
class ColdBuild:
    packages: list[dict]  # `compiled` of the build's JSON
    seconds: float
    own_cpu_seconds: float  # of nnship and its child processes, which a container's are not


def download(engine_name: str) -> tuple[Plan, Engine]:
    """Gets the toolchain, the emulator and the sources, so that no build is charged for them."""
    plan = make_plan(load_profile("rpi4"))
    engine = choose_engine(plan.toolchain, engine_name)
    engine.prepare(SILENT)
    Emulator(plan.board)
    for source in plan.sources:
        fetch(source, plan.toolchain.suite, SILENT)
    return plan, engine


def cold_build(*flags: str, fill: Callable[[Path], None] = lambda cache: None) -> ColdBuild:
    """`fill` may put more into the cache before the build starts."""
    with scratch() as work:
        (cache := work / "cache").mkdir()
        for area in (Area.EMULATOR, Area.SOURCES, Area.TOOLCHAINS):
            area.path().mkdir(parents=True, exist_ok=True)
            (cache / area).symlink_to(area.path())
        fill(cache)
        argv = [sys.executable, "-P", "-m", "nnship", "build", "--board", "rpi4", "--json", *flags]
        environment = os.environ | {"NNSHIP_CACHE": str(cache), "NNSHIP_REMOTE": "", "NNSHIP_OBJECT_CACHE": ""}
        start = time.monotonic()
        process = subprocess.Popen(argv, cwd=work, env=environment, stdout=subprocess.PIPE)
        printed, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
    if status:
        sys.exit(printed.decode())
    return ColdBuild(json.loads(printed)["bundles"][0]["compiled"], seconds, usage.ru_utime + usage.ru_stime)
