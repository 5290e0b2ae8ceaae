"""Cases for the operations on elements, on shapes and along axes. NumPy gives the right answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnship.models.model import Array
from nnship.qualify.case import Case, encode
from nnship.qualify.operations import TYPES, TensorType

New = Callable[[str], Case]  # starts the variant of that name
Maker = Callable[[New], None]
MAKERS: dict[str, list[Maker]] = {}
# By NNAPI's codes for fused activations.
FUSED = ((-np.inf, np.inf), (0, np.inf), (-1, 1), (0, 6))

_BINARY: dict[str, Any] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "POW": np.power,
    "PRELU": lambda x, alpha: np.where(x < 0, x * alpha, x),
    "LOGICAL_AND": np.logical_and,
    "LOGICAL_OR": np.logical_or,
}
UNARY: dict[str, Any] = {
    "ABS": np.abs,
    "ELU": lambda x: np.where(x < 0, 0.5 * np.expm1(x), x),
    "EXP": np.exp,
    "FLOOR": np.floor,
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "LOG": np.log,
    "LOGICAL_NOT": np.logical_not,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "NEG": np.negative,
    "RELU": lambda x: np.maximum(x, 0),
    "RELU1": lambda x: np.clip(x, -1, 1),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SIN": np.sin,
    "SQRT": np.sqrt,
    "TANH": np.tanh,
}
_REDUCING: dict[str, Any] = {
    "MEAN": np.mean,
    "REDUCE_ALL": np.all,
    "REDUCE_ANY": np.any,
    "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min,
    "REDUCE_PROD": np.prod,
    "REDUCE_SUM": np.sum,
}


def makes(*operations: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        for operation in operations:
            MAKERS.setdefault(operation, []).append(maker)
        return maker

    return register


def _fixed_steps(case: Case) -> tuple[float, int] | None:
    unit, signed_unit = (1 / 256, 0), (1 / 128, 128)
    steps = {"LOGISTIC": unit, "SOFTMAX": unit, "TANH": signed_unit, "L2_NORMALIZATION": signed_unit}.get(
        case.operation
    )
    return (steps[0], steps[1] - 128 * (case.kind.dtype == "int8")) if steps and case.kind.quantized else None


def _moves(case: Case, shape: tuple[int, ...], parameters: list[Any], move: Callable[[Array], Array]) -> None:
    x = case.input(shape)
    case.apply([x, *parameters], case.like(x, move(x.real)))
    case.exact = True


@makes(*_BINARY)
def _binary(new: New) -> None:
    for variant, other, fuse in (("same shapes", (2, 3, 4, 5), 0), ("broadcast", (4, 1), 1), ("constant", (5,), 2)):
        case = new(variant)
        x = case.input((2, 3, 4, 5), 0.5 if case.operation == "POW" else -3)  # edge_cases has POW of the rest
        if variant == "constant":
            values = case.random(other) * 2 + 2.5
            y = case.constant(encode(values > values.mean() if case.kind.dtype == "bool" else values, case.kind))
        else:
            y = case.input(other, 0.5 if case.operation == "DIV" else -2, 2)
        fused = [0 if case.kind.dtype == "int32" else fuse] if case.operation in ("ADD", "SUB", "MUL", "DIV") else []
        with np.errstate(divide="ignore"):
            result = _BINARY[case.operation](x.real, y.real)
        if case.kind.dtype == "int32":
            result = np.floor(np.nan_to_num(result, posinf=0, neginf=0))  # NNAPI divides downwards, and by 0 gives 0
        case.apply([x, y, *fused], case.result(np.clip(result, *FUSED[fused[0]]) if fused else result))


@makes("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
def _comparison(new: New) -> None:
    case = new("broadcast")
    # Few distinct values, so that some pairs are equal.
    x, y = (
        case.given(encode(np.round(case.random(shape) * 2), case.kind, steps if case.kind.quantized else None))
        for shape, steps in (((3, 4, 5), (0.5, 10)), ((4, 5), (0.25, 20)))
    )
    case.apply([x, y], case.result(getattr(np, case.operation.lower())(x.real, y.real), TYPES["B"]))


@makes(*UNARY)
def _unary(new: New) -> None:
    case = new("")
    x = case.input((2, 3, 17), 0.1 if case.operation in ("LOG", "SQRT", "RSQRT") else -5, 7)
    alpha = [0.5] if case.operation == "ELU" else []
    case.apply([x, *alpha], case.result(UNARY[case.operation](x.real), steps=_fixed_steps(case)))


def softmax(x: Array, axis: int = -1) -> Array:
    return np.asarray(np.exp(x) / np.exp(x).sum(axis, keepdims=True))


@makes("SOFTMAX", "LOG_SOFTMAX")
def _softmax(new: New) -> None:
    for shape, beta, axis in (((3, 10), 1.0, -1), ((2, 3, 4, 5), 0.5, 1), ((2, 3, 4, 5), 2.0, 3)):
        case = new(f"axis {axis}, beta {beta}")
        x = case.input(shape)
        result = softmax(x.real * beta, axis)
        plain = case.operation == "SOFTMAX"
        given = [] if plain and axis == -1 else [axis]
        case.apply([x, beta, *given], case.result(result if plain else np.log(result), steps=_fixed_steps(case)))


@makes("QUANTIZE")
def _quantize(new: New) -> None:
    for target in (TYPES["U"], TYPES["S"]):
        case = new(f"to {target.name}")
        x = case.input((3, 20))
        case.apply([x], case.result(x.real, target, (0.02, 100 if target is TYPES["U"] else -7)))


@makes("DEQUANTIZE")
def _dequantize(new: New) -> None:
    for target in (TYPES["F"], TYPES["H"]):
        case = new(f"to {target.name}")
        x = case.input((2, 3, 4, 5))
        case.apply([x], case.result(x.real, target))


@makes("CAST")
def _cast(new: New) -> None:
    same = new("to the same type")
    _moves(same, (4, 9), [], lambda x: x)
    numbers: list[TensorType] = [TYPES[letter] for letter in "FHI"]
    for target in (kind for kind in numbers if same.kind in numbers and kind is not same.kind):
        case = new(f"to {target.name}")
        x = case.given(case.random((4, 9)) * 100)
        case.apply([x], case.result(x.real, target))
    if same.kind in numbers:
        case = new("to uint8, saturating")
        x = case.given(case.random((4, 9)) * 400)
        case.apply([x], case.result(np.trunc(x.real), TYPES["U"], (1.0, 0)))
        case.exact = True


@makes(*_REDUCING)
def _reduce(new: New) -> None:
    for axes, keep in (([1, 2], True), ([-1], False), ([0, 2, 2], False), ([0, 1, 2, 3], False)):
        case = new(f"axes {axes}")
        if case.kind.dtype == "bool":
            # One value differs from the rest, so that the results differ too.
            x = case.given((np.arange(48).reshape(2, 3, 2, 4) == 29) == (case.operation == "REDUCE_ANY"))
        else:
            x = case.input((2, 3, 2, 4), *((0.8, 1.25) if case.operation == "REDUCE_PROD" else (-1, 3)))
        result = _REDUCING[case.operation](x.real, tuple(set(axes)), keepdims=keep)
        case.apply([x, axes, int(keep) if case.operation == "MEAN" else keep], case.like(x, result))


@makes("ARGMAX", "ARGMIN")
def _arg_min_max(new: New) -> None:
    for axis in (1, -1):
        case = new(f"axis {axis}")
        # No two values are equal, since a tie has no one right answer.
        ranks = np.argsort(case.random((120,))).reshape(2, 3, 4, 5)
        x = case.given(ranks + 2**26 if case.kind.dtype == "int32" else ranks / 10 - 5)
        case.apply([x, axis], case.result(getattr(np, case.operation.lower())(x.real, axis), TYPES["I"]))


@makes("L2_NORMALIZATION")
def _l2_normalization(new: New) -> None:
    for given in ([], [1]):
        case = new(f"axis {given}")
        x = case.input((2, 3, 4, 5))
        result = x.real / np.linalg.norm(x.real, axis=(*given, -1)[0], keepdims=True)
        case.apply([x, *given], case.result(result, steps=_fixed_steps(case)))


@makes("LOCAL_RESPONSE_NORMALIZATION")
def _response_normalization(new: New) -> None:
    for axis, radius in ((-1, 2), (1, 1), (0, 9)):
        case = new(f"axis {axis}")
        x = case.input((2, 5, 3, 19))
        places = np.arange(x.stored.shape[axis])
        sums = np.moveaxis(np.moveaxis(x.real**2, axis, -1) @ (abs(places - places[:, None]) <= radius), -1, axis)
        case.apply([x, radius, 2.0, 0.25, 0.75, axis], case.result(x.real / (2 + 0.25 * sums) ** 0.75))


@makes("CHANNEL_SHUFFLE")
def _channel_shuffle(new: New) -> None:
    _moves(new("last axis"), (2, 3, 4, 6), [2, -1], lambda x: x[..., [0, 3, 1, 4, 2, 5]])
    _moves(new("axis 1"), (2, 6, 5), [3, 1], lambda x: x[:, [0, 2, 4, 1, 3, 5]])


@makes("TILE")
def _tile(new: New) -> None:
    _moves(new("rank 3"), (2, 3, 4), [[2, 1, 3]], lambda x: np.tile(x, (2, 1, 3)))
    _moves(new("rank 5"), (2, 1, 3, 1, 2), [[1, 2, 1, 3, 2]], lambda x: np.tile(x, (1, 2, 1, 3, 2)))


@makes("SELECT")
def _select(new: New) -> None:
    case = new("")
    mask, x, y = case.given(encode(case.random((3, 5)) > 0, TYPES["B"])), case.input((3, 5)), case.input((3, 5), -1, 2)
    case.apply([mask, x, y], case.result(np.where(mask.stored, x.real, y.real)))


@makes("FILL")
def _fill(new: New) -> None:
    case = new("")
    value = 7 if case.kind.dtype == "int32" else -1.5
    case.apply([case.given(encode(np.array([2, 3]), TYPES["I"])), value], case.result(np.full((2, 3), value)))


@makes("RANK")
def _rank(new: New) -> None:
    case = new("")
    case.apply([case.input((2, 3, 2, 1, 2))], case.scalar_result(5))


@makes("TOPK_V2")
def _top_k(new: New) -> None:
    case = new("")
    x = case.given(np.argsort(case.random((24,))).reshape(2, 12) * 3.0 - 30)
    order = np.argsort(-x.real)[:, :4]
    case.apply([x, 4], case.like(x, np.take_along_axis(x.real, order, 1)), case.result(order, TYPES["I"]))


@makes("EMBEDDING_LOOKUP", "HASHTABLE_LOOKUP")
def _lookup(new: New) -> None:
    case = new("")
    table = case.input((4, 3), 0)
    if case.operation == "EMBEDDING_LOOKUP":
        case.apply([[3, 0, 3], table], case.like(table, table.real[[3, 0, 3]]))
    else:
        hits = np.array([1, 0, 1])
        rows = case.like(table, table.real[[2, 0, 0]] * hits[:, None])
        case.apply([[9, 8, -5], [-5, 2, 9, 30], table], rows, case.result(hits, TYPES["U"], (1.0, 0)))
    case.exact = True


def _fingerprint(key: bytes) -> int:
    """FarmHash's Fingerprint64 of 8 bytes, as a signed number."""
    mask, prime = 2**64 - 1, 0x9AE16A3B2F90404F
    factor, tail = prime + 16, int.from_bytes(key, "little")
    head = (tail + prime) & mask
    first = ((tail >> 37 | tail << 27) * factor + head) & mask
    second = ((head >> 25 | head << 39) + tail) * factor & mask
    for _ in range(2):
        first = (first ^ second) * factor & mask
        first ^= first >> 47
    return (first * factor + 2**63 & mask) - 2**63


