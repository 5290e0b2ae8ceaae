"""Cases for the operations on boxes. Each scene is small enough that its right answer can be seen."""

from typing import Any

import numpy as np

from nnship.qualify.case import Case, Operand, encode
from nnship.qualify.operations import TYPES
from nnship.qualify.simple_cases import New, makes

_EIGHTHS = (0.125, 0)  # NNAPI's steps for quantized boxes
# x1, y1, x2, y2. The second covers most of the first, and the third stands apart.
_BOXES = np.array([[1.0, 1, 9, 9], [1, 2, 9, 9], [12, 10, 16, 18]])
_SCORES = np.array([0.5, 0.75, 0.625])
_SURVIVORS = [1, 2]


def _as_boxes(case: Case, values: Any, letter: str = "A") -> Operand:
    return (
        encode(np.array(values), TYPES[letter], _EIGHTHS)
        if case.kind.quantized
        else encode(np.array(values), case.kind)
    )


def _box_result(case: Case, values: Any) -> Operand:
    return case.result(np.array(values), *((TYPES["A"], _EIGHTHS) if case.kind.quantized else ()))


def _whole(case: Case, values: Any) -> Operand:
    return case.result(np.array(values), TYPES["I"])


@makes("AXIS_ALIGNED_BBOX_TRANSFORM")
def _transform(new: New) -> None:
    case = new("moved, grown and clipped")
    changes = np.array([[0.25, 0, 0, 0], [0, 0, 0, 0], [0, 0.5, np.log(2), 0]])
    deltas = encode(changes, TYPES["U"], (1 / 256, 0)) if case.kind.quantized else encode(changes, case.kind)
    inputs = [case.given(_as_boxes(case, _BOXES)), case.given(deltas), [0, 0, 1]]
    sizes = case.given(_as_boxes(case, [[30, 30], [20, 17]]))
    case.apply([*inputs, sizes], _box_result(case, [[3, 1, 11, 9], _BOXES[1], [10, 14, 17, 20]]))


@makes("BOX_WITH_NMS_LIMIT")
def _suppress(new: New) -> None:
    for variant, least, kept in (("two are left", 0.25, _SURVIVORS), ("none is left", 0.9, [])):
        case = new(variant)
        scores = case.given(np.stack([1 - _SCORES, _SCORES], 1))
        inputs = [scores, case.given(_as_boxes(case, np.tile(_BOXES, 2))), [0, 0, 0], least, -1, 0, 0.5, 1.0, 0.25]
        results = case.like(scores, scores.real[kept, 1]), _box_result(case, _BOXES[kept])
        case.apply(inputs, *results, _whole(case, [1] * len(kept)), _whole(case, [0] * len(kept)))


@makes("GENERATE_PROPOSALS")
def _propose(new: New) -> None:
    case = new("")
    scores, deltas = case.given(_SCORES.reshape(1, 1, 1, 3)), case.given(np.zeros((1, 1, 1, 12)))
    inputs = [scores, deltas, case.given(_as_boxes(case, _BOXES, "W")), case.given(_as_boxes(case, [[30, 30]]))]
    results = case.like(scores, scores.real.ravel()[_SURVIVORS]), _box_result(case, _BOXES[_SURVIVORS])
    case.apply([*inputs, 4.0, 4.0, -1, -1, 0.5, 1.0, False], *results, _whole(case, [0, 0]))


@makes("DETECTION_POSTPROCESSING")
def _detect(new: New) -> None:
    for each_class in (True, False):
        case = new("for each class" if each_class else "for all classes at once")
        scores, deltas = case.given(np.stack([0 * _SCORES, _SCORES], 1)[None]), case.given(np.zeros((1, 3, 4)))
        anchors = case.given(np.hstack([(_BOXES[:, :2] + _BOXES[:, 2:]) / 2, _BOXES[:, 2:] - _BOXES[:, :2]]))
        inputs = [scores, deltas, anchors, 10.0, 10.0, 5.0, 5.0, each_class, 2, 1, 3, 0.25, 0.5, True]
        results = case.result(_SCORES[None, _SURVIVORS]), case.result(_BOXES[None, _SURVIVORS])
        case.apply(inputs, *results, _whole(case, [[1, 1]]), _whole(case, [2]))


@makes("ROI_ALIGN", "ROI_POOLING")
def _regions(new: New) -> None:
    """On a slope, the mean of a bin is the value at its centre, and the largest is at its last pixel."""
    case = new("")
    image = case.given(np.add.outer(np.arange(8.0) * 2, np.arange(8.0)).reshape(1, 8, 8, 1))
    aligns = case.operation == "ROI_ALIGN"
    box = [[2, 4, 10, 12]] if aligns else [[2, 4, 8, 10]]  # at half the size, it starts at x = 1 and y = 2
    inputs = [image, case.given(_as_boxes(case, box)), [0], 2, 2, 2.0, 2.0, *([2, 2] if aligns else []), False]
    case.apply(inputs, case.like(image, np.array([8.0, 10, 12, 14]).reshape(1, 2, 2, 1)))


@makes("HEATMAP_MAX_KEYPOINT")
def _keypoints(new: New) -> None:
    case = new("a peak between pixels")
    y, x = np.mgrid[:4, :4]
    heat = np.maximum(5 - (x - 1.25) ** 2 - (y - 2) ** 2, 0).reshape(1, 4, 4, 1)
    given = case.given(encode(heat, case.kind, (1 / 16, 0) if case.kind.quantized else None))
    results = case.like(given, np.array([[5.0]])), _box_result(case, [[[2 + 1.75 * 2, 4 + 2.5 * 4]]])
    case.apply([given, case.given(_as_boxes(case, [[2, 4, 10, 20]])), False], *results)
