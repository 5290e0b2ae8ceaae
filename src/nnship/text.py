"""Small pieces of wording that the terminal and the reports share."""

import re
from collections.abc import Sequence

# Control characters, those that reorder text, and those that XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str, keep: str = "") -> str:
    """Shows control characters as escapes, so that a name cannot drive a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def duration(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 60} min {whole % 60:02d} s" if whole >= 60 else f"{whole} s"


def milliseconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if value < 10 else f"{value:.1f}"


def quantity(count: float | None) -> str:
    """A count to four figures, such as 1.234 M."""
    if count is None:
        return "-"
    for size, prefix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.99995:
            return f"{count / size:#.4g} {prefix}".replace(". ", " ")
    return f"{count:.0f}"


def time_unit(emulated: bool | None) -> str:
    return "ms (emulated)" if emulated else "ms"


def amount(value: float | None, unit: str) -> str:
    """An error or a tolerance, in the unit of its output."""
    if value is None:
        return "infinity"
    if unit == "steps":
        return "1 step" if value == 1 else f"{value:g} steps"
    return f"{value:.2%} of elements" if unit == "share" else f"{value:.3g}"


def short_name(name: str) -> str:
    """A layer's own name: the first of those that the converter joined with semicolons when it fused them."""
    return name.partition(";")[0] or name


def short_kernel(kernels: Sequence[str]) -> str:
    """The assembly kernel, where there is one among a layer's helpers."""
    assembly = [kernel.rpartition("/")[2] for kernel in kernels if "Assembly" in kernel]
    return ", ".join(assembly or kernels)
