"""The work that an operator's shapes call for, whatever runs it."""

from math import prod

from nnship.models.model import Operator, Tensor
from nnship.models.parts import size_in_bytes

# Each value of the output takes one multiply-add for each weight of its channel. This is the weights' axis of channels.
_CHANNEL_AXES = {
    **dict.fromkeys(("CONV_2D", "FULLY_CONNECTED", "Conv", "ConvInteger"), 0),
    **dict.fromkeys(("DEPTHWISE_CONV_2D", "CONV_3D"), -1),
}
_PRODUCTS = ("BATCH_MATMUL", "MatMul", "MatMulInteger", "Gemm")
_RECURRENT = (
    *("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM"),
    *("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN", "GRU"),
)
# These read from their first input only what they write.
_PICKING = ("GATHER", "GATHER_ND", "SLICE", "STRIDED_SLICE", "Gather", "GatherND", "Slice")


def multiply_adds(operator: Operator) -> int:
    """Those of convolutions and matrix products. Other operators have none, and so has one with unknown shapes."""
    kind, inputs = operator.type, operator.inputs
    if len(inputs) < 2 or not operator.outputs or not all(map(_is_known, (*inputs[:2], operator.outputs[0]))):
        return 0
    first, second, output = inputs[0].shape, inputs[1].shape, operator.outputs[0].shape
    if kind in _CHANNEL_AXES:
        return prod(output) * prod(second) // second[_CHANNEL_AXES[kind]]
    if kind in ("QLinearConv", "QLinearMatMul") and len(inputs) > 3 and _is_known(inputs[3]):
        weights = inputs[3].shape
        return prod(output) * (prod(weights[1:]) if kind == "QLinearConv" else first[-1])
    # A transposed convolution spreads each value of its input over the weights of that value's channel.
    if kind == "TRANSPOSE_CONV" and len(inputs) > 2:
        return prod(inputs[2].shape) * prod(second[:-1])
    if kind == "ConvTranspose":
        return prod(first) * prod(second[1:])
    if kind in _PRODUCTS:
        return prod(output) * _shared_size(first, second, output)
    if kind in _RECURRENT:
        matrices = [each for each in inputs[1:] if each.constant and len(each.shape) == len(second) > 1]
        return prod(first[:-1]) * sum(prod(each.shape) for each in matrices)
    return 0


def bytes_moved(operator: Operator) -> int:
    """The least that it reads and writes: each input, weight and output once."""
    written = size_in_bytes(operator.outputs)
    if operator.type in _PICKING:
        return 2 * written + size_in_bytes(operator.inputs[1:])
    return written + size_in_bytes(list(dict.fromkeys(operator.inputs)))


def _is_known(tensor: Tensor) -> bool:
    return bool(tensor.shape) and min(tensor.shape) > 0


def _shared_size(left: tuple[int, ...], right: tuple[int, ...], output: tuple[int, ...]) -> int:
    """The size that a matrix product sums over. The left side may be stored transposed."""
    return left[-1] if min(len(left), len(right)) < 2 else left[-1] * left[-2] // output[-2]
