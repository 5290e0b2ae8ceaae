"""Counts, work and advice in words and cells, which the terminal and every report share."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnship.results.models import Difference, LayerResult, RunResult, TypeTotal
from nnship.text import milliseconds, quantity, time_unit

NOT_A_TIME = "a count leaves out caches, stalls and threads, so it is not a time"
_HEADINGS = {
    "instructions": "instructions",
    "mean_ms": "ms",
    "cycles": "cycles",
    "cache_misses": "cache misses",
    "multiply_adds": "multiply-adds",
    "bytes": "bytes",
}


def cost_of(layer: LayerResult) -> float:
    """A layer's instructions where it has a count, and else its time."""
    return (layer["instructions"] if "instructions" in layer else layer.get("mean_ms")) or 0


def share_of(some: Sequence[LayerResult], every: Sequence[LayerResult]) -> float:
    return sum(map(cost_of, some)) / (sum(map(cost_of, every)) or 1)


def totals_by_type(layers: Sequence[LayerResult]) -> list[TypeTotal]:
    totals = []
    for kind in dict.fromkeys(layer["type"] for layer in layers):
        own = [layer for layer in layers if layer["type"] == kind]
        rows: Sequence[Mapping[str, Any]] = own
        sums: Any = {
            key: sum(row.get(key) or 0 for row in rows) for key in _HEADINGS if any(key in row for row in rows)
        }
        total: TypeTotal = {"type": kind, "layers": len(own), "share": share_of(own, layers)}
        totals.append(total | sums)
    return sorted(totals, key=lambda total: -total["share"])


def cost_columns(result: RunResult) -> dict[str, str]:
    """The keys of the figures that the result has for its layers, each with its heading. The first one leads."""
    columns = {key: heading for key, heading in _HEADINGS.items() if key in result or key == "mean_ms"}
    return columns | {"mean_ms": time_unit(result["emulated"])}


def cost_cell(row: Mapping[str, Any], key: str) -> str:
    """One figure of a layer, or of a type's total."""
    return (milliseconds if key == "mean_ms" else quantity)(row.get(key))


def share_cell(layer: LayerResult, result: RunResult) -> str:
    is_known = (layer["instructions"] if "instructions" in layer else layer.get("mean_ms")) is not None
    return f"{cost_of(layer) / (sum(map(cost_of, result['layers'])) or 1):.1%}" if is_known else "-"


def count_lines(result: RunResult) -> list[str]:
    """The whole inference's counts, if it has any."""
    if "instructions" in result:
        warm, first, load = (cost_cell(result, f"{when}instructions") for when in ("", "first_", "load_"))
        return [f"instructions on one thread: {warm}; first inference {first}, load {load}"]
    counts = [f"{cost_cell(result, key)} {_HEADINGS[key]}" for key in ("cycles", "cache_misses") if key in result]
    return [f"on one thread: {', '.join(counts)}"] if counts else []


def work_lines(result: RunResult) -> list[str]:
    if "bytes" not in result:
        return []
    work = (
        f"work: {quantity(result['multiply_adds'])} multiply-adds, and at least {quantity(result['bytes'])} bytes moved"
    )
    between = result.get("instructions", 0) - sum(layer.get("instructions") or 0 for layer in result["layers"])
    rest = [f"between the layers: {quantity(between)} instructions"] if between > 0 else []
    return [work, *rest, *([f"no counts: {result['no_counts']}"] if "no_counts" in result else [])]


def advice_lines(result: RunResult) -> list[str]:
    return [f"to gain up to {each['share']:.0%}: {each['text']}" for each in result.get("advice", ())]


def compared_cells(row: Difference) -> tuple[str, str]:
    """The base's figure and the new one, in the measure that the comparison went by."""
    if "new_instructions" in row:
        return quantity(row["base_instructions"]), quantity(row["new_instructions"])
    return milliseconds(row["base_ms"]), milliseconds(row["new_ms"])


def compared_unit(total: Difference, emulated: bool) -> str:
    return "instructions" if "new_instructions" in total else time_unit(emulated)
