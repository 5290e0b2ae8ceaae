"""Reads a folder of cases in the form of Android's operation tests, which docs/qualify.md describes."""

import gzip
import json
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from nnship.config.text_files import decode
from nnship.errors import InputError
from nnship.models.model import Array
from nnship.qualify.case_file import packed_case, packed_operand, packed_operation, word
from nnship.qualify.operations import TYPES, constants
from nnship.qualify.tolerances import android_tolerance, mismatch

_MOST_BYTES = 500_000_000  # in one file, once it is unpacked
_HINT = "docs/qualify.md describes the form of a case"
_SCALARS = {"FLOAT32": "float32", "FLOAT16": "float16", "INT32": "int32", "UINT32": "uint32", "BOOL": "bool"}
_DTYPES = {**_SCALARS, "MODEL": "uint32", **{kind.constant: kind.dtype for kind in TYPES.values()}}
_LIFETIMES = ("input", "output", "temporary", "constant", "constant_memory", "omitted", "subgraph")

Record = dict[str, Any]  # as the file has it


@dataclass(frozen=True)
class _Output:
    right: Array  # in its shape
    allowed: Array | float
    ignored: bool


@dataclass(frozen=True)
class AndroidCase:
    name: str
    operation: str  # its last, for which any others only make inputs
    must_fail: bool
    open_shapes: bool
    outputs: Sequence[_Output]
    model: bytes
    chances: tuple[Array, float] | None  # for RANDOM_MULTINOMIAL: each class's, and how far a share may be from it

    def packed(self) -> bytes:
        return self.model

    def problem(self, answer: Sequence[bytes], shapes: Sequence[Sequence[int]] = ()) -> str | None:
        """What is wrong with these outputs, if anything."""
        if self.must_fail:
            return "it ran, but it is invalid and must fail"
        for number, (output, raw) in enumerate(zip(self.outputs, answer, strict=True)):
            if shapes and tuple(shapes[number]) != output.right.shape:
                return f"output {number} has the shape {list(shapes[number])}, not {list(output.right.shape)}"
            if not output.ignored and (problem := mismatch(number, output.right, raw, output.allowed)):
                return problem
        return _unlikely(answer[0], *self.chances) if self.chances else None


def load_cases(folder: Path, open_shapes: bool = False) -> list[AndroidCase]:
    """Every case below the folder. With `open_shapes`, the models declare no dimension that a run can supply."""
    files = sorted(path for path in folder.rglob("*") if path.name.lower().endswith((".jsonl", ".jsonl.gz")))
    # macOS leaves a hidden file of attributes beside each one that it copies.
    cases = [case for path in files if not path.name.startswith(".") for case in read_cases(path, open_shapes)]
    if not cases:
        raise InputError(f"--cases: there is no case in a .jsonl or .jsonl.gz file below {folder}", _HINT)
    return cases


