"""An .onnx file on the TF Lite routes, and --via auto."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from support import published_models
from support.cli import public_file
from support.models import chain
from support.models import save as save_tflite
from support.onnx_models import from_text, gated_network, relu6_network, save
from support.pytorch import exported_models

from nnship.models.formats import load_model, reference_outputs
from nnship.routes.selection import choose_routes

FROM_PYTORCH = ("resnet18-softmax", "mobilenet_v3_small", "efficientnet_b0", "shufflenet_v2_x1_0", "regnet_x_400mf")
IMAGENET = ("--mean", "123.7,116.3,103.5", "--scale", "0.0174")
# onnx2tf has no rule for this operator.
UNCONVERTIBLE = "m (float[4] v) => (float[4] y) { y = com.microsoft.BiasGelu(v, v) }"


def backends_of(result, *kinds):
    return {layer["backend"] for layer in result["layers"] if layer["type"] in kinds}


@pytest.fixture
def gated(tmp_path):
    return save(gated_network(), tmp_path / "m.onnx")


@pytest.fixture
def unconvertible(tmp_path):
    model = from_text(UNCONVERTIBLE)
    model.opset_import.add(domain="com.microsoft", version=1)
    return save(model, tmp_path / "odd.onnx")


@pytest.mark.parametrize(
    ("network", "via", "convert", "chosen"),
    [
        (relu6_network, "parser", "auto", "onnx"),
        (relu6_network, "parser", "always", "parser*"),
        (gated_network, "parser", "auto", "parser*"),
        (gated_network, "parser", "never", "onnx"),
        (gated_network, "litert,onnxruntime", "always", "litert* onnxruntime"),
        (gated_network, "auto", "auto", "parser* delegate* nnapi* litert* onnxruntime"),
        (relu6_network, "auto", "never", "onnx onnxruntime"),
    ],
)
def test_a_model_is_converted_only_where_that_is_needed(tmp_path, network, via, convert, chosen):
    choices = choose_routes(load_model(save(network(), tmp_path / "m.onnx")), via.split(","), convert)
    assert [each.route + ("*" if each.converted else "") for each in choices] == chosen.split()


def test_the_default_route_converts_what_the_parser_refuses(nnship, bundle, gated):
    first = nnship("smoke", "--board", "rpi4", "--model", gated, "--json")
    (result,) = first.json["results"]
    assert (result["route"], result["reference"], result["model"]) == ("parser", "ONNX Runtime", "m.onnx")
    assert backends_of(result, "CONV_2D") == {"CpuAcc"} and result["converted"] in result["warnings"][0]
    assert result["bundle_sha256"] == bundle.sha256  # so no component was added
    again = nnship("check", "--board", "rpi4", "--model", gated, "--json")
    assert again.json["results"][0]["converted"] == result["converted"] and "Converting" not in again.err


def test_auto_ranks_the_routes_and_its_lines_pin_the_winner(on_board, gated, tmp_path):
    ran = on_board("bench", "--via", "auto", "--model", gated, "--runs", "5", "--warmup", "1", "--json").json
    (verdict,) = ran["verdicts"]
    rows = {row["route"]: row for row in verdict["routes"]}
    assert list(rows) == ["parser", "delegate", "nnapi", "litert", "onnxruntime"]
    for measure, figure in (("speed", "instructions"), ("memory", "peak_memory_mb"), ("size", "size_mb")):
        figures = [rows[route][figure] for route in verdict["ranking"][measure]]
        assert len(figures) >= 4 and figures == sorted(figures) and figures[0] > 0
    assert set(rows["litert"]["backend_ms"]) <= {"XNNPACK", "TfLite"} and rows["onnxruntime"]["backend_ms"]["OrtCpu"]
    (tmp_path / "nnship.yaml").write_text(f"schema: 1\n{verdict['pin']}")
    (pinned,) = on_board("smoke", "--json").json["results"]
    assert pinned["route"] == yaml.safe_load(verdict["pin"])["models"][0]["via"]
    assert pinned["route"] == verdict["fastest"] and verdict["measure"] == "instructions"


def test_auto_drops_the_routes_that_fail(on_board, tmp_path):
    model = save_tflite(chain("ATAN2"), tmp_path)
    out = on_board("smoke", "--via", "auto", "--model", model, "--report", "out.xml").out
    assert re.findall(r"^(\w+) +(PASS|DROPPED)", out, re.MULTILINE) == [
        *((route, "DROPPED") for route in ("parser", "delegate", "nnapi")),
        ("litert", "PASS"),
    ]
    report = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (report.get("failures"), len(report.findall(".//skipped"))) == ("0", 3)


@pytest.mark.full
def test_auto_fails_when_no_route_is_right(on_board, tmp_path):
    for name, values in (("in", np.ones((1, 8))), ("out", np.full((1, 8), 7))):
        np.save(tmp_path / f"{name}.npy", values.astype(np.float32))
    words = ("--model", save_tflite(chain("RELU"), tmp_path), "--input", "in.npy", "--expected", "out.npy")
    ran = on_board("smoke", "--via", "auto", *words, "--json", code=5).json
    assert not any(each["passed"] or each.get("dropped") for each in ran["results"])
    assert "no route runs it rightly" in ran["error"]["hint"]


def test_what_cannot_be_converted_is_refused_unbuilt_with_a_way_that_works(nnship, on_board, unconvertible):
    ran = nnship("smoke", "--board", "jetson-nano", "--model", unconvertible, "--json", code=5)
    *_, cause, way = ran.json["results"][0]["problems"]
    assert cause.startswith("it cannot be converted: ") and "BIASGELU" in cause and "--via onnxruntime" in way
    assert "Building" not in ran.err
    results = on_board("smoke", "--via", "auto", "--model", unconvertible, "--json").json["results"]
    assert [each["route"] for each in results if each["passed"]] == ["onnxruntime"]


@pytest.mark.full
@pytest.mark.parametrize("name", [*FROM_PYTORCH, "yolov8n"])
def test_pytorchs_exports_just_work(nnship, bundle, name):
    path, shape = exported_models() / f"{name}.onnx", "1x3x160x160"
    model = load_model(path, [shape])
    pictures = np.random.RandomState(0).uniform(0, 1, (2, 1, 3, 160, 160)).astype(np.float32)
    pictures[1, ..., :80] /= 4
    (first,), (second,) = reference_outputs(model, [(each,) for each in pictures])
    assert np.abs(first - second).max() > 0.02 * np.abs(first).max()
    (result,) = nnship("smoke", "--board", "rpi4", "--model", path, "--shape", shape, "--json").json["results"]
    assert backends_of(result, "CONV_2D", "DEPTHWISE_CONV_2D") == {"CpuAcc"}


@pytest.mark.full
def test_resnet_in_int8_still_sees_a_macaw(nnship, bundle):
    names = ("parrot.jpg", "grace_hopper.bmp", "squat.bmp", "traffic.bmp")
    parrot, *others = (public_file("models", name) for name in names)
    calibration = [word for path in others for word in ("--input", path)]
    model = exported_models() / "resnet18-softmax.onnx"
    nnship("convert", "--model", model, "--out", "q.tflite", "--quantize", "int8", *calibration, *IMAGENET)
    ran = nnship("smoke", "--board", "rpi4", "--model", "q.tflite", "--input", parrot, *IMAGENET, "--json")
    (result,) = ran.json["results"]
    assert (result["outputs"][0]["type"], result["top"][0]["index"]) == ("int8", 88)


@pytest.mark.full
@pytest.mark.parametrize(
    ("path", "shapes"),
    [
        (lambda: published_models.minilm("model"), ["1x8"]),
        (lambda: published_models.minilm("model_quantized"), ["1x8"]),
        (published_models.silero_vad, ["input=1x576", "state=2x1x128"]),
        (lambda: published_models.mediapipe("selfie_segmentation"), []),
    ],
    ids=["minilm", "minilm_quantized", "silero_vad", "selfie_segmentation"],
)
def test_published_models_pass_by_some_route(on_board, path, shapes):
    words = [word for shape in shapes for word in ("--shape", shape)]
    results = on_board("smoke", "--via", "auto", "--model", path(), *words, "--count", "2", "--json").json["results"]
    assert any(each["passed"] and each["operator_check"]["judged"] for each in results)
