"""Several routes side by side, drawn for the terminal."""

from collections import Counter
from collections.abc import Mapping
from typing import cast

from nnship.commands.console import say
from nnship.commands.result_views import add_result
from nnship.commands.screen import Screen
from nnship.reports.titles import badge_of, title_of
from nnship.results.models import RouteVerdict, RunResult
from nnship.text import milliseconds, quantity, time_unit


def draw_verdict(verdict: RouteVerdict, results: list[RunResult]) -> None:
    screen, routes = Screen(), verdict["routes"]
    screen.say(title_of(verdict))
    counted = verdict.get("measure") == "instructions"
    figures = {
        **({"instructions": [quantity(row.get("instructions")) for row in routes]} if counted else {}),
        f"p50 {time_unit(verdict['emulated'])}": [milliseconds(row["p50_ms"]) for row in routes],
        "p90": [milliseconds(row["p90_ms"]) for row in routes],
        "spread": [milliseconds(row["spread_ms"]) for row in routes],
        "load": [milliseconds(row["load_ms"]) for row in routes],
        "first": [milliseconds(row["first_ms"]) for row in routes],
        "MB": ["-" if row["peak_memory_mb"] is None else f"{row['peak_memory_mb']:.0f}" for row in routes],
        "size": [f"{size:.1f}" if (size := row.get("size_mb")) else "-" for row in routes],
        "speed": ["-" if row["speedup"] is None else f"{row['speedup']:.2f}x" for row in routes],
    }
    extras = (*(list(figures)[1:4] if counted else ["p90"]), "load", "first")  # counts take the place of the times
    shown = {name: cells for name, cells in figures.items() if screen.verbose or name not in extras}
    rows = [
        (row["route"], badge_of(result).upper(), _shares(row["operators"]), *cells)
        for row, result, *cells in zip(routes, results, *shown.values(), strict=True)
    ]
    screen.table(("via", "answer", "operators", *shown), rows, right=list(shown), least=len(rows))
    _add_findings(screen, results)
    if "pin" in verdict:
        ranks = (f"by {measure}: {', '.join(cast(list[str], best))}" for measure, best in verdict["ranking"].items())
        screen.some(ranks, least=0)
    screen.say(f"verdict: {verdict['text']}")
    if "pin" in verdict:
        screen.say("To pin a route, put this in nnship.yaml:", *verdict["pin"].splitlines())
    screen.draw()
    say()


def draw_tried(results: list[RunResult]) -> None:
    """Draws the first route that passed, and then a line for each that --via auto tried."""
    screen = Screen()
    add_result(screen, next(each for each in results if each["passed"]))
    rows = [
        (
            each["route"],
            badge_of(each).upper(),
            _shares(Counter(it["backend"] for it in each["layers"] if it["operator"] is not None)),
        )
        for each in results
    ]
    screen.table(("via", "answer", "operators"), rows, least=len(rows))
    _add_findings(screen, [{**each, "warnings": []} for each in results])
    screen.say("`bench --via auto` tells which is fastest")
    screen.draw()
    say()


def _shares(operators: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {backend}" for backend, count in operators.items()) or "-"


def _add_findings(screen: Screen, results: list[RunResult]) -> None:
    for kind, by_route in (
        ("warning", {result["route"]: result["warnings"] for result in results if not result.get("dropped")}),
        ("dropped", {result["route"]: result["problems"][:1] for result in results if result.get("dropped")}),
        ("problem", {result["route"]: result["problems"] for result in results if not result.get("dropped")}),
    ):
        lines = []
        for text in dict.fromkeys(text for texts in by_route.values() for text in texts):
            routes = [route for route, texts in by_route.items() if text in texts]
            lines.append(text if len(routes) == len(results) else f"via {', '.join(routes)}: {text}")
        screen.findings(kind, lines, weight=4 if kind == "problem" else 1)