@makes("LSH_PROJECTION")
def _lsh_projection(new: New) -> None:
    case, rows = new("sparse"), np.array([12345, -7, 99], np.int32)
    seeds, weights = case.input((5, 3)), case.input((3,), 0.1, 1)
    keys = seeds.stored.astype(np.float32).ravel()
    hashes = np.array([[float(_fingerprint(seed.tobytes() + row.tobytes())) for row in rows] for seed in keys])
    signatures = (hashes @ weights.real > 0).reshape(5, 3) @ [4, 2, 1] + np.arange(5) * 8
    case.apply([seeds, rows.tolist(), weights, 3], case.result(signatures, TYPES["I"]))


@makes("RANDOM_MULTINOMIAL")
def _multinomial(new: New) -> None:
    case = new("one class is certain")
    logits = case.given(np.eye(5)[[3, 0]] * 60)
    case.apply([logits, 6, [1, 2]], case.result(np.repeat([[3], [0]], 6, 1), TYPES["I"]))


@makes("RESHAPE")
def _reshape(new: New) -> None:
    _moves(new(""), (2, 3, 4), [[4, -1]], lambda x: x.reshape(4, 6))


@makes("EXPAND_DIMS")
def _expand_dims(new: New) -> None:
    _moves(new(""), (2, 3, 4), [-2], lambda x: np.expand_dims(x, -2))


