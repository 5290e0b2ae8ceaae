"""Holds an output against its right values."""

import numpy as np

from nnship.models.model import Array


def android_tolerance(right: Array, half: bool) -> Array:
    """The error that Android's tests allow each float. `half` is for float16, and for relaxed float32."""
    absolute, relative = (5 * 2**-10, 5 * 2**-10) if half else (1e-5, 5 * 2**-23)
    return np.asarray(absolute + relative * np.abs(right.astype(np.float64)))


def mismatch(number: int, right: Array, raw: bytes, allowed: Array | float) -> str | None:
    """What is wrong with these bytes as that output, if anything. An infinity or a NaN matches only its like."""
    got = np.frombuffer(raw, np.uint8) != 0 if right.dtype == bool else np.frombuffer(raw, right.dtype)
    with np.errstate(invalid="ignore"):
        got, right = got.astype(np.float64), right.astype(np.float64).ravel()
        near = np.isfinite(right) & (np.abs(got - right) <= np.ravel(allowed))
    if not (wrong := np.flatnonzero(~(near | (got == right) | (np.isnan(got) & np.isnan(right))))).size:
        return None
    first = f"element {wrong[0]} is {got[wrong[0]]:.8g}, not {right[wrong[0]]:.8g}"
    return f"{wrong.size} of {right.size} values of output {number} are wrong; {first}"
