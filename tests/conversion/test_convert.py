"""convert, with the real onnx2tf and ai-edge-quantizer. A stand-in for their process only injects faults."""

import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter
from support.models import chain
from support.models import save as save_tflite
from support.onnx_models import from_text, gated_network, save

from nnship.conversion import from_onnx, tools
from nnship.conversion.tools import ConversionError
from nnship.evaluation.spec import ModelSpec
from nnship.fetch.pip_output import pip_cause
from nnship.models.tflite.builtin import builtin_models
from nnship.models.tflite.reader import pack, parse_model
from nnship.workflows.convert import ConvertOptions, convert_model

PICTURES = np.random.RandomState(0).uniform(-1, 1, (12, 1, 3, 8, 10)).astype(np.float32)


@pytest.fixture
def model(tmp_path):
    return save(gated_network(), tmp_path / "m.onnx")


@pytest.fixture
def pictures(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number, picture in enumerate(PICTURES):
        np.save(folder / f"{number}.npy", picture)
    return folder


def answer_of(path, picture):
    """As a user's program would get it: by name, from stock LiteRT."""
    return Interpreter(str(path)).get_signature_runner()(**{"in/image:0": picture})["scores"]


def original_answer(model, picture):
    return onnxruntime.InferenceSession(model).run(None, {"in/image:0": picture})[0]


@pytest.mark.real
def test_the_copy_has_the_originals_names_and_answers(nnship, model, tmp_path):
    out = nnship("convert", "--model", model, "--out", "new/m.tflite").out
    assert "input 'in/image:0' float32 [1, 8, 10, 3]: NCHW became NHWC; its open sizes are fixed" in out
    got = answer_of(tmp_path / "new/m.tflite", PICTURES[0].transpose(0, 2, 3, 1))
    np.testing.assert_allclose(got, original_answer(model, PICTURES[0]), atol=1e-5)


@pytest.mark.real
def test_int8_says_what_it_cost(nnship, model, pictures, tmp_path):
    words = ("--model", model, "--out", "q.tflite", "--quantize", "int8", "--input", pictures, "--keep-layout")
    result = nnship("convert", *words, "--json").json["result"]
    (source,), cost = result["inputs"], result["quantized"]
    assert source["after"]["shape"] == [1, 3, 8, 10] and "float32 became int8 with scale" in source["change"]
    assert cost["inputs"] == 12 and 15 < cost["outputs"][0]["snr_db"] < 60 and "of 12" in cost["agreement"]["text"]
    noises = [layer["snr_db"] for layer in cost["layers"]]
    assert noises == sorted(noises) and "CONV_2D" in [layer["type"] for layer in cost["layers"]]
    assert any("only 12" in warning for warning in result["warnings"])
    made = parse_model("q", (tmp_path / "q.tflite").read_bytes())
    got = made.outputs[0].real(answer_of(tmp_path / "q.tflite", made.inputs[0].stored(PICTURES[0])))
    assert np.abs(got - original_answer(model, PICTURES[0])).max() <= cost["outputs"][0]["error"] + 1 / 256


@pytest.mark.real
def test_float16_of_a_tflite_file_needs_no_inputs(nnship, tmp_path):
    source = save_tflite(builtin_models()[0], tmp_path)
    result = nnship("convert", "--model", source, "--out", "half.tflite", "--quantize", "fp16", "--json").json["result"]
    assert result["bytes"] < result["original_bytes"] and result["quantized"]["outputs"][0]["snr_db"] > 40
    assert [each["change"] for each in (*result["inputs"], *result["outputs"])] == ["", ""]


@pytest.mark.real
def test_quantizing_beyond_the_users_tolerance_writes_nothing(model, pictures, tmp_path):
    spec = ModelSpec(model, input=(str(pictures),), tolerance=1e-4)
    with pytest.raises(ConversionError, match=r"int8 spoils output 'scores': .* most is lost in [A-Z]"):
        convert_model(spec, tmp_path / "q.tflite", ConvertOptions("int8"))
    assert not (tmp_path / "q.tflite").exists()


@pytest.mark.real
def test_a_wrong_conversion_leaves_the_old_file(tmp_path, monkeypatch):
    def with_one_weight_lost(*arguments):
        made = parse_model("m", tools.run_tool(*arguments))
        weights = next(each for each in made.operators if each.type == "CONV_2D").inputs[1]
        buffer = made.tree.buffers[made.tree.subgraphs[0].tensors[weights.index].buffer]
        buffer.data = np.concatenate([np.zeros(4, np.uint8), buffer.data[4:]])
        return pack(made.tree)

    monkeypatch.setattr(from_onnx, "run_tool", with_one_weight_lost)
    (out := tmp_path / "m.tflite").write_text("the last good one")
    with pytest.raises(ConversionError, match="conversion is wrong: output 'scores' differs") as raised:
        convert_model(ModelSpec(save(gated_network(), tmp_path / "spoilt.onnx")), out, ConvertOptions())
    assert "--via onnxruntime" in raised.value.hint and out.read_text() == "the last good one"


@pytest.mark.real
@pytest.mark.parametrize(
    ("program", "told"),
    [
        ("import os; os.abort()", "onnx2tf failed: it died of signal 6, an abort"),
        ("import time; time.sleep(600)", "onnx2tf did not finish in 5 s"),
        ("raise KeyError('Foo is not yet implemented')", "onnx2tf failed: KeyError: 'Foo is not yet implemented'"),
        ("open('made.tflite', 'w').write('rubbish')", "onnx2tf wrote a damaged model"),
        ("", "it made no model"),
    ],
)
def test_a_converter_that_fails_is_named(tmp_path, monkeypatch, program, told):
    (worker := tmp_path / "worker.py").write_text(program)
    monkeypatch.setattr(tools, "WORKER", worker)
    with pytest.raises(ConversionError, match=told) as raised:
        spec = ModelSpec(save(gated_network(), tmp_path / "never.onnx"))
        convert_model(spec, tmp_path / "m.tflite", ConvertOptions(timeout=5))
    assert "--via onnxruntime" in raised.value.hint and not (tmp_path / "m.tflite").exists()


def test_converters_that_cannot_be_fetched_are_named(model, empty_cache, monkeypatch, tmp_path):
    monkeypatch.setattr(tools, "_python", lambda progress: sys.executable)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(tools.BuildError, match="install the converters: No matching distribution") as raised:
        convert_model(ModelSpec(model), tmp_path / "m.tflite", ConvertOptions())
    assert "PIP_FIND_LINKS" in raised.value.hint


def test_a_crash_of_pip_is_told_by_its_exception():
    printed = "ERROR: Exception:\nTraceback (most recent call last):\n  File ...\nTimeoutError: The read timed out\n"
    assert pip_cause(printed) == "TimeoutError: The read timed out"


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("--model m.onnx", "give --model M.onnx --out M.tflite"),
        ("--model m.onnx --out m.onnx", "is not the name of a .tflite file"),
        ("--model m.onnx --out q.tflite --quantize int8", "needs inputs to calibrate on"),
        ("--model m.onnx --out q.tflite --quantize int4", "int8"),
        ("--model m.onnx --out q.tflite --quantize int8 --input nowhere", "nowhere"),
        ("--model apart.onnx --out q.tflite", "weights.bin"),
        ("--model chain.tflite --out q.tflite", "is no ONNX model"),
        ("--model chain.tflite --out chain.tflite --quantize float16", "would replace the model"),
        ("--model builtin-int8.tflite --out q.tflite --quantize float16", "is quantized already"),
        ("--model open.onnx --out q.tflite", "--shape"),
    ],
)
def test_bad_input_is_refused_before_any_tool_is_fetched(nnship, model, empty_cache, tmp_path, words, told):
    onnx.save(
        gated_network(), tmp_path / "apart.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0
    )
    (tmp_path / "weights.bin").unlink()
    save(from_text("m (float[1,N] v) => (float[1,N] y) { y = Softmax(v) }"), tmp_path / "open.onnx")
    for each in (chain("RELU"), builtin_models()[1]):
        save_tflite(each, tmp_path)
    assert told in nnship("convert", *words.split(), code=2).err
    assert not (tmp_path / "q.tflite").exists() and not (empty_cache / "converters").exists()


@pytest.mark.real
def test_a_padded_max_pool_is_quantized(tmp_path):
    pool = "MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(v)"
    model = save(from_text(f"m (float[1,3,8,10] v) => (float[1,3,4,5] y) {{ y = {pool} }}"), tmp_path / "pool.onnx")
    np.save(tmp_path / "v.npy", PICTURES[0])
    result = convert_model(
        ModelSpec(model, input=(str(tmp_path / "v.npy"),)), tmp_path / "q.tflite", ConvertOptions("int8")
    )
    assert result["quantized"]["outputs"][0]["error"] < 0.01
