"""Convolutional networks with seeded weights, built a layer at a time."""

import numpy as np
from ai_edge_litert import schema_py_generated as tflite

from nnship.models.tflite.graph import Graph
from nnship.models.tflite.reader import parse_model

SAME, RELU = tflite.Padding.SAME, tflite.ActivationFunctionType.RELU


class Network:
    """Layers one after another, named by the test."""

    def __init__(self, dtype, shape):
        self.graph, self.dtype, self.shape, self.random = Graph(), dtype, shape, np.random.default_rng(0)
        self.first = self.last = self._tensor("in")

    def _tensor(self, name):
        scales = () if self.dtype == "float32" else (0.05,)
        return self.graph.tensor(name, self.dtype, self.shape, scales, 3 if scales else 0)

    def add(self, kind, name, shape, operands=(), options=None):
        self.shape = shape
        self.graph.operator(kind, [self.last, *operands], [last := self._tensor(name)], options)
        self.last = last

    def weights(self, name, shape, axis=0, per_channel=True):
        values, count = self.random.uniform(-1, 1, shape), shape[axis]
        gain = 2 / np.sqrt(values.size / count)
        if self.dtype == "float32":
            bias = np.float32(self.random.uniform(-1, 1, count))
            return self.graph.constant(f"{name} w", np.float32(values * gain)), self.graph.constant(f"{name} b", bias)
        scales = gain / 127 * self.random.uniform(0.5, 1, count if per_channel else 1)
        bias = np.int32(self.random.integers(-500, 500, count))
        weights = self.graph.constant(f"{name} w", np.int8(values * 127), scales, axis)
        return weights, self.graph.constant(f"{name} b", bias, scales * 0.05)

    def convolve(self, name, channels, size, stride=1, activation=0):
        batch, height, width, depth = self.shape
        options = tflite.Conv2DOptionsT(SAME, stride, stride, activation)
        shape = (batch, -(-height // stride), -(-width // stride), channels)
        self.add("CONV_2D", name, shape, self.weights(name, (channels, size, size, depth)), options)

    def finish(self):
        return parse_model("speed.tflite", self.graph.finish([self.first], [self.last]))
