"""Clients that we did not write: TF Lite's NNAPI delegate, and PyTorch's NNAPI backend."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from support.cli import EQUIPPED, public_file
from support.delegate_models import lstm
from support.models import save
from support.pytorch import python_with_pytorch

from nnship.bundle.layout import NNAPI_RUNNER
from nnship.models.formats import load_model
from nnship.models.tflite.graph import Graph
from nnship.routes.nnapi import NnapiRoute
from nnship.routes.result import Settings
from nnship.routes.route import Job

VIA = (*EQUIPPED, "--via", "nnapi", "--json")


def chain(path, *operators):
    graph = Graph()
    tensors = [graph.tensor(f"t{number}", "float32", (1, 2, 3, 4)) for number in range(len(operators) + 1)]
    for number, (kind, options) in enumerate(operators):
        graph.operator(kind, [tensors[number]], [tensors[number + 1]], options)
    path.write_bytes(graph.finish(tensors[:1], tensors[-1:]))
    return path


@pytest.mark.parametrize("name", ["mobilenet_v2_1.0_224_quant", "resnet8_float", "kws_int8", "vww_int8"])
def test_real_models_are_wholly_delegated_to_cpuacc_and_agree_with_litert(nnship, equipped_bundle, name):
    path = public_file("models", f"{name}.tflite")
    (result,) = nnship("smoke", *VIA, "--model", path).json["results"]
    assert (result["passed"], result["route"], result["nnapi"]["wholly_delegated"]) == (True, "nnapi", True)
    (partition,) = result["nnapi"]["partitions"]
    assert partition["device"] == "armnn-CpuAcc"
    working = {operator.index for operator in load_model(path).operators if operator.type != "RESHAPE"}
    assert working <= set(partition["operators"])


@pytest.mark.full
@pytest.mark.parametrize("name", ["deeplabv3_mnv2_dm05_pascal_quant", "mobilenet_v1_0.25_128_quant", "ad01_int8"])
def test_the_other_real_models(nnship, equipped_bundle, name):
    (result,) = nnship("smoke", *VIA, "--model", public_file("models", f"{name}.tflite")).json["results"]
    elsewhere = [(layer["type"], layer["backend"]) for layer in result["layers"] if layer["backend"] != "CpuAcc"]
    assert elsewhere == [("ARG_MAX", "TfLite")] * name.startswith("deeplab")


def test_an_average_too_large_for_androids_cpu_code_is_delegated(nnship, equipped_bundle, tmp_path):
    graph = Graph()
    x, mean = graph.tensor("x", "uint8", (1, 33, 33, 8), [0.5]), graph.tensor("mean", "uint8", (1, 1, 1, 8), [0.5])
    graph.operator("AVERAGE_POOL_2D", [x], [mean], tflite.Pool2DOptionsT(tflite.Padding.VALID, 33, 33, 33, 33))
    (tmp_path / "m.tflite").write_bytes(graph.finish([x], [mean]))
    (result,) = nnship("smoke", *VIA, "--model", "m.tflite").json["results"]
    assert result["nnapi"]["devices"] == ["armnn-CpuAcc"]


def test_each_input_starts_from_the_initial_state(nnship, equipped_bundle, tmp_path):
    model = save(lstm("LSTM"), tmp_path)
    (result,) = nnship("smoke", *VIA, "--model", model, "--allow-fallback", "LSTM").json["results"]
    assert result["cases"] == {"count": 3, "agreeing": 3, "wrong": []}


def test_bench_times_each_layer(nnship, equipped_bundle):
    for result in nnship("bench", *VIA, "--runs", "5").json["results"]:
        assert [layer["operator"] for layer in result["layers"]][:7] == list(range(7))
        assert all(layer["mean_ms"] > 0 and layer["backend"] == "CpuAcc" for layer in result["layers"])
        assert result["layers"][0]["kernels"]


def test_backends_choose_the_device(nnship, equipped_bundle):
    results = nnship("smoke", *VIA, "--backends", "CpuRef").json["results"]
    assert [result["nnapi"]["devices"] for result in results] == [["armnn-CpuRef"]] * 2


def needs_cpuref(path):
    """Along the batch, CpuAcc joins only tensors that share their quantization."""
    graph = Graph()
    x, y, relu = (
        graph.tensor(name, "uint8", (1, 4, 4, 2), [scale]) for name, scale in zip("xyr", (1, 2, 1), strict=True)
    )
    joined, result = (graph.tensor(name, "uint8", (2, 4, 4, 2), [2]) for name in ("joined", "result"))
    graph.operator("RELU", [x], [relu])
    graph.operator("CONCATENATION", [relu, y], [joined], tflite.ConcatenationOptionsT(0))
    graph.operator("RELU", [joined], [result])
    path.write_bytes(graph.finish([x, y], [result]))
    return path


def test_a_fallback_shows_in_the_partitions_and_fails_smoke_unless_allowed(nnship, equipped_bundle, tmp_path):
    needs_cpuref(tmp_path / "m.tflite")
    ran = nnship("smoke", *VIA, "--model", "m.tflite", code=5)
    assert "fell to the slow CpuRef: CONCATENATION 'joined' (CpuAcc: Neon Concat" in ran.json["error"]["message"]
    (result,) = nnship("bench", *VIA, "--model", "m.tflite", "--allow-fallback", "CONCATENATION").json["results"]
    partitions = [(part["backend"], part["operators"]) for part in result["nnapi"]["partitions"]]
    assert partitions == [("CpuAcc", [0]), ("CpuRef", [1]), ("CpuAcc", [2])]
    assert all(layer["mean_ms"] > 0 for layer in result["layers"])


def test_what_arm_nn_lacks_runs_on_the_cpu_device_and_counts_as_a_fallback(nnship, equipped_bundle, tmp_path):
    graph = Graph()
    x, y, larger = (graph.tensor(name, "float32", (2, 5)) for name in ("x", "y", "larger"))
    mask = graph.tensor("mask", "bool", (2, 5))
    graph.operator("GREATER", [x, y], [mask])
    graph.operator("SELECT", [mask, x, y], [larger])
    (tmp_path / "m.tflite").write_bytes(graph.finish([x, y], [larger]))
    assert "SELECT 'larger'" in nnship("smoke", *VIA, "--model", "m.tflite", code=5).json["error"]["message"]
    (result,) = nnship("bench", *VIA, "--model", "m.tflite", "--allow-fallback", "SELECT").json["results"]
    assert result["nnapi"]["devices"] == ["armnn-CpuAcc", "nnapi-reference"]


def test_an_operator_that_nobody_takes_is_named(nnship, equipped_bundle, tmp_path):
    model = chain(tmp_path / "m.tflite", ("RELU", None), ("ROUND", None), ("TANH", None))
    layers = nnship("check", *VIA, "--model", model, code=5).json["layers"]
    assert [layer["backend"] for layer in layers] == ["CpuAcc", None, "CpuAcc"]
    assert layers[1]["refusals"][0]["by"] == "the delegate"


def test_the_client_cannot_answer_without_the_runtimes_devices(bundle, equipped_bundle, emulator, tmp_path):
    assert not (bundle.root / NNAPI_RUNNER).exists()
    route, job = NnapiRoute(emulator, str(equipped_bundle.root)), Job(load_model(needs_cpuref(tmp_path / "m.tflite")))
    (on_cpuacc,), (on_gpuacc,) = (route.run([job], Settings((backend,))) for backend in ("CpuAcc", "GpuAcc"))
    assert "CONCATENATION is not delegated to NNAPI" in on_cpuacc.failure.cause
    assert "no backend that was asked for can start; GpuAcc" in on_gpuacc.failure.cause


@pytest.mark.real
@pytest.mark.full
def test_pytorch_agrees_with_its_own_kernels(host):
    environment = os.environ | {"LD_LIBRARY_PATH": str(host[1].root / "lib"), "NNSHIP_NNAPI_LOG": "info"}
    script = Path(__file__).parent / "programs/pytorch_client.py"
    ran = subprocess.run([python_with_pytorch(), script], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-3000:]
    assert ran.stderr.count("nnapi: partition 0 on armnn-CpuRef") == 2
    for answer in json.loads(ran.stdout):
        assert np.ptp(answer["own"]) > 0.05
        np.testing.assert_allclose(answer["nnapi"], answer["own"], rtol=0, atol=1e-6)
