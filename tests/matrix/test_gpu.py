"""Trained models and the sweep on GpuAcc, with Mesa's software GPU. That is no Mali, and no GPU."""

import os

import pytest
from support import published_models
from support.cli import ROOT, public_file
from support.gpu import GPU_FIRST, ROUTES, gpu_build

from nnship.qualify.sweep.catalog import sweep_cases
from nnship.qualify.sweep.check import sweep_check, sweep_route
from nnship.qualify.sweep.table import with_gpu_column
from nnship.qualify.sweep.trial import Trial
from nnship.routes.route import Job

pytestmark = pytest.mark.full
BOARDS = pytest.mark.parametrize("board", ["host", "rock5b"])
ONE_IN = 8  # each case compiles kernels of its own, which is nearly all of its cost


def passes_on_the_gpu(nnship, board, model, *flags):
    """Asserts that GpuAcc took every layer, and that every operator was judged. Returns the driver."""
    flags = ("--board", board, "--software-gpu", "--model", model, *flags, "--json")
    (result,) = nnship("smoke", *flags).json["results"]
    assert {layer["backend"] for layer in result["layers"]} == {"GpuAcc"}
    assert result["verdict"] == "right" and result["operator_check"]["judged"]
    assert result["operator_check"]["unjudged"] == []
    assert ("--fp16" in flags) == any(layer["type"] == "ConvertFp32ToFp16" for layer in result["layers"])
    return result["gpu"]["driver"]


def recorded(record, name, build, driver, shown):
    cpu = build.device.cpu.split(",")[0]
    ran_on = f"{cpu}, Mesa {driver.rpartition(', ')[2]} rusticl on llvmpipe"
    board = build.plan.board.name
    record.variant(
        f"GpuAcc for {board}, {name}", board, build.plan, build.bundle, ran_on, f"{shown}; no Mali has been run"
    )


def trained(name):
    return public_file("models", f"{name}.tflite")


@BOARDS
def test_small_models(board, nnship, record):
    for name, *flags in (["ad01_int8"], ["kws_int8"], ["resnet8_float"], ["resnet8_float", "--fp16"]):
        driver = passes_on_the_gpu(nnship, board, trained(name), *flags)
    shown = "ad01_int8, kws_int8 and resnet8_float, also with --fp16, ran wholly on GpuAcc, and each operator was right"
    recorded(record, "small models", gpu_build(board), driver, shown)


@BOARDS
def test_routes(board, nnship, record):
    for route in ("delegate", "nnapi"):
        driver = passes_on_the_gpu(nnship, board, trained("ad01_int8"), "--via", route, "--with", ",".join(ROUTES))
    shown = "ad01_int8 ran wholly on GpuAcc through the delegate and through NNAPI, and each operator was right"
    recorded(record, "routes", gpu_build(board, ROUTES), driver, shown)


def test_larger_models_on_the_host(nnship, record):
    for model in (trained("mobilenet_v2_1.0_224_quant"), published_models.mediapipe("face_detection_short_range")):
        driver = passes_on_the_gpu(nnship, "host", model)
    shown = "MobileNetV2 and MediaPipe's face detector ran wholly on GpuAcc, and each operator was right"
    recorded(record, "larger models", gpu_build("host"), driver, shown)


def test_the_sweep_on_the_host(record):
    build, trials = gpu_build("host"), [Trial.of(case) for case in sweep_cases(one_in=ONE_IN)]
    route = build.route()
    check = sweep_check("parser", GPU_FIRST, 0, sweep_route(route, trials, GPU_FIRST, emulated=True))
    assert check["problems"] == []
    on_gpu = sum(row["backends"].get("GpuAcc", 0) for row in check["operators"])
    assert on_gpu > len(trials) / 2
    page = ROOT / "docs/operators.md"
    if os.environ.get("NNSHIP_WRITE_TABLES"):
        page.write_text(with_gpu_column(page.read_text(), check))
    assert page.read_text() == with_gpu_column(page.read_text(), check)
    (run,) = route.run([Job(trials[0].model)], GPU_FIRST)
    shown = (
        f"of {len(trials):,} cases of the sweep, one in {ONE_IN}, none was wrong and {on_gpu:,} ran wholly on GpuAcc"
    )
    recorded(record, "sweep", build, run.gpu_driver, shown)
