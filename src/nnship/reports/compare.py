"""Two stored runs, side by side: by their instructions where both have counts, and else by their times."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median

from nnship.errors import InputError
from nnship.evaluation.timings import FEWEST_RUNS, noise
from nnship.reports.titles import title_of
from nnship.results.models import Comparison, Difference, LayerDifference, LayerResult, RunResult
from nnship.text import milliseconds, quantity, short_name, time_unit

_IDENTITY = ("model", "board", "device", "route")
_LAYERS_NAMED = 3


def compare_runs(base: list[RunResult], new: list[RunResult], threshold: float) -> list[Comparison]:
    """Sets each result of `base` beside its partner. `threshold` is the slowdown that counts, as a fraction."""
    comparisons = []
    for old in (each for each in base if not each.get("dropped")):
        partner = _partner(old, base, new)
        if old["emulated"] != partner["emulated"]:
            raise InputError(
                f"emulated times cannot be compared with hardware times: {title_of(old)} against {title_of(partner)}",
                "time both on hardware, or both on the emulator",
            )
        comparisons.append(_compare(old, partner, threshold))
    return comparisons


def difference(base: Sequence[float], new: Sequence[float], threshold: float) -> Difference:
    before, after = (median(times) if times else None for times in (base, new))
    record: Difference = {"base_ms": before, "new_ms": after, "change": None, "noise_ms": None, "verdict": "unknown"}
    if not before or after is None:
        return record
    chance = noise(base, new)
    change = record["change"] = after / before - 1
    if math.isfinite(chance):
        beyond = "slower" if after > before else "faster"
        verdict = "same" if abs(change) <= threshold else "noise" if abs(after - before) <= chance else beyond
        record |= {"noise_ms": chance, "verdict": verdict}
    return record


def counted_difference(timed: Difference, before: int | None, after: int | None, threshold: float) -> Difference:
    """`timed` with the verdict of two counts, which have no noise."""
    record: Difference = {**timed, "base_instructions": before, "new_instructions": after, "noise_ms": None}
    if before is None or after is None:
        return record | {"change": None, "verdict": "unknown"}
    verdict = "same" if abs(after - before) <= threshold * before else "slower" if after > before else "faster"
    return record | {"change": after / before - 1 if before else None, "verdict": verdict}


def growth(layer: Difference) -> float:
    """The instructions that a layer gained, or else the time."""
    if "new_instructions" in layer:
        return (layer["new_instructions"] or 0) - (layer["base_instructions"] or 0)
    return (layer["new_ms"] or 0) - (layer["base_ms"] or 0)


def _partner(old: RunResult, base: list[RunResult], new: list[RunResult]) -> RunResult:
    """Matches on as much as the two runs have in common, so that two boards or two models can be compared."""
    for length in range(len(_IDENTITY), -1, -1):
        own, found = (
            [each for each in side if all(each.get(key) == old.get(key) for key in _IDENTITY[:length])]
            for side in (base, new)
        )
        if len(own) == len(found) and (len(own) == 1 or length == len(_IDENTITY)):
            return found[own.index(old)]
    raise InputError(f"the new run has nothing to set beside {title_of(old)}", "time the same models in both runs")


def _compare(old: RunResult, new: RunResult, threshold: float) -> Comparison:
    if not old["passed"]:
        raise InputError(f"the base run of {title_of(old)} failed its own check", "choose a base run that passed")
    total = difference(old.get("times_ms", ()), new.get("times_ms", ()), threshold)
    if counted := "instructions" in old and "instructions" in new:
        total = counted_difference(total, old["instructions"], new["instructions"], threshold)
    if new["passed"] and total["verdict"] == "unknown":
        raise InputError(
            f"{title_of(new)} has too few runs to tell change from noise",
            f"bench both with --runs {FEWEST_RUNS} or more",
        )
    problems = [f"the new run failed its own check: {problem}" for problem in new["problems"][:1]]
    layers = _layers(old["layers"], new["layers"], threshold, counted)
    grown = _grown(layers) if counted else ""
    if total["verdict"] == "slower" and counted:
        counts = f"from {quantity(old['instructions'])} to {quantity(new['instructions'])}"
        rise = f"instructions rose by {total['change'] or math.inf:.2%}, {counts}: beyond {threshold:.1%}"
        problems.append(f"{rise}; {grown}" if grown else rise)
    elif total["verdict"] == "slower":
        unit = time_unit(new["emulated"])
        times = f"{milliseconds(total['base_ms'])} to {milliseconds(total['new_ms'])} {unit}"
        problems.append(f"p50 rose by {total['change']:.1%}, from {times}: beyond {threshold:.1%} and beyond noise")
    changed = [key for key in (*_IDENTITY, "model_sha256", "settings") if old.get(key) != new.get(key)]
    warnings = [f"the runs differ in {', '.join(changed)}"] if changed else []
    if grown and total["verdict"] != "slower":
        warnings.append(f"the whole is within the threshold, but {grown}")
    if new["passed"] and ("instructions" in old) != ("instructions" in new):
        warnings.append(
            "only one run has instruction counts, so times are compared; bench both again to compare counts"
        )
    return {
        "model": new["model"],
        "board": new["board"],
        "device": new["device"],
        "route": new["route"],
        "emulated": new["emulated"],
        "passed": new["passed"] and not problems,
        "verdict": total["verdict"] if new["passed"] else "failed",
        "problems": problems,
        "warnings": warnings,
        "threshold": threshold,
        "measure": "instructions" if counted else "time",
        "total": total,
        "layers": layers,
        "base_times_ms": old.get("times_ms", []),
        "new_times_ms": new.get("times_ms", []),
    }


def _grown(layers: list[LayerDifference]) -> str:
    """Names the layers that gained the most instructions, among those beyond the threshold and the new ones."""
    grown = [each for each in layers if each["verdict"] in ("slower", "added") and growth(each) > 0]
    grown.sort(key=growth, reverse=True)
    names = [f"{each['type']} '{short_name(each['name'])}' (+{quantity(growth(each))})" for each in grown]
    more = f" and {len(names) - _LAYERS_NAMED} more" if len(names) > _LAYERS_NAMED else ""
    return f"these layers grew: {', '.join(names[:_LAYERS_NAMED])}{more}" if names else ""


def _layers(old: list[LayerResult], new: list[LayerResult], threshold: float, counted: bool) -> list[LayerDifference]:
    def keyed(layers: list[LayerResult]) -> dict[tuple[str, str, int], LayerResult]:
        seen = Counter[tuple[str, str]]()
        by_key = {}
        for layer in layers:
            seen[layer["name"], layer["type"]] += 1
            by_key[layer["name"], layer["type"], seen[layer["name"], layer["type"]]] = layer
        return by_key

    before, after = keyed(old), keyed(new)
    rows: list[LayerDifference] = []
    for key in after | before:
        sides = (before.get(key), after.get(key))
        base_times, new_times = (side.get("times_ms", ()) if side else () for side in sides)
        row = difference(base_times, new_times, threshold)
        if counted:
            base_count, new_count = (side.get("instructions") if side else None for side in sides)
            row = counted_difference(row, base_count, new_count, threshold)
        if not all(sides):
            row["verdict"] = "added" if sides[1] else "removed"
        backends = list(dict.fromkeys(side["backend"] for side in sides if side))
        rows.append({"name": key[0], "type": key[1], "backends": backends, **row})
    return rows
