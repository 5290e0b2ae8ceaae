"""Bundles with GpuAcc on the software GPU, and a stand-in for its driver."""

import shutil
from dataclasses import dataclass
from functools import cache

from nnship.boards.catalog import load_profile
from nnship.build.compile.driver import Driver
from nnship.build.compile.units import Unit
from nnship.devices.environment import WithEnvironment
from nnship.devices.software_gpu import TIMEOUT, SoftwareGpuEmulator, with_gpu
from nnship.engines.choose import choose_engine
from nnship.evaluation.evaluate import evaluate
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.vectors import make_vectors
from nnship.plan.plan import Plan, make_plan
from nnship.progress import SILENT
from nnship.routes.result import Settings
from nnship.routes.route import UNTIMED
from nnship.routes.selection import open_route
from nnship.workflows.build import Bundle, ensure_bundle
from support.cli import ROOT

ROUTES = ("delegate", "litert", "nnapi-client")
GPU_FIRST = Settings(("GpuAcc", "CpuRef"), timeout=TIMEOUT)


@dataclass(frozen=True)
class GpuBuild:
    plan: Plan
    bundle: Bundle
    device: SoftwareGpuEmulator

    def route(self, name="parser", **variables):
        device = WithEnvironment(self.device, **variables) if variables else self.device
        return open_route(name, self.plan.board, device, str(self.bundle.root))


@cache
def gpu_build(board, components=()):
    plan = make_plan(with_gpu(load_profile(board)).adjusted(components))
    return GpuBuild(plan, ensure_bundle(plan), SoftwareGpuEmulator(plan.board))


def judged(route, model, settings=GPU_FIRST, timing=UNTIMED, operator_check=False):
    return evaluate(make_vectors(ModelSpec(operator_check=operator_check), model), route, settings, timing)


def build_driver(plan, folder, mesa=None):
    """Puts tests/gpu/programs/driver.c in `folder` as libOpenCL.so. Without Mesa it can only fail at its start."""
    engine = choose_engine(plan.toolchain)
    engine.prepare(SILENT)
    shutil.copy(ROOT / "tests/gpu/programs/driver.c", folder)
    compiler, driver = engine.toolchain.tool("gcc"), Driver(engine, folder, jobs=1)
    objects = driver.compile([Unit("driver.c", "driver.o", (compiler, "-fPIC"), "driver")], folder)
    behind = []
    if mesa:  # whatever the stand-in lacks is then found in the real loader
        shutil.copy(next(mesa.rglob("libOpenCL.so.1")), folder / "real.so")
        behind = ["-Wl,--no-as-needed", "real.so"]
    driver.link([[compiler, "-shared", *objects, *behind, "-ldl", "-o", "libOpenCL.so"]], folder, objects)
    return folder
