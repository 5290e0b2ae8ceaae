"""The patches that only remove work. Each layer is judged, on shapes that reach every edge, and then counted."""

from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from support.networks import RELU, SAME, Network

from nnship.devices.emulator import Emulator
from nnship.evaluation.counting import count_events
from nnship.evaluation.evaluate import evaluate
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.vectors import make_vectors
from nnship.routes.parser import ParserRoute
from nnship.routes.result import Settings, Timing
from nnship.routes.route import Job

FAST = Settings(("CpuAcc",), threads=1)


def quantized():
    network = Network("int8", (2, 21, 35, 3))
    network.convolve("picture", 16, 3, stride=2, activation=RELU)
    network.convolve("window", 16, 3)
    options = tflite.DepthwiseConv2DOptionsT(SAME, 1, 1, 1)
    network.add("DEPTHWISE_CONV_2D", "depthwise", network.shape, network.weights("d", (1, 3, 3, 16), 3), options)
    for channels in (64, 31, 26, 21, 3):  # each number of whole groups of four, with each remainder
        network.convolve(f"to {channels}", channels, 1)
    network.add("RESHAPE", "flat", (1, 1188), [network.graph.constant("shape", np.int32([1, 1188]))])
    weights = network.weights("f", (50, 1188), per_channel=False)
    network.add("FULLY_CONNECTED", "one row", (1, 50), weights, tflite.FullyConnectedOptionsT())
    return network.finish()


def floating():
    network = Network("float32", (1, 21, 35, 3))
    network.convolve("picture", 16, 5)
    slopes = network.graph.constant("slopes", np.linspace(-1, 1, 16, dtype=np.float32).reshape(1, 1, 16))
    network.add("PRELU", "prelu", network.shape, [slopes])
    network.add(
        "PAD", "pad", (1, 22, 38, 21), [network.graph.constant("p", np.int32([[0, 0], [1, 0], [1, 2], [2, 3]]))]
    )
    other = network.graph.constant("other", np.float32(network.random.uniform(-8, 8, network.shape)))
    network.add("ADD", "add", network.shape, [other], tflite.AddOptionsT())
    network.add("RELU6", "relu", network.shape)
    return network.finish()


@pytest.fixture(scope="module", params=["cortex-a72", "cortex-a76"])
def device(request, rpi4):
    return Emulator(replace(rpi4, cores={request.param: 4}))


@pytest.mark.parametrize("model", [quantized, floating])
def test_every_layer_is_right_with_threads_too(device, bundle, model):
    vectors = make_vectors(ModelSpec(), model())
    found = evaluate(vectors, ParserRoute(device, str(bundle.root)), replace(FAST, threads=3))
    assert (found.problems, found.operator_check.proved) == ([], True)


# Each limit lies between the count with the patches and the count without them.
_ELEMENTWISE = {"prelu": 45_000, "pad": 180_000, "add": 30_000, "relu": 45_000}
MOST_INSTRUCTIONS = {
    (quantized, "cortex-a72"): {"picture": 240_000, "depthwise": 106_000, "to 64": 440_000, "one row": 55_000},
    (quantized, "cortex-a76"): {"picture": 150_000, "window": 205_000, "depthwise": 90_000, "to 64": 180_000},
    (floating, "cortex-a72"): {"picture": 550_000, **_ELEMENTWISE},
    (floating, "cortex-a76"): _ELEMENTWISE,
}


@pytest.mark.parametrize("model", [quantized, floating])
def test_no_layer_does_the_work_that_was_removed(device, bundle, model):
    vectors = make_vectors(ModelSpec(), model())
    job = Job(vectors.model, [vectors.cases[0].tensors])
    count = count_events(ParserRoute(device.counting(), str(bundle.root)), job, FAST)
    counted, limits = {layer.name: events for layer, events in count.layers}, MOST_INSTRUCTIONS[model, device.cpu]
    assert {name: counted[name] for name, most in limits.items() if counted[name] > most} == {}


def test_a_family_of_kernels_can_be_chosen_and_is_right(bundle, rpi4):
    route = ParserRoute(Emulator(replace(rpi4, cores={"cortex-a76": 4})), str(bundle.root))
    vectors = make_vectors(ModelSpec(operator_check=False), quantized())
    for family in ("hybrid", "interleaved"):
        found = evaluate(vectors, route, replace(FAST, gemm=family), Timing(0, 1, 1))
        kernels = [name for layer in found.run.layers for name in layer.kernels if "GemmAssembly" in name]
        assert found.problems == [] and {"hybrid" in name for name in kernels} == {family == "hybrid"}
