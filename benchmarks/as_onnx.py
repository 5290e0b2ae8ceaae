"""A TF Lite convolutional network as ONNX, so that ONNX Runtime can be measured on the same weights.

Each operator is written in floats, between the quantizers of its tensors, and with transposes around its windows.
ONNX Runtime's optimiser cancels the transposes and fuses the quantizers, as it does for any converter's output.
"""

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from onnx import helper, numpy_helper

from nnship.models.model import Model, Operator, Tensor

_SAME_NAME = {"ADD": "Add", "MUL": "Mul", "RELU": "Relu", "PRELU": "PRelu", "LOGISTIC": "Sigmoid", "SOFTMAX": "Softmax"}
_POOLS = {"MAX_POOL_2D": "MaxPool", "AVERAGE_POOL_2D": "AveragePool"}
_CLAMPS = {tflite.ActivationFunctionType.RELU: (0, np.inf), tflite.ActivationFunctionType.RELU6: (0, 6)}


class Unwritten(Exception):
    """The model has an operator that this file does not write."""


def as_onnx(model: Model) -> bytes:
    return _Writer(model).finish()


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model, self._graph = model, model.tree.subgraphs[0]
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._stored = {each.index: f"in{each.index}" for each in model.inputs}
        self._widened: dict[int, Tensor] = {}  # the float16 weights behind a DEQUANTIZE

    def finish(self) -> bytes:
        for operator in self._model.operators:
            options, output = self._graph.operators[operator.index].builtinOptions, operator.outputs[0]
            if operator.type == "DEQUANTIZE" and operator.inputs[0].constant:
                self._widened[output.index] = operator.inputs[0]
                continue
            result = self._write(operator, options)
            # A quantized tensor's range is its clamp.
            if (clamp := _CLAMPS.get(getattr(options, "fusedActivationFunction", 0))) and not output.quantized:
                bounds = [self._constant(np.float32(each)) for each in clamp]
                result = self._node("Relu", result) if np.isinf(clamp[1]) else self._node("Clip", result, *bounds)
            if output.quantized:
                result = self._node("QuantizeLinear", result, *self._quantization(output))
            self._stored[output.index] = result
        inputs, outputs = (list(map(self._described, side)) for side in (self._model.inputs, self._model.outputs))
        graph = helper.make_graph(self._nodes, "model", inputs, outputs, self._weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()

    def _write(self, operator: Operator, options) -> str:
        kind, (first, *others), output = operator.type, operator.inputs, operator.outputs[0]
        if kind in _SAME_NAME:
            return self._node(_SAME_NAME[kind], *map(self._real, operator.inputs))
        if kind in ("QUANTIZE", "DEQUANTIZE"):
            return self._node("Identity", self._real(first))
        if kind == "RESHAPE":
            return self._node("Reshape", self._real(first), self._constant(np.int64(output.shape)))
        if kind == "CONCATENATION":
            return self._node("Concat", *map(self._real, operator.inputs), axis=options.axis)
        if kind == "PAD":
            return self._node("Pad", self._real(first), self._constant(np.int64(self._values(others[0]).T.ravel())))
        if kind == "FULLY_CONNECTED":
            rows = self._real(first)
            rows = rows if len(first.shape) == 2 else self._node("Flatten", rows)
            return self._node("Gemm", rows, *map(self._real, others), transB=1)
        if kind not in (*_POOLS, "CONV_2D", "DEPTHWISE_CONV_2D"):
            raise Unwritten(kind)
        planes = self._node("Transpose", self._real(first), perm=(0, 3, 1, 2))
        size = (options.filterHeight, options.filterWidth) if kind in _POOLS else others[0].shape[1:3]
        strides = (options.strideH, options.strideW)
        dilations = (1, 1) if kind in _POOLS else (options.dilationHFactor, options.dilationWFactor)
        extents = zip(first.shape[1:3], output.shape[1:3], size, strides, dilations, strict=True)
        pads = [max((out - 1) * step + (k - 1) * apart + 1 - given, 0) for given, out, k, step, apart in extents]
        window = {
            "kernel_shape": size,
            "strides": strides,
            "pads": [*(n // 2 for n in pads), *(-(-n // 2) for n in pads)],
        }
        if kind in _POOLS:
            planes = self._node(_POOLS[kind], planes, **window)
        else:
            order, groups = ((0, 3, 1, 2), 1) if kind == "CONV_2D" else ((3, 0, 1, 2), first.shape[3])
            operands = self._real(others[0], order), *map(self._real, others[1:])
            planes = self._node("Conv", planes, *operands, group=groups, dilations=dilations, **window)
        return self._node("Transpose", planes, perm=(0, 2, 3, 1))

    def _real(self, tensor: Tensor, order: tuple[int, ...] | None = None) -> str:
        """The tensor in floats. `order` moves a constant's axes, so that its channels come first."""
        tensor = self._widened.get(tensor.index, tensor)
        if tensor.constant:
            values = self._values(tensor).transpose(order) if order else self._values(tensor)
            stored = self._constant(values if tensor.quantized else values.astype(np.float32))
        else:
            stored = self._stored[tensor.index]
        if not tensor.quantized:
            return stored
        return self._node("DequantizeLinear", stored, *self._quantization(tensor), axis=0)

    def _quantization(self, tensor: Tensor) -> list[str]:
        both = np.float32(tensor.scales), np.array(tensor.zero_points, tensor.type)
        return [self._constant(each if len(each) > 1 else each[0]) for each in both]

    def _values(self, tensor: Tensor) -> np.ndarray:
        data = self._model.tree.buffers[self._graph.tensors[tensor.index].buffer].data
        return np.frombuffer(bytes(data), tensor.type).reshape(tensor.shape)

    def _constant(self, values) -> str:
        self._weights.append(numpy_helper.from_array(np.asarray(values), f"c{len(self._weights)}"))
        return self._weights[-1].name

    def _node(self, kind: str, *inputs: str, **attributes) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _described(self, tensor: Tensor) -> onnx.ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(tensor.type))
        return helper.make_tensor_value_info(self._stored[tensor.index], kind, tensor.shape)
