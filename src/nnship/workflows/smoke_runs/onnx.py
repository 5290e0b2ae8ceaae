"""A small residual network through the ONNX parser."""

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.inference.exam import prepare
from nnship.inference.examine import examine
from nnship.inference.onnx.builtin import builtin_model
from nnship.inference.onnx.route import OnnxRoute
from nnship.inference.result import Settings
from nnship.inference.spec import ModelSpec


def smoke_run(board: Profile, device: Device, root: str) -> list[str]:
    problems = examine(
        prepare(ModelSpec(), builtin_model()), OnnxRoute(device, root), Settings(board.backends)
    ).problems
    return ["the ONNX parser fails", *problems] if problems else []
