"""All the use of LiteRT and Arm NN. It takes MediaPipe's face detector, or an SSD model with post-processing."""

from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate
from PIL import Image

MOST_OVERLAP = 0.3


class Detection(NamedTuple):
    label: str
    score: float
    box: tuple  # left, top, right and bottom, in the picture's pixels

    def __str__(self):
        return f"{self.label} {self.score:.2f} at {self.box}"


class Detector:
    def __init__(self, path, labels, min_score):
        armnn = load_delegate("libarmnnDelegate.so", {"backends": "CpuAcc", "logging-severity": "error"})
        self.interpreter = Interpreter(path, experimental_delegates=[armnn])
        self.interpreter.allocate_tensors()
        (self.input,) = self.interpreter.get_input_details()
        # In the order that the model makes them, since converters list them in different ones.
        self.outputs = sorted(each["index"] for each in self.interpreter.get_output_details())
        self.decode = {2: decode_faces, 4: decode_ssd}[len(self.outputs)]
        self.labels, self.min_score = labels or ["face"] * (self.decode is decode_faces), min_score

    def detect(self, picture):
        # The picture is padded to a square, so that nothing is stretched.
        side, (_, height, width, _) = max(picture.size), self.input["shape"]
        square = Image.new("RGB", (side, side))
        square.paste(picture)
        pixels = np.asarray(square.resize((width, height), Image.BILINEAR), np.float32)[None]
        values = {np.uint8: pixels, np.int8: pixels - 128, np.float32: pixels / 127.5 - 1}[self.input["dtype"]]
        self.interpreter.set_tensor(self.input["index"], values.astype(self.input["dtype"]))
        self.interpreter.invoke()
        rows = self.decode([self.interpreter.get_tensor(index) for index in self.outputs], self.min_score)
        return [
            Detection(self.label(kind), score, tuple(round(edge * side) for edge in box)) for kind, score, box in rows
        ]

    def label(self, kind):
        return self.labels[kind] if kind < len(self.labels) else f"class {kind}"


def decode_ssd(outputs, min_score):
    """Yields each class, score and box, as TF Lite's detection post-processing operator gives them."""
    boxes, classes, scores, count = (each[0] for each in outputs)
    for row in range(int(count)):
        if scores[row] >= min_score:
            yield int(classes[row]), float(scores[row]), boxes[row, [1, 0, 3, 2]].tolist()


def decode_faces(outputs, min_score):
    """The face detector gives a logit, and offsets in pixels of 128, for each anchor of two grids."""
    logits, offsets = sorted((each[0] for each in outputs), key=np.size)
    if not np.isfinite(logits).all():
        raise ArithmeticError("the model's scores are not numbers")
    grids = ((16, 2), (8, 6))  # the cells along a side, and the anchors in each
    anchors = np.concatenate([(np.indices((n, n))[::-1].reshape(2, -1).T.repeat(k, 0) + 0.5) / n for n, k in grids])
    centres, halves = anchors + offsets[:, :2] / 128, offsets[:, 2:4] / 256
    boxes, scores = np.hstack([centres - halves, centres + halves]), 1 / (1 + np.exp(-logits[:, 0].clip(-50, 50)))
    kept = []
    for row in sorted(np.flatnonzero(scores >= min_score), key=lambda row: -scores[row]):
        if all(overlap(boxes[row], boxes[other]) <= MOST_OVERLAP for other in kept):
            kept.append(row)
            yield 0, float(scores[row]), boxes[row].tolist()


def overlap(one, other):
    shared = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
    return shared / ((one[2:] - one[:2]).prod() + (other[2:] - other[:2]).prod() - shared)
