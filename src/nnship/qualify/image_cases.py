"""Cases for the operations on images, in both layouts and both padding forms. NumPy gives the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnship.models.model import Array
from nnship.qualify.case import Case, Operand, encode
from nnship.qualify.operations import TYPES
from nnship.qualify.simple_cases import FUSED, New, makes, softmax

_SAME, _VALID = 1, 2
_LAYOUTS = {"NHWC": False, "NCHW": True}


@dataclass(frozen=True)
class _Form:
    """A window's padding, strides and layout. Pairs are (height, width); NNAPI takes the width first."""

    name: str
    padding: int | tuple[tuple[int, int], tuple[int, int]]
    stride: tuple[int, int]
    fuse: int
    nchw: bool | None = None  # None leaves the operand out
    dilation: tuple[int, int] = (1, 1)

    def leading(self) -> list[int]:
        padding = [self.padding] if isinstance(self.padding, int) else [*self.padding[1], *self.padding[0]]
        return [*padding, *self.stride[::-1]]

    def trailing(self, dilates: bool) -> list[Any]:
        return [self.fuse, *([] if self.nchw is None else [self.nchw, *(self.dilation[::-1] if dilates else ())])]

    def windows(self, image: Array, size: Sequence[int], fill: float, dilates: bool = True) -> Array:
        """The image's windows, indexed by batch, row, column, channel, then the window's row and column."""
        dilation = self.dilation if dilates else (1, 1)
        reach = [(length - 1) * gap + 1 for length, gap in zip(size, dilation, strict=True)]
        if isinstance(self.padding, int):
            sides = zip(image.shape[1:3], self.stride, reach, strict=True)
            totals = [max(0, (-(-n // step) - 1) * step + r - n) * (self.padding == _SAME) for n, step, r in sides]
            pads = [(total // 2, total - total // 2) for total in totals]
        else:
            pads = list(self.padding)
        padded = np.pad(image, [(0, 0), *pads, (0, 0)], constant_values=fill)
        view = np.lib.stride_tricks.sliding_window_view(padded, tuple(reach), (1, 2))
        return view[:, :: self.stride[0], :: self.stride[1], :, :: dilation[0], :: dilation[1]]


_FORMS = (
    _Form("same padding", _SAME, (2, 1), 3),
    _Form("explicit padding", ((1, 0), (0, 1)), (1, 2), 0),
    _Form("valid padding, NCHW", _VALID, (1, 1), 1, True, (2, 3)),
    _Form("explicit padding, NCHW", ((2, 1), (1, 1)), (1, 1), 2, True, (2, 1)),
    _Form("same padding, NHWC named", _SAME, (1, 1), 0, False, (2, 2)),
)


def _image(case: Case, shape: Sequence[int], nchw: bool | None) -> tuple[Operand, Array]:
    """The input in its layout, and its values as NHWC."""
    x = case.input([shape[axis] for axis in (0, 3, 1, 2)] if nchw else shape)
    return x, x.real.transpose(0, 2, 3, 1) if nchw else x.real


def _laid_out(nhwc: Array, nchw: bool | None) -> Array:
    return nhwc.transpose(0, 3, 1, 2) if nchw else nhwc


def _weights(case: Case, x: Operand, shape: Sequence[int], axis: int, per_channel: bool = False) -> list[Operand]:
    """A filter and its bias."""
    values, offsets = case.random(shape), case.random([shape[axis]])
    if per_channel:
        spread = np.linspace(0.3, 1, shape[axis]).reshape([-1 if at == axis else 1 for at in range(len(shape))])
        weights = encode(values * spread, TYPES["P"], (spread / 127, 0))
        bias = encode(offsets, TYPES["I"], (weights.scale.ravel() * x.scale, 0))
    elif case.kind.quantized:
        weights = encode(values, case.kind)
        bias = encode(offsets, TYPES["I"], (weights.scale * x.scale, 0))
    else:
        weights, bias = encode(values, case.kind), encode(offsets, case.kind)
    return [case.constant(weights), case.constant(bias)]


def _convolve(case: Case, x: Operand, form: _Form, depthwise: bool, multiplier: int = 1) -> Operand:
    image = x.real.transpose(0, 2, 3, 1) if form.nchw else x.real
    channels = image.shape[3]
    shape, axis = ((1, 3, 2, channels * multiplier), 3) if depthwise else ((4, 3, 2, channels), 0)
    weights, bias = _weights(case, x, shape, axis, case.kind.quantized and form.name.startswith("same"))
    if depthwise:
        result = np.einsum("nhwcyx,yxc->nhwc", form.windows(image.repeat(multiplier, 3), (3, 2), 0), weights.real[0])
    else:
        result = np.einsum("nhwcyx,oyxc->nhwo", form.windows(image, (3, 2), 0), weights.real)
    inputs = [x, weights, bias, *form.leading(), *([multiplier] if depthwise else []), *form.trailing(True)]
    output = case.result(_laid_out(np.clip(result + bias.real, *FUSED[form.fuse]), form.nchw))
    return case.apply(inputs, output, operation="DEPTHWISE_CONV_2D" if depthwise else "CONV_2D")


@makes("CONV_2D", "DEPTHWISE_CONV_2D")
def _convolution(new: New) -> None:
    for number, form in enumerate(_FORMS):
        case = new(form.name)
        _convolve(case, _image(case, (2, 8, 7, 3), form.nchw)[0], form, case.operation != "CONV_2D", 1 + number % 2)


@makes("GROUPED_CONV_2D")
def _grouped_convolution(new: New) -> None:
    for groups, form in ((2, replace(_FORMS[0], nchw=False)), (3, _FORMS[3]), (6, replace(_FORMS[1], nchw=False))):
        case = new(f"{groups} groups, {form.name}")
        x, image = _image(case, (2, 8, 7, 6), form.nchw)
        weights, bias = _weights(case, x, (12, 3, 2, 6 // groups), 0, case.kind.quantized and groups != 3)
        windows = np.split(form.windows(image, (3, 2), 0, dilates=False), groups, 3)
        parts = [
            np.einsum("nhwcyx,oyxc->nhwo", *pair) for pair in zip(windows, np.split(weights.real, groups), strict=True)
        ]
        result = _laid_out(np.clip(np.concatenate(parts, 3) + bias.real, *FUSED[form.fuse]), form.nchw)
        case.apply([x, weights, bias, *form.leading(), groups, *form.trailing(False)], case.result(result))


@makes("INSTANCE_NORMALIZATION")
def _instance_normalization(new: New) -> None:
    for layout, nchw in _LAYOUTS.items():
        case = new(layout)
        x, image = _image(case, (2, 5, 7, 3), nchw)
        normal = (image - image.mean((1, 2), keepdims=True)) / np.sqrt(image.var((1, 2), keepdims=True) + 0.125)
        case.apply([x, 2.0, -0.5, 0.125, nchw], case.result(_laid_out(normal * 2 - 0.5, nchw)))


@makes("TRANSPOSE_CONV_2D")
def _transpose_convolution(new: New) -> None:
    for variant, nchw in (("same padding", False), ("explicit padding, NCHW", True)):
        case = new(variant)
        x, image = _image(case, (1, 4, 5, 2), nchw)
        weights, bias = _weights(case, x, (3, 3, 3, 2), 0, case.kind.quantized and not nchw)
        full = np.zeros((1, 9, 11, 3))
        for row, column in np.ndindex(3, 3):
            full[:, row : row + 7 : 2, column : column + 9 : 2] += image @ weights.real[:, row, column].T
        padding, cropped = ([1, 1, 1, 0], full[:, 1:, 1:-1]) if nchw else ([[1, 8, 10, 3], _SAME], full[:, :-1, :-1])
        result = case.result(_laid_out(np.maximum(cropped + bias.real, 0), nchw))
        case.apply([x, weights, bias, *padding, 2, 2, 1, nchw], result)


@makes("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
def _pool(new: New) -> None:
    for form in _FORMS[:4]:
        case = new(form.name)
        x, image = _image(case, (2, 8, 7, 3), form.nchw)
        windows = form.windows(image, (3, 2), np.nan, dilates=False)
        result = {
            "AVERAGE_POOL_2D": np.nanmean(windows, (4, 5)),
            "MAX_POOL_2D": np.nanmax(windows, (4, 5)),
            "L2_POOL_2D": np.sqrt(np.nanmean(windows**2, (4, 5))),
        }[case.operation]
        output = case.like(x, _laid_out(np.clip(result, *FUSED[form.fuse]), form.nchw))
        case.apply([x, *form.leading(), 2, 3, *form.trailing(False)], output)


def _connect(case: Case, x: Operand, width: int, fuse: int) -> Operand:
    weights, bias = _weights(case, x, (5, width), 0)
    result = np.clip(x.real.reshape(-1, width) @ weights.real.T + bias.real, *FUSED[fuse])
    return case.apply([x, weights, bias, fuse], case.result(result), operation="FULLY_CONNECTED")


@makes("FULLY_CONNECTED")
def _fully_connected(new: New) -> None:
    for shape, fuse in (((3, 12), 0), ((2, 2, 2, 3), 1)):
        case = new(f"rank {len(shape)}")
        _connect(case, case.input(shape), 12, fuse)


def _resized(image: Array, axis: int, size: int, mode: str, nearest: bool) -> Array:
    length, places = image.shape[axis], np.arange(size)
    if mode == "aligned corners":
        source = places * (length - 1) / (size - 1) + 0.5 * nearest
    else:
        half = 0.5 * (mode == "half-pixel centres")
        source = (places + half) * length / size - half * (not nearest)
    source = np.clip(source, 0, length - 1)
    below = np.floor(source).astype(int)
    share = ((source - below) * (not nearest)).reshape([-1 if at == axis else 1 for at in range(4)])
    above = np.minimum(below + 1, length - 1)
    return np.asarray(image.take(below, axis) * (1 - share) + image.take(above, axis) * share)


@makes("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def _resize(new: New) -> None:
    variants: dict[str, list[Any]] = {
        "by scale, NCHW": [2.0, 2.0, True],
        "aligned corners": [8, 6, False, True, False],
        "half-pixel centres": [8, 6, False, False, True],
    }
    for mode, parameters in variants.items():
        case, nchw = new(mode), parameters[2]
        x, image = _image(case, (2, 3, 4, 3), nchw)
        nearest = case.operation != "RESIZE_BILINEAR"
        result = _resized(_resized(image, 1, 6, mode, nearest), 2, 8, mode, nearest)
        case.apply([x, *parameters], case.like(x, _laid_out(result, nchw)))


@makes("DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND")
def _blocks(new: New) -> None:
    for layout, nchw in _LAYOUTS.items():
        case = new(layout)
        x, image = _image(case, (6, 4, 6, 8), nchw)
        padded = np.pad(image, [(0, 0), (1, 1), (2, 1), (0, 0)])
        moves: dict[str, tuple[list[Any], Array, tuple[int, ...]]] = {
            "DEPTH_TO_SPACE": ([2], image.reshape(6, 4, 6, 2, 2, 2).transpose(0, 1, 3, 2, 4, 5), (6, 8, 12, 2)),
            "SPACE_TO_DEPTH": ([2], image.reshape(6, 2, 2, 3, 2, 8).transpose(0, 1, 3, 2, 4, 5), (6, 2, 3, 32)),
            "BATCH_TO_SPACE_ND": ([[2, 3]], image.reshape(2, 3, 4, 6, 8).transpose(2, 0, 3, 1, 4), (1, 8, 18, 8)),
            "SPACE_TO_BATCH_ND": (
                [[2, 3], [[1, 1], [2, 1]]],
                padded.reshape(6, 3, 2, 3, 3, 8).transpose(2, 4, 0, 1, 3, 5),
                (36, 3, 3, 8),
            ),
        }
        parameters, moved, shape = moves[case.operation]
        case.apply([x, *parameters, nchw], case.like(x, _laid_out(moved.reshape(shape), nchw)))
        case.exact = True


def small_network(sample: int = 0) -> Case:
    """A float classifier, for the smoke run and the trials under load."""
    case = Case("a small network", TYPES["F"], sample=sample)
    features = _convolve(case, case.input((1, 8, 8, 3), -0.3, 0.3), _FORMS[0], depthwise=False)
    features = _convolve(case, features, _FORMS[1], depthwise=True)
    logits = _connect(case, features, features.stored.size, 0)
    case.apply([logits, 0.25], case.result(softmax(logits.real * 0.25)), operation="SOFTMAX")
    return case
