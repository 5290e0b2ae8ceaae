"""Models on the host's build of GpuAcc. tests/matrix/test_gpu.py has those that the evidence names."""

import pytest
from support import models
from support.cli import public_file
from support.gpu import judged

from nnship.models.formats import load_model
from nnship.reports.records import result_record
from nnship.routes.result import Timing

pytestmark = pytest.mark.full


def test_check_tells_which_layers_the_gpu_takes(nnship, tmp_path):
    model = models.save(models.with_a_slow_layer(), tmp_path)
    (result,) = nnship("check", "--board", "host", "--software-gpu", "--model", model, "--json").json["results"]
    assert [layer["backend"] for layer in result["layers"]] == ["GpuAcc", "CpuRef", "GpuAcc"]
    assert result["layers"][1]["refusals"][0]["by"] == "GpuAcc" and result["gpu"]["software"]


def test_every_report_says_that_the_gpu_is_software(nnship, tmp_path):
    model = ("--model", models.save(models.with_a_slow_layer(), tmp_path), "--allow-fallback", "CEIL")
    ran = nnship("smoke", "--board", "host", "--software-gpu", *model, "--report", "a.md", "--report", "a.html")
    for text in (ran.out, *((tmp_path / name).read_text() for name in ("a.md", "a.html"))):
        assert "(emulated, software GPU)" in text and "0-0 GpuAcc, 1-1 CpuRef, 2-2 GpuAcc" in text


def test_a_split_model_shows_its_partitions_and_copies(host):
    evaluation = judged(host.route(), models.with_a_slow_layer(), timing=Timing(1, 3, 3))
    record = result_record(evaluation, "host", "emulator", True, "parser")
    copies = [layer["mean_ms"] for layer in record["layers"] if layer["type"] == "MemCopy"]
    assert [part["backend"] for part in record["gpu"]["partitions"]] == ["GpuAcc", "CpuRef", "GpuAcc"]
    assert record["gpu"]["copies"] == 2 and len(copies) == 3 and all(layer["mean_ms"] for layer in record["layers"])
    assert record["gpu"]["copies_ms"] == pytest.approx(sum(copies))


@pytest.mark.parametrize("name", ["resnet8_float", "kws_int8"])
@pytest.mark.parametrize("gpu", ["Mali-G610 (Panfrost)", "Mali-G52 (Panfrost)"])
def test_the_kernels_that_a_mali_would_get(host, stand_in, gpu, name):
    route = host.route(LD_LIBRARY_PATH=stand_in, DRIVER_NAME=gpu)
    evaluation = judged(route, load_model(public_file("models", f"{name}.tflite")), operator_check=True)
    assert evaluation.problems == [] and evaluation.run.gpu_driver.startswith(gpu)
    assert {layer.backend for layer in evaluation.run.layers} == {"GpuAcc"}
