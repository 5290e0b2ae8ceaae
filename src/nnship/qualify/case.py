"""A small NNAPI model with its inputs and right answers."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnship.models.model import Array
from nnship.qualify.case_file import packed_case, packed_operand, packed_operation, word
from nnship.qualify.operations import TYPES, TensorType, constants
from nnship.qualify.tolerances import android_tolerance, mismatch

# The error allowed, as a share of the largest right value.
_FLOAT_TOLERANCE = {"float32": 1e-5, "float16": 4e-3}


@dataclass(frozen=True)
class Operand:
    kind: TensorType
    stored: Array
    scale: Any = 0.0  # an array that broadcasts, if it is per-channel
    zero_point: int = 0
    index: int = -1

    @property
    def real(self) -> Array:
        values = self.stored.astype(np.float64)
        return np.asarray((values - self.zero_point) * self.scale if np.any(self.scale) else values)


def encode(values: Array, kind: TensorType, steps: tuple[Any, int] | None = None) -> Operand:
    """Stores values as a type.

    `steps` is a scale and a zero point; without it, a quantized type is fitted to the values.
    """
    if not kind.quantized and steps is None:
        return Operand(kind, values.astype(kind.dtype))
    limits = np.iinfo(kind.dtype)
    if steps is None and kind is TYPES["P"]:
        steps = np.abs(values).max(tuple(range(1, values.ndim)), keepdims=True) / limits.max, 0
    elif steps is None and kind.symmetric:
        steps = np.abs(values).max() / limits.max, 0
    elif steps is None:
        low, high, span = min(values.min(), 0), max(values.max(), 1e-3), limits.max - limits.min
        steps = (high - low) / span, round(limits.min - low * span / (high - low))
    scale = np.asarray(steps[0], np.float32).astype(np.float64)
    stored = np.clip(np.round(values / scale) + steps[1], limits.min, limits.max)
    return Operand(kind, stored.astype(kind.dtype), scale, steps[1])


class Case:
    must_fail = False

    def __init__(self, operation: str, kind: TensorType, variant: str = "", sample: int = 0) -> None:
        self.operation, self.kind = operation, kind
        self.name = ", ".join(filter(None, (operation, kind.name, variant)))
        # RandomState's streams are frozen across NumPy releases. Constants are the same for every sample.
        self._weights = np.random.RandomState(zlib.crc32(self.name.encode()))
        self._data = np.random.RandomState([zlib.crc32(self.name.encode()), sample])
        self._operands: list[bytes] = []
        self._operations: list[bytes] = []
        self.inputs: list[Operand] = []
        self.outputs: list[Operand] = []
        self._called: list[Case] = []
        self.exact = False
        self.each_value = False  # each float is held to Android's tolerance

    def input(self, shape: Sequence[int], low: float = -3, high: float = 3) -> Operand:
        if self.kind.dtype == "bool":
            return self.given(self._data.rand(*shape) < 0.5)
        if self.kind.dtype == "int32":
            # Products pass 2**24, where a detour through float32 would show.
            low, high = -40_000, 40_000
        return self.given(self._data.uniform(low, high, tuple(shape)))

    def given(self, values: Array | Operand) -> Operand:
        self.inputs.append(self._add(values if isinstance(values, Operand) else encode(values, self.kind), False))
        return self.inputs[-1]

    def random(self, shape: Sequence[int]) -> Array:
        return self._weights.uniform(-1, 1, tuple(shape))

    def constant(self, operand: Operand) -> Operand:
        return self._add(operand, True)

    def omitted(self, kind: TensorType | None = None) -> Operand:
        kind = kind or self.kind
        return self.constant(Operand(kind, np.zeros(0, kind.dtype), float(kind.quantized)))

    def result(self, values: Array, kind: TensorType | None = None, steps: tuple[Any, int] | None = None) -> Operand:
        return self._add(encode(np.atleast_1d(values), kind or self.kind, steps), False)

    def scalar_result(self, value: int) -> Operand:
        return Operand(TYPES["I"], np.array(value, np.int32), index=self._describe("INT32", (), None))

    def like(self, source: Operand, values: Array) -> Operand:
        """A result that only moves the source's values."""
        return self.result(values, steps=(source.scale, source.zero_point) if self.kind.quantized else None)

    def apply(self, inputs: Sequence[Any], *results: Operand, operation: str | tuple[str, int] = "") -> Operand:
        """Adds an operation, whose results become the model's outputs.

        An input is an operand, a number, a list of whole numbers, None, or a model to call.
        A pair names an extension's operation.
        """
        extension, code = operation if isinstance(operation, tuple) else ("", constants()[operation or self.operation])
        reads, writes = [self._index_of(value) for value in inputs], [result.index for result in results]
        self._operations.append(packed_operation(code, reads, writes, extension))
        self.outputs = list(results)
        return results[0]

    def problem(self, answer: Sequence[bytes], shapes: Sequence[Sequence[int]] = ()) -> str | None:
        """What is wrong with these outputs, if anything."""
        for number, (wanted, raw) in enumerate(zip(self.outputs, answer, strict=True)):
            if shapes and tuple(shapes[number]) != wanted.stored.shape:
                return f"output {number} has the shape {list(shapes[number])}, not {list(wanted.stored.shape)}"
            if problem := mismatch(number, wanted.stored, raw, self._allowed(wanted)):
                return problem
        return None

    def _allowed(self, output: Operand) -> Array | float:
        if self.exact or output.kind.dtype not in _FLOAT_TOLERANCE:
            return int(output.kind.quantized and not self.exact)
        if self.each_value:
            return android_tolerance(output.stored, output.kind.dtype == "float16")
        return _FLOAT_TOLERANCE[output.kind.dtype] * float(np.abs(output.real).max(initial=0))

    def packed(self, samples: Sequence["Case"] = ()) -> bytes:
        """The case in file form.

        Its inputs are its own, or those of `samples`: this case made again with other sample numbers.
        """
        return packed_case(
            self._operands,
            self._operations,
            [operand.index for operand in self.inputs],
            [operand.index for operand in self.outputs],
            output_sizes=[operand.stored.nbytes for operand in self.outputs],
            samples=[[operand.stored.tobytes() for operand in each.inputs] for each in samples or [self]],
            called=[model.packed() for model in self._called],
        )

    def _index_of(self, value: Any) -> int:
        if isinstance(value, Operand):
            return value.index
        if isinstance(value, Case):
            self._called.append(value)
            return self._describe("MODEL", (), word(len(self._called) - 1))
        if isinstance(value, list):
            return self.constant(encode(np.array(value), TYPES["I"])).index
        if value is None:
            return self._describe("TENSOR_INT32", (), b"")
        real = "float16" if self.kind.dtype == "float16" else "float32"
        dtype = "bool" if isinstance(value, bool) else "int32" if isinstance(value, int) else real
        return self._describe(dtype.upper(), (), np.array(value, dtype).tobytes())

    def _add(self, operand: Operand, constant: bool) -> Operand:
        value = operand.stored.tobytes() if constant else None
        index = self._describe(operand.kind.constant, operand.stored.shape, value, operand.scale, operand.zero_point)
        return replace(operand, index=index)

    def _describe(self, kind: str, shape: Sequence[int], value: bytes | None, scale: Any = 0.0, zero: int = 0) -> int:
        scales = np.asarray(scale, np.float32)
        channels = (int(np.argmax(scales.shape)), scales.ravel().tolist()) if kind == TYPES["P"].constant else (0, [])
        steps = (0 if scales.ndim else float(scales), zero)
        self._operands.append(packed_operand(constants()[kind], shape, value, steps, channels))
        return len(self._operands) - 1
