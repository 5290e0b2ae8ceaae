"""Where a benchmark's cost lies, drawn for the terminal."""

from nnship.commands.screen import Screen
from nnship.reports import cost_tables
from nnship.reports.cost_tables import cost_cell, cost_columns, cost_of, share_cell
from nnship.results.models import LayerResult, RunResult, Sustained
from nnship.text import milliseconds, short_kernel, short_name, time_unit

_TOP_LAYERS, _TOP_TYPES, _WINDOWS = 8, 5, 4


def add_costs(screen: Screen, result: RunResult) -> None:
    """Adds the layers, the totals by type, the counts and the advice."""
    every = cost_columns(result)
    columns = every if screen.verbose else dict([*every.items()][:1])
    figures = [*columns.values(), "share"]
    layers = result["layers"] if screen.verbose else sorted(result["layers"], key=cost_of, reverse=True)[:_TOP_LAYERS]
    rows = [
        (
            *("-" if each["operator"] is None else each["operator"], short_name(each["name"])),
            *(each["type"], each["backend"], *([_kernel(each)] if screen.verbose else [])),
            *(cost_cell(each, key) for key in columns),
            share_cell(each, result),
        )
        for each in layers
    ]
    named = ("layer", "type", "backend", "kernel")
    brief = (f"costliest of {len(result['layers'])} layers", "type", "backend")
    screen.table(("#", *(named if screen.verbose else brief), *figures), rows, ["#", *figures], least=3, weight=4)

    if not screen.verbose:  # the totals have room for more
        columns |= {key: every[key] for key in ("cycles", "cache_misses", "multiply_adds") if key in every}
    totals = [
        (each["type"], each["layers"], *(cost_cell(each, key) for key in columns), f"{each['share']:.1%}")
        for each in cost_tables.totals_by_type(result["layers"])[: None if screen.verbose else _TOP_TYPES]
    ]
    headings = ("by type", "layers", *columns.values(), "share")
    screen.table(headings, totals, headings[1:], least=2, weight=3)
    screen.say(*cost_tables.count_lines(result))
    if "instructions" in result and screen.verbose:
        screen.say(cost_tables.NOT_A_TIME)
    screen.some(cost_tables.work_lines(result), least=0, weight=0.4)
    screen.some(cost_tables.advice_lines(result), least=0, weight=2)
    if "sustained" in result:
        add_sustained(screen, result["sustained"], result["emulated"])


def add_sustained(screen: Screen, sustained: Sustained, emulated: bool) -> None:
    windows = sustained["windows"]
    step = 1 if screen.verbose else max((len(windows) - 1) // (_WINDOWS - 1), 1)
    rows = [
        (
            f"{each['seconds']:.1f}",
            each["runs"],
            milliseconds(each["p50_ms"]),
            *("-" if value is None else f"{value:.0f}" for value in (each["clock_mhz"], each["celsius"])),
        )
        for each in windows[::-step][::-1]
    ]
    headings = ("after s", "runs", f"p50 {time_unit(emulated)}", "MHz", "°C")
    screen.table(headings, rows, headings, least=0, weight=3)
    screen.say(f"sustained: {sustained['text']}")


def _kernel(layer: LayerResult) -> str:
    return short_kernel(layer["kernels"]) if layer["fused_into"] is None else f"fused into {layer['fused_into']}"
