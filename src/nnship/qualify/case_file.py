"""The file of models and inputs that nnship-qualify reads. native/qualify/cases.cpp is its reader."""

import struct
from collections.abc import Sequence

FORMAT = 2


def packed_operand(
    code: int,
    shape: Sequence[int],
    value: bytes | None = None,
    steps: tuple[float, int] = (0, 0),
    channels: tuple[int, Sequence[float]] = (0, ()),
    in_memory: bool = False,
) -> bytes:
    """An operand. `steps` is its scale and zero point, and `channels` an axis with a scale for each place along it.

    A constant has a value, which is empty if it is omitted. A model's is its place among those that are called.
    """
    axis, scales = channels
    quantization = struct.pack(f"<fiII{len(scales)}f", *steps, axis, len(scales), *scales)
    return word(code) + _words(shape) + quantization + word(value is not None) + word(in_memory) + _blob(value or b"")


def packed_operation(code: int, inputs: Sequence[int], outputs: Sequence[int], extension: str = "") -> bytes:
    return _blob(extension.encode()) + word(code) + _words(inputs) + _words(outputs)


def packed_case(
    operands: Sequence[bytes],
    operations: Sequence[bytes],
    inputs: Sequence[int],
    outputs: Sequence[int],
    *,
    output_sizes: Sequence[int] = (),
    samples: Sequence[Sequence[bytes]] = (),
    input_shapes: Sequence[Sequence[int]] = (),
    relaxed: bool = False,
    must_fail: bool = False,
    called: Sequence[bytes] = (),
) -> bytes:
    """A model, with a value for each input in each sample. `input_shapes` is for a model that leaves them open."""
    fed = _joined([b"".join(map(_blob, sample)) for sample in samples])
    model = (_joined(operands), _joined(operations), _words(inputs), _words(outputs))
    running = (_words(output_sizes), fed, _joined([_words(shape) for shape in input_shapes]))
    return b"".join([*model, *running, word(relaxed), word(must_fail), _joined(called)])


def case_file(packed: Sequence[bytes]) -> bytes:
    return word(FORMAT) + _joined(packed)


def word(number: int) -> bytes:
    return struct.pack("<I", number)


def _words(numbers: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(numbers) + 1}I", len(numbers), *numbers)


def _blob(data: bytes) -> bytes:
    return word(len(data)) + data


def _joined(items: Sequence[bytes]) -> bytes:
    return word(len(items)) + b"".join(items)
