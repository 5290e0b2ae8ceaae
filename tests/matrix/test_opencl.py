"""GpuAcc on a real OpenCL implementation: Oclgrind, which simulates a device. It is no Mali, and no GPU."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from support import models

from nnship.boards.catalog import load_profile
from nnship.devices import emulator_files
from nnship.devices.emulator import Emulator
from nnship.plan.plan import make_plan
from nnship.progress import SILENT
from nnship.workflows.build import ensure_bundle

pytestmark = pytest.mark.full


def test_opencl_kernels_run_and_are_kept_between_runs(tmp_path, ran_on, record):
    plan = make_plan(load_profile("rock5b"))
    bundle = ensure_bundle(plan)
    runner, emulator = str(bundle.root / "bin/nnship-runner"), Emulator(plan.board)
    root = emulator_files.debian_root(plan.toolchain, ["oclgrind"], True, "an OpenCL simulator", SILENT)
    simulator = next(root.rglob("liboclgrind-rt.so")).read_bytes()
    (tmp_path / "libOpenCL.so").write_bytes(simulator)
    (tmp_path / "in").mkdir()
    (tmp_path / "model.tflite").write_bytes(models.addition().data)
    values = np.arange(8, dtype=np.float32)
    for tensor in (0, 1):
        values.tofile(tmp_path / f"in/0-{tensor}.bin")
    argv = [*emulator.command([runner])[:-1], "-L", str(root), runner]  # the last -L wins
    environment = {"HOME": str(tmp_path / "home"), "LD_LIBRARY_PATH": str(tmp_path)}
    environment["OCLGRIND_BUILD_OPTIONS"] = "-cl-std=CL1.2"  # it cannot run code for the generic address space

    def run():
        subprocess.run(
            [*argv, "run", "--backends", "GpuAcc,CpuAcc", tmp_path], env=environment, check=True, timeout=1800
        )
        lines = (tmp_path / "out/result.jsonl").read_text().split("\n")
        return {name: value for line in filter(None, lines) for name, value in json.loads(line).items()}

    def ran_right(result):
        assert "error" not in result and result["signal"] == 0, (result, (tmp_path / "out/log.txt").read_text())
        assert {layer["backend"] for layer in result["layers"]} == {"GpuAcc"}
        return np.array_equal(np.fromfile(tmp_path / "out/0-2.bin", np.float32), 2 * values)

    assert ran_right(run())
    shutil.rmtree(tmp_path / "home")
    # It has the work-groups of OpenCL 2, but calls itself 1.2.
    (tmp_path / "libOpenCL.so").write_bytes(simulator.replace(b"OpenCL 1.2 (", b"OpenCL 2.0 ("))

    assert ran_right(run())
    (folder,) = (tmp_path / "home/.cache/nnship/opencl").iterdir()
    (kernels,) = folder.glob("*.kernels/*.network")
    assert "elementwise" in (folder / "tuning.csv").read_text()
    first = kernels.stat().st_ino
    assert ran_right(run()) and kernels.stat().st_ino == first

    # Only a run that reads the kernels can be spoiled by them, and it must not spoil the next.
    kernels.write_bytes(b"damaged")
    assert "first_ms" not in run()
    assert ran_right(run()) and kernels.stat().st_size > 100
    notes = "a layer ran on GpuAcc in the Oclgrind simulator, and its kernels and tuning were kept; no GPU was run"
    record.variant("OpenCL", "rock5b", plan, bundle, ran_on(plan.board), notes)
