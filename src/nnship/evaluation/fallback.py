"""The rule for layers that fall to CpuRef: a problem if they slow the model down, otherwise a warning."""

from collections.abc import Sequence
from math import prod

from nnship.models.model import Model, Operator
from nnship.routes.armnn_layers import COPIES
from nnship.routes.result import Layer, Run, Settings, first_layers

# CpuRef is tens of times slower, so this share of the work adds about a tenth to the time.
_MINOR_SHARE = 1 / 500
_SLOW = ("CpuRef", "reference")  # the second is the NNAPI runtime's own CPU device, which stands behind CpuRef
# These read no values, or are plain scalar code in every runtime, so no backend would run them faster.
_NO_SLOWER = ("SHAPE", "RANK", "Shape", "TFLite_Detection_PostProcess")
# The axis of the weights, the second input, that counts output channels. Each output sums over the other axes.
_CHANNEL_AXIS = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": -1, "CONV_3D": -1, "FULLY_CONNECTED": 0, "Conv": 0}


def fallback_problems(run: Run, settings: Settings, allowed: Sequence[str], model: Model | None = None) -> list[str]:
    """The problem with layers that fell to CpuRef. Without the model, no layer is known to be cheap."""
    _, slow = _fallen(run, settings, allowed, model)
    if not slow:
        return []
    names, why = first_layers(slow), run.first_refusal
    return [f"{len(slow)} of {len(run.layers)} layers fell to the slow CpuRef: {names}{why}; see --allow-fallback"]


def fallback_warnings(run: Run, settings: Settings, allowed: Sequence[str], model: Model) -> list[str]:
    cheap, _ = _fallen(run, settings, allowed, model)
    return [f"CpuRef ran what has no fast kernel, at little cost: {first_layers(cheap)}"] if cheap else []


def work(operator: Operator) -> int:
    """An estimate of an operator's work: its multiplications, or else the values in its largest tensor."""
    shapes = [tensor.shape for tensor in operator.inputs]
    written = max((prod(tensor.shape) for tensor in operator.outputs), default=0)
    weights = shapes[1] if len(shapes) > 1 else ()
    if operator.type in _CHANNEL_AXIS and weights:
        return written * prod(weights) // max(1, weights[_CHANNEL_AXIS[operator.type]])
    if operator.type == "TRANSPOSE_CONV" and len(shapes) > 2:
        return prod(shapes[2][:-1]) * prod(weights)
    if operator.type in ("BATCH_MATMUL", "MatMul", "Gemm") and weights:
        columns = prod(operator.outputs[0].shape[-1:])
        return written * prod(weights[-2:]) // max(1, columns)
    if ("LSTM" in operator.type or "RNN" in operator.type) and shapes:
        return prod(shapes[0][:-1]) * sum(prod(tensor.shape) for tensor in operator.inputs if tensor.constant)
    return max([written, *(prod(tensor.shape) for tensor in operator.inputs if not tensor.constant)])


def _fallen(
    run: Run, settings: Settings, allowed: Sequence[str], model: Model | None
) -> tuple[list[Layer], list[Layer]]:
    """The layers on CpuRef that nobody allowed: the cheap ones, and the slow ones."""
    started = [name for name in settings.backends if name not in dict(run.unavailable)]
    fallen = [layer for layer in run.layers if layer.backend in _SLOW and not layer.type.startswith(COPIES)]
    fallen = [layer for layer in fallen if started[:1] != ["CpuRef"] and not layer.is_among(allowed)]
    cheap = _cheap(model, {layer.operator for layer in fallen}) if model and fallen else set()
    return (
        [layer for layer in fallen if layer.operator in cheap],
        [layer for layer in fallen if layer.operator not in cheap],
    )


def _cheap(model: Model, fallen: set[int | None]) -> set[int]:
    """The fallen operators, smallest first, that together stay within the minor share of the model's work."""
    costs = {each.index: 0 if each.type in _NO_SLOWER else work(each) for each in model.operators}
    left, cheap = _MINOR_SHARE * sum(costs.values()), set()
    for index in sorted((index for index in costs if index in fallen), key=costs.__getitem__):
        left -= costs[index]
        if left >= 0:
            cheap.add(index)
    return cheap
