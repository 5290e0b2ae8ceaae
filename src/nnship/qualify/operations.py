"""NNAPI's constants and the list of operations, read from the runtime's own source."""

import re
from dataclasses import dataclass
from functools import cache

from nnship import paths

_SOURCE = paths.DATA / "native" / "nnapi"


@dataclass(frozen=True)
class TensorType:
    name: str
    constant: str  # in the header
    dtype: str
    quantized: bool = False
    symmetric: bool = False


# By their letters in operations.def.
TYPES = {
    "F": TensorType("float32", "TENSOR_FLOAT32", "float32"),
    "H": TensorType("float16", "TENSOR_FLOAT16", "float16"),
    "I": TensorType("int32", "TENSOR_INT32", "int32"),
    "B": TensorType("bool", "TENSOR_BOOL8", "bool"),
    "U": TensorType("uint8", "TENSOR_QUANT8_ASYMM", "uint8", True),
    "S": TensorType("int8", "TENSOR_QUANT8_ASYMM_SIGNED", "int8", True),
    "Y": TensorType("symmetric int8", "TENSOR_QUANT8_SYMM", "int8", True, True),
    "W": TensorType("symmetric int16", "TENSOR_QUANT16_SYMM", "int16", True, True),
    "A": TensorType("uint16", "TENSOR_QUANT16_ASYMM", "uint16", True),
    "P": TensorType("per-channel int8", "TENSOR_QUANT8_SYMM_PER_CHANNEL", "int8", True, True),
}


@cache
def constants() -> dict[str, int]:
    header = (_SOURCE / "include" / "android" / "NeuralNetworksTypes.h").read_text()
    return {name: int(value) for name, value in re.findall(r"ANEURALNETWORKS_(\w+) = (\d+)", header)}


@cache
def claimed() -> dict[str, tuple[TensorType, ...]]:
    """Each operation, with the types that its main tensor may have. WHILE takes any, and float32 stands for them."""
    return {name: tuple(TYPES[letter] for letter in letters.upper() or "F") for name, _, letters in _rows()}


def _rows() -> list[tuple[str, str, str]]:
    """Each operation's name, lowering and types."""
    return re.findall(r'^OPERATION\((\w+), \w+, (\w+), "(\w*)"', (_SOURCE / "operations.def").read_text(), re.M)


def markdown_table() -> str:
    """The table in docs/nnapi-operations.md."""
    lines = ["| Operation | Types of its main tensor | Has Arm NN layers |", "|---|---|---|"]
    for name, lowering, letters in _rows():
        kinds = ", ".join(kind.name for kind in claimed()[name]) if letters else "any"
        lines.append(f"| {name} | {kinds} | {'no' if lowering == 'None' else 'yes'} |")
    return "\n".join(lines) + "\n"
