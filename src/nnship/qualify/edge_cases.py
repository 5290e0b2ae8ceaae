"""Cases over the whole range of a function, with each value held to Android's tolerance. NumPy gives the answers."""

from typing import Any

import numpy as np

from nnship.models.model import Array
from nnship.qualify.case import Case, encode
from nnship.qualify.operations import TYPES
from nnship.qualify.simple_cases import UNARY, New, makes


def _whole_range(case: Case) -> Array:
    """Both signs of 0, of infinity and of every size between, and many values near 0."""
    limits = np.finfo(case.kind.dtype)
    sizes = np.concatenate([np.geomspace(float(limits.tiny), float(limits.max), 500), np.linspace(0, 130, 1499)])
    return np.concatenate([sizes, [np.inf], -sizes, [-np.inf]])


@makes("EXP", "FLOOR", "LOG", "RSQRT", "SIN", "SQRT")
def _function(new: New) -> None:
    case = new("its whole range")
    x = case.given(_whole_range(case))
    with np.errstate(all="ignore"):
        case.apply([x], case.result(UNARY[case.operation](x.real)))
    case.each_value = True


@makes("POW")
def _power(new: New) -> None:
    exponents: dict[str, Any] = {
        "many exponents": [0, 1, 2, 3, -1, -2, 0.5, -1.5, 7, 20.25],
        "a square": [2],
        "a cube": [3],
    }
    for variant, values in exponents.items():
        case = new(f"its whole range, {variant}")
        x = case.given(_whole_range(case)[::7, None])
        y = case.constant(encode(np.array(values), case.kind))
        with np.errstate(all="ignore"):
            case.apply([x, y], case.result(np.array([[pow(base, each) for each in y.real] for (base,) in x.real])))
        case.each_value = True


@makes("QUANTIZE")
def _saturate(new: New) -> None:
    for target in (TYPES["U"], TYPES["S"]):
        case = new(f"its whole range, to {target.name}")
        x = case.given(_whole_range(case))
        case.apply([x], case.result(x.real, target, (0.02, 7)))
