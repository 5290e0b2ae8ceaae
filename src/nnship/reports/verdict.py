"""One model's routes side by side, and the verdict on which runtime to use."""

import math
from collections import Counter

from nnship.evaluation.timings import FEWEST_RUNS, drift, noise
from nnship.results.models import RouteRow, RouteVerdict, RunResult
from nnship.routes.route import route_class
from nnship.routes.table import ARMNN, BASELINE_ROUTE, LITERT, Runtime, route_spec
from nnship.text import quantity

_IDENTITY = ("model", "model_sha256", "board", "device", "emulated")
_TOO_FEW_RUNS = f"it takes --runs {FEWEST_RUNS} or more to tell the routes apart"
_BY_COUNT = "a count shows the work of a runtime on one thread, but not its use of caches, pipelines and cores"
_SAME_COUNT = 0.01  # a smaller lead says nothing about a board
_Decision = tuple[str | None, str]  # the winner, if there is one, and the verdict in words


def side_by_side(results: list[RunResult]) -> list[list[RunResult]]:
    """The results in groups that differ only in their route."""
    groups: list[list[RunResult]] = []
    for result in results:
        last = groups[-1] if groups else []
        same = last and all(last[0].get(key) == result.get(key) for key in _IDENTITY)
        if same and all(each["route"] != result["route"] for each in last):
            last.append(result)
        else:
            groups.append([result])
    return groups


def verdict(group: list[RunResult]) -> RouteVerdict:
    first = group[0]
    timed = [each for each in group if each["passed"] and each.get("times_ms")]
    counted = bool(timed) and all("instructions" in each for each in timed)
    timed.sort(key=lambda each: _cost(each, counted))
    baseline = next((each for each in timed if each["route"] == BASELINE_ROUTE), None)
    ranked = [each for each in timed if _used_its_runtime(each)]
    if counted and len({_runtime(each) for each in ranked}) > 1:
        winner, text = _weigh_counts(ranked)
    elif ranked and _is_beyond_armnn(group, ranked[0]):
        winner, text = _weigh_leader(ranked)
    else:
        winner, text = _weigh_armnn(group, next((each for each in ranked if _runtime(each) == ARMNN), None), baseline)
    found: RouteVerdict = {
        "model": first["model"],
        "model_sha256": first["model_sha256"],
        "board": first["board"],
        "device": first["device"],
        "emulated": first["emulated"],
        "routes": [_row(each, baseline, counted) for each in group],
        "fastest": timed[0]["route"] if timed else None,
        "winner": winner,
        "conclusive": winner is not None and not first["emulated"],
        "text": f"under emulation, {text}; only --device can tell for the board" if first["emulated"] else text,
        "measure": "instructions" if counted else "time",
        "ranking": {
            "speed": [each["route"] for each in ranked],
            "memory": [each["route"] for each in sorted(ranked, key=lambda each: each.get("peak_memory_mb", math.inf))],
            "size": [each["route"] for each in sorted(ranked, key=lambda each: each.get("size_mb", math.inf))],
        },
    }
    # Where Arm NN's lead is only noise, the verdict says that it is not worth it, and so must the lines.
    not_worth_it = winner == "tie" and baseline and not counted and _runtime(ranked[0]) == ARMNN
    best = baseline if not_worth_it else next(iter(ranked), None)
    if best and "pin" in best:
        found["pin"] = best["pin"]
    return found


def _is_beyond_armnn(group: list[RunResult], leader: RunResult) -> bool:
    """Whether the question is another than whether Arm NN is worth it: it was not tried, or a third runtime leads."""
    return all(_runtime(each) != ARMNN for each in group) or _runtime(leader) not in (ARMNN, LITERT)


def _weigh_armnn(group: list[RunResult], best: RunResult | None, baseline: RunResult | None) -> _Decision:
    """Says whether Arm NN's fastest route is worth having in place of the baseline."""
    if baseline is None:
        asked = any(each["route"] == BASELINE_ROUTE for each in group)
        lead = f"{best['route']} is Arm NN's fastest route that passed" if best else "no route passed"
        return None, f"{lead}, but {'plain LiteRT failed' if asked else 'it takes --via litert to weigh Arm NN'}"
    if best is None:
        return LITERT.name, "Arm NN is not worth it: no route through it passed, and plain LiteRT did"
    if not math.isfinite(chance := _chance(best, baseline)):
        return None, _TOO_FEW_RUNS
    ratio, route = _p50(baseline) / _p50(best), _credited(best)
    if abs(_p50(best) - _p50(baseline)) <= chance:
        return "tie", f"Arm NN is not shown to be worth it: {route} it is within noise of plain LiteRT"
    if ratio > 1:
        return ARMNN.name, f"Arm NN is worth it: {route} it is {ratio:.2f} times as fast as plain LiteRT"
    return (
        LITERT.name,
        f"Arm NN is not worth it: plain LiteRT is {1 / ratio:.2f} times as fast as Arm NN {route.rstrip(',')}",
    )


