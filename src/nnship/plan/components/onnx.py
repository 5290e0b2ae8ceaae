"""Arm NN's ONNX parser, and the runner that uses it."""

from nnship.boards.profile import Profile
from nnship.plan.components.component import Component

ONNX_RUNNER = "bin/nnship-onnx-runner"
ONNX = Component(
    "onnx",
    ("lib/libarmnnOnnxParser.so", "include/armnnOnnxParser/IOnnxParser.hpp", ONNX_RUNNER),
    ("armnn-onnx", "onnx", "protobuf"),
)


def offered(board: Profile) -> list[Component]:
    return [ONNX]
