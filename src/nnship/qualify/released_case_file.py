"""Format 1 of the file of cases, which the nnship-qualify in a bundle of release 0.1.0 reads."""

import io
import struct
from collections.abc import Sequence

from nnship.qualify.case_file import word

REFUSAL = "the cases come from another version of nnship"  # what that program says to format 2


def released_case_file(packed: Sequence[bytes]) -> bytes:
    """Takes nnship's own cases in format 2. Those with IF or WHILE lose the models that they call, and are refused."""
    return word(1) + word(len(packed)) + b"".join(map(_in_format_1, packed))


def _in_format_1(packed: bytes) -> bytes:
    file, kept = io.BytesIO(packed), bytearray()

    def copy(size: int) -> bytes:
        kept.extend(data := file.read(size))
        return data

    def count() -> int:
        return int(struct.unpack("<I", copy(4))[0])

    for _ in range(count()):  # operands
        copy(4)  # type
        copy(4 * count() + 12)  # shape; scale, zero point and channel axis
        copy(4 * count() + 4)  # channel scales; whether it is constant
        file.read(4)  # whether it is given through a memory object, which does not change its value
        copy(count())
    for _ in range(count()):  # operations
        copy(count() + 4)  # extension and code
        copy(4 * count())
        copy(4 * count())
    inputs = len(copy(4 * count())) // 4
    copy(4 * count())  # outputs
    copy(4 * count())  # their sizes
    for _ in range(count() * inputs):  # samples
        copy(count())
    return bytes(kept)