@makes("SQUEEZE")
def _squeeze(new: New) -> None:
    _moves(new("one axis"), (1, 3, 1, 4), [[2]], lambda x: x.squeeze(2))
    _moves(new("all axes"), (1, 3, 1, 4), [None], lambda x: x.squeeze())


@makes("TRANSPOSE")
def _transpose(new: New) -> None:
    _moves(new("rank 4"), (2, 3, 4, 5), [[1, 3, 0, 2]], lambda x: x.transpose(1, 3, 0, 2))
    _moves(new("no order given"), (3, 4), [None], lambda x: x.T)


@makes("SLICE")
def _slice(new: New) -> None:
    _moves(new(""), (3, 4, 5), [[1, 0, 2], [2, -1, 2]], lambda x: x[1:, :, 2:4])


@makes("STRIDED_SLICE")
def _strided_slice(new: New) -> None:
    _moves(new("masks"), (4, 5, 6), [[3, -4, 1], [3, 0, 99], [2, 1, 3], 1, 2, 0], lambda x: x[:3:2, -4:, 1::3])
    _moves(new("backwards"), (4, 5, 6), [[1, 0, 4], [2, 0, 0], [1, -1, -2], 2, 2, 1], lambda x: x[1, ::-1, 4:0:-2])


@makes("GATHER")
def _gather(new: New) -> None:
    _moves(new("axis 0"), (5, 4), [0, [3, 0, 3]], lambda x: x[[3, 0, 3]])
    _moves(new("axis 1"), (2, 5, 3), [1, [[4, 1], [0, 2]]], lambda x: x[:, [[4, 1], [0, 2]]])


@makes("PAD", "PAD_V2")
def _pad(new: New) -> None:
    case, pads = new(""), [[0, 1], [1, 2], [2, 0], [0, 3]]
    x = case.input((1, 3, 4, 2))
    value, real = (x.zero_point + 9, 9 * x.scale) if case.kind.quantized else (1.5, 1.5)
    given = [value] if case.operation == "PAD_V2" else []
    case.apply([x, pads, *given], case.like(x, np.pad(x.real, pads, constant_values=real if given else 0)))
    case.exact = True


@makes("CONCATENATION")
def _concatenation(new: New) -> None:
    for axis in (0, 1, 3):
        case = new(f"axis {axis}")
        parts = [case.input([size if at == axis else 3 for at in range(4)], -size, 2) for size in (1, 4, 2)]
        case.apply([*parts, axis], case.result(np.concatenate([part.real for part in parts], axis)))


@makes("SPLIT")
def _split(new: New) -> None:
    case = new("")
    x = case.input((2, 6, 4))
    case.apply([x, 1, 3], *(case.like(x, part) for part in np.split(x.real, 3, 1)))
    case.exact = True
