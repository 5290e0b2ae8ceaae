"""GpuAcc on drivers of several kinds, and on faulty ones. Each is Mesa behind a stand-in."""

from dataclasses import replace

import pytest
from support import models
from support.gpu import GPU_FIRST, judged

from nnship.devices.environment import WithEnvironment
from nnship.workflows.prove import prove

pytestmark = pytest.mark.full
# 131 work-items, which the usual local size of 128 does not divide.
UNEVEN = models.chain("TANH", shape=(1, 4 * 131))


def on_the_gpu(evaluation):
    return evaluation.problems == [] and {layer.backend for layer in evaluation.run.layers} == {"GpuAcc"}


@pytest.mark.parametrize(("claims", "launch"), [("", "run"), ("non-uniform", "run non-uniform")])
def test_only_a_driver_with_non_uniform_work_groups_gets_them(host, stand_in, tmp_path, claims, launch):
    route = host.route(LD_LIBRARY_PATH=stand_in, DRIVER_CLAIMS=claims, DRIVER_LOG=tmp_path / "log")
    assert on_the_gpu(judged(route, UNEVEN))
    assert set((tmp_path / "log").read_text().splitlines()) == {"compile", launch}


def test_a_kernel_that_needs_its_local_size_is_refused(host, stand_in, tmp_path):
    route = host.route(LD_LIBRARY_PATH=stand_in, DRIVER_CLAIMS="exact-local-size", DRIVER_LOG=tmp_path / "log")
    refused = judged(route, UNEVEN)
    assert refused.outcome == "no answer" and "points at GpuAcc's kernel" in refused.problems[1]
    assert set((tmp_path / "log").read_text().splitlines()) == {"compile"}


def test_the_gpu_is_found_on_a_later_platform(host, stand_in):
    vendors = host.device.mesa / "etc/OpenCL/vendors"  # which also names Clover, a platform with no device
    route = host.route(LD_LIBRARY_PATH=stand_in, OCL_ICD_VENDORS=vendors, DRIVER_CLAIMS="gpu-last")
    assert on_the_gpu(judged(route, UNEVEN))


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("crash-at-start", "GpuAcc crashes with the OpenCL driver libOpenCL.so (libRusticlOpenCL.so.1)"),
        ("hang-at-start", "GpuAcc hangs with the OpenCL driver libOpenCL.so (libRusticlOpenCL.so.1)"),
        ("crash-in-kernel", "GpuAcc crashes with the OpenCL driver llvmpipe"),
        ("hang-in-kernel", "GpuAcc hangs with the OpenCL driver llvmpipe"),
    ],
)
def test_a_faulty_driver_is_named_and_the_cpu_still_works(host, stand_in, fault, told):
    route = host.route(LD_LIBRARY_PATH=stand_in, DRIVER_FAULT=fault)
    failed = judged(route, UNEVEN, replace(GPU_FIRST, timeout=20) if "hang" in fault else GPU_FIRST)
    assert failed.problems[1].startswith(told) and failed.problems[1].endswith("with --backends CpuRef")
    assert judged(route, UNEVEN, replace(GPU_FIRST, backends=("CpuRef",))).problems == []


def test_a_faulty_driver_does_not_stop_a_deploy(host, stand_in):
    device = WithEnvironment(host.device, LD_LIBRARY_PATH=stand_in, DRIVER_FAULT="crash-at-start")
    (warning,) = prove(host.plan.board, device, str(host.bundle.root))
    assert warning.startswith("GpuAcc crashes with the OpenCL driver")
