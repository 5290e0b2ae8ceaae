"""What can be shown of the GPU with no bundle that has GpuAcc."""

import pytest
from support import models
from support.gpu import build_driver, judged

from nnship.devices.environment import WithEnvironment
from nnship.plan.plan import make_plan
from nnship.reports.gpu import gpu_lines, gpu_record
from nnship.routes.armnn_layers import EDGE_COPIES
from nnship.routes.parser import ParserRoute
from nnship.routes.result import Layer, Run, Settings


def test_a_driver_that_crashes_at_its_start_is_named(rpi4, bundle, emulator, tmp_path):
    """The runner opens the driver before Arm NN is asked about GpuAcc, so any bundle shows this."""
    (tmp_path / "mali.icd").write_text("libmali-valhall.so\n")
    folder = build_driver(make_plan(rpi4), tmp_path)
    device = WithEnvironment(emulator, LD_LIBRARY_PATH=folder, OCL_ICD_VENDORS=folder, DRIVER_FAULT="crash-at-start")
    failed = judged(ParserRoute(device, str(bundle.root)), models.addition(), Settings(("GpuAcc", "CpuAcc")))
    assert "while starting OpenCL" in failed.problems[0]
    assert failed.problems[1:] == [
        "GpuAcc crashes with the OpenCL driver libOpenCL.so (libmali-valhall.so); "
        "the same bundle runs the model with --backends CpuAcc"
    ]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("smoke", "--board", "rpi4"), "--software-gpu needs GpuAcc, which rpi4 lacks"),
        (("check", "--board", "rpi5"), "--board host"),
        (("qualify", "--board", "rock5b", "--device", "pi@board"), "a device uses its own GPU"),
    ],
)
def test_where_the_software_gpu_does_not_fit(nnship, empty_cache, arguments, told):
    assert told in nnship(*arguments, "--software-gpu", code=2).err


@pytest.mark.parametrize("task", ["bench", "tune"])
def test_nothing_is_timed_on_the_software_gpu(nnship, empty_cache, task):
    assert "--software-gpu" not in nnship(task, "--help").out


def test_the_copies_of_a_split_model_are_added_up():
    layers = [Layer(at, "", "ADD", backend, times_ms=(2, 4)) for at, backend in enumerate(["GpuAcc"] * 2 + ["CpuAcc"])]
    layers += [Layer(None, name, "MemCopy", "GpuAcc", times_ms=(1, 2)) for name in ("[ 1 -> 2 ]", EDGE_COPIES)]
    assert gpu_lines(gpu_record(Run(layers=tuple(layers), gpu_driver="Mali-G610")), emulated=False) == [
        "OpenCL driver: Mali-G610",
        "partitions: 0-1 GpuAcc, 2-2 CpuAcc; copies between Arm NN's backends: 1",
        "copies, with those of the inputs and outputs: 3.000 ms, 25.0% of the layers' time",
    ]