def read_cases(path: Path, open_shapes: bool = False) -> Iterator[AndroidCase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = file.read(_MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}", "copy the file again") from None
    if len(raw) > _MOST_BYTES:
        raise InputError(f"{path} holds more than {_MOST_BYTES // 1_000_000} MB", "split it into several files")
    if not (text := decode(raw, path)).strip():
        raise InputError(f"{path} is empty", "copy the file again, or remove it")
    for number, line in enumerate(text.encode().splitlines(), 1):
        try:
            if line.strip():
                yield _case(json.loads(line), open_shapes)
        except KeyError as error:
            raise InputError(f"{path}, line {number}: the case has no {error}", _HINT) from None
        except RecursionError:
            raise InputError(f"{path}, line {number}: the case nests without end", _HINT) from None
        except (ValueError, TypeError, IndexError, AttributeError, OverflowError, struct.error) as error:
            raise InputError(f"{path}, line {number} is not a case: {error}", _HINT) from None


def _case(record: Record, open_shapes: bool) -> AndroidCase:
    name, operands, must_fail = str(record["name"]), record["operands"], _flag(record, "expect_failure")
    fed = [_values(operands[index]) for index in record["inputs"]]
    half = _flag(record, "relaxed") or any(each["type"] == "TENSOR_FLOAT16" for each in operands)
    outputs = [_output(operands[index], half, name) for index in record["outputs"]]
    if not outputs:
        raise ValueError("it has no output")
    # Some cases are invalid only for the shape that they declare.
    open_shapes = open_shapes and not must_fail
    model = _packed(
        record,
        record,
        open_shapes,
        output_sizes=[output.right.nbytes for output in outputs],
        samples=[[values.tobytes() for values in fed]],
        input_shapes=[operands[index]["dimensions"] for index in record["inputs"]] if open_shapes else (),
        must_fail=must_fail,
    )
    chances = None
    if tolerance := record.get("multinomial_tolerance"):
        logits = fed[0].astype(np.float64).reshape(operands[record["inputs"][0]]["dimensions"])
        weights = np.exp(logits - logits.max(1, keepdims=True))
        chances = weights / weights.sum(1, keepdims=True), float(tolerance)
    return AndroidCase(name, record["operations"][-1]["type"], must_fail, open_shapes, outputs, model, chances)


def _packed(graph: Record, case: Record, open_shapes: bool = False, **running: Any) -> bytes:
    operands: list[bytes] = []
    called: list[bytes] = []
    for operand in graph["operands"]:
        lifetime, shape, value = operand["lifetime"], operand["dimensions"], None
        channels = operand.get("channel_dim", 0), operand.get("channel_scales", ())
        if lifetime not in _LIFETIMES:
            raise ValueError(f"the lifetime {lifetime!r} is unknown")
        if lifetime == "subgraph":
            value = word(len(called))
            called.append(_packed(case["subgraphs"][_values(operand)[0]], case))
        elif lifetime in ("constant", "constant_memory", "omitted"):
            value = b"" if lifetime == "omitted" else _values(operand).tobytes()
        elif open_shapes:
            # An input keeps its rank, and the dimension that its scales follow.
            kept = [size if channels[1] and axis == channels[0] else 0 for axis, size in enumerate(shape)]
            shape = kept if lifetime == "input" or channels[1] else []
        steps = operand.get("scale", 0), operand.get("zero_point", 0)
        in_memory = lifetime == "constant_memory"
        operands.append(packed_operand(_code(operand), shape, value, steps, channels, in_memory))
    operations = [packed_operation(_code(each), each["inputs"], each["outputs"]) for each in graph["operations"]]
    sides = graph["inputs"], graph["outputs"]
    return packed_case(operands, operations, *sides, relaxed=_flag(case, "relaxed"), called=called, **running)


def _code(record: Record) -> int:
    if (code := constants().get(record["type"])) is None:
        raise ValueError(f"NNAPI has no type {record['type']!r}")
    return code


def _flag(record: Record, key: str) -> bool:
    if (value := record.get(key)) not in (None, False, True):
        raise ValueError(f"{key} is {json.dumps(value)[:40]}, and must be true or false")
    return bool(value)


def _values(operand: Record) -> Array:
    _code(operand)
    dtype, given = np.dtype(_DTYPES[operand["type"]]), operand.get("values") or []
    if given and len(given) != prod(operand["dimensions"]):
        raise ValueError(f"an operand of the shape {operand['dimensions']} has {len(given)} values")
    # NumPy would read null as NaN, and drop a fraction.
    if None in given or (dtype.kind != "f" and any(float(value) % 1 for value in given)):
        raise ValueError(f"an operand of the type {operand['type']} has a value that is null, or not of that type")
    with np.errstate(over="ignore"):
        # Float16 values are given as float32, to be rounded.
        return np.array(given, np.float32 if dtype.kind == "f" else dtype).astype(dtype)


def _output(operand: Record, half: bool, name: str) -> _Output:
    right = _values(operand).reshape(operand["dimensions"])
    steps = 0 if right.dtype == bool else 3 if right.itemsize == 1 and "mobilenet" in name else 1
    allowed = android_tolerance(right, half or right.itemsize == 2) if right.dtype.kind == "f" else steps
    return _Output(right, allowed, _flag(operand, "ignored"))


def _unlikely(raw: bytes, chances: Array, tolerance: float) -> str | None:
    samples = np.frombuffer(raw, np.int32).reshape(len(chances), -1)
    if samples.min() < 0 or samples.max() >= chances.shape[1]:
        return "a sample is not one of the classes"
    shares = np.array([np.bincount(row, minlength=chances.shape[1]) / row.size for row in samples])
    worst = np.abs(shares - chances).max()
    return f"a class's share of the samples is {worst:.3g} from its chance" if worst > tolerance else None