def _weigh_leader(ranked: list[RunResult]) -> _Decision:
    """Holds the fastest route against the fastest one of any other runtime."""
    leader, runtime = ranked[0], _runtime(ranked[0])
    rival = next((each for each in ranked if _runtime(each) != runtime), None)
    if rival is None:
        return None, f"{leader['route']} is {runtime.title}'s fastest route that passed, but no other runtime did"
    if not math.isfinite(chance := _chance(leader, rival)):
        return None, _TOO_FEW_RUNS
    route, other = _credited(leader), f"the next runtime, via {rival['route']}"
    if _p50(rival) - _p50(leader) <= chance:
        return "tie", f"{runtime.title} is not shown to be the fastest: {route} it is within noise of {other}"
    ratio = _p50(rival) / _p50(leader)
    return runtime.name, f"{runtime.title} is the fastest: {route} it is {ratio:.2f} times as fast as {other}"


def _weigh_counts(ranked: list[RunResult]) -> _Decision:
    """Holds the route with the fewest instructions against the best one of any other runtime."""
    leader, runtime = ranked[0], _runtime(ranked[0])
    rival = next(each for each in ranked if _runtime(each) != runtime)
    ratio, route = rival["instructions"] / leader["instructions"], _credited(leader)
    other = f"the next runtime, via {rival['route']}"
    if ratio - 1 <= _SAME_COUNT:
        return "tie", f"{runtime.title} is level with {other}: {route} it is within {_SAME_COUNT:.0%}; {_BY_COUNT}"
    lead = f"{route} it takes {quantity(leader['instructions'])}, and {other}, {ratio:.2f} times as many"
    return runtime.name, f"{runtime.title} is the one with the fewest instructions: {lead}; {_BY_COUNT}"


def _row(result: RunResult, baseline: RunResult | None, counted: bool) -> RouteRow:
    latency = result.get("latency_ms")
    return {
        "route": result["route"],
        "passed": result["passed"],
        "load_ms": result.get("load_ms"),
        "first_ms": result.get("first_ms"),
        "peak_memory_mb": result.get("peak_memory_mb"),
        "p50_ms": latency["p50"] if latency else None,
        "p90_ms": latency["p90"] if latency else None,
        "spread_ms": latency["spread"] if latency else None,
        "operators": dict(Counter(layer["backend"] for layer in result["layers"] if layer["operator"] is not None)),
        "speedup": _cost(baseline, counted) / _cost(result, counted)
        if baseline and latency and result["passed"]
        else None,
        "instructions": result.get("instructions"),
        "load_instructions": result.get("load_instructions"),
        "size_mb": result.get("size_mb"),
        "backend_ms": {
            backend: sum(each.get("mean_ms") or 0 for each in result["layers"] if each["backend"] == backend)
            for backend in dict.fromkeys(each["backend"] for each in result["layers"] if each.get("mean_ms"))
        },
    }


def _credited(result: RunResult) -> str:
    """The route, with its runtime's share of the operators where another ran some."""
    backends = [layer["backend"] for layer in result["layers"] if layer["operator"] is not None]
    own = sum(route_class(result["route"]).used_its_runtime([backend]) for backend in backends)
    share = f", where it runs {own} of {len(backends)} operators," if own < len(backends) else ""
    return f"via {result['route']}{share}"


def _runtime(result: RunResult) -> Runtime:
    return route_spec(result["route"]).runtime


def _used_its_runtime(result: RunResult) -> bool:
    return route_class(result["route"]).used_its_runtime([layer["backend"] for layer in result["layers"]])


def _cost(result: RunResult, counted: bool) -> float:
    return result["instructions"] if counted else _p50(result)


def _p50(result: RunResult) -> float:
    return result["latency_ms"]["p50"]


def _chance(first: RunResult, second: RunResult) -> float:
    """How far apart two routes' medians can be by chance."""
    rounds = (drift(each.get("round_medians_ms", ())) for each in (first, second))
    return max(noise(first["times_ms"], second["times_ms"]), *rounds)
