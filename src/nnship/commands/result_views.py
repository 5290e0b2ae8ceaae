"""Results of the model tasks, drawn for the terminal."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Final, cast

from nnship.commands.console import is_verbose, say
from nnship.commands.cost_views import add_costs
from nnship.commands.layout import clipped
from nnship.commands.screen import HEIGHT, Screen
from nnship.devices.addresses.emulator import NAME as EMULATOR
from nnship.reports.answer_tables import answer_sentences, answer_table, name_of
from nnship.reports.compare import growth
from nnship.reports.cost_tables import compared_cells, compared_unit
from nnship.reports.gpu import gpu_lines
from nnship.reports.titles import badge_of, operator_check_line, title_of
from nnship.results.models import (
    CheckResult,
    Comparison,
    Delegation,
    Findings,
    LayerDifference,
    LayerResult,
    OutputResult,
    PlacedLayer,
    RunResult,
    TensorDescription,
    TuneResult,
)
from nnship.routes.table import DEFAULT_ROUTE, route_spec
from nnship.text import amount, milliseconds, short_name, time_unit

_STEADY: Final = ("p50", "p90", "p99", "spread")
_MOST_IN_FULL = 2  # of more results, those that pass get a line each


def draw_results(results: Sequence[RunResult]) -> None:
    """Draws the results of `smoke` so that they share a screen. Those that fail come last, and in full."""
    if is_verbose() or len(results) <= _MOST_IN_FULL:
        for result in results:
            draw_result(result, HEIGHT // len(results) - 1 if result["passed"] else HEIGHT)
        return
    passed, screen = [each for each in results if each["passed"]], Screen()
    screen.some(map(_headline, passed), "results that pass", weight=3)
    screen.findings("warning", [f"{each['model']}: {text}" for each in passed for text in each["warnings"]])
    screen.draw()
    for result in results:
        if not result["passed"]:
            draw_result(result)


def draw_result(result: RunResult, height: int = HEIGHT) -> None:
    screen = Screen(height)
    add_result(screen, result)
    screen.draw()
    say()


def add_result(screen: Screen, result: RunResult) -> None:
    screen.say(_headline(result))
    if "latency_ms" in result:
        _add_times(screen, result)
        add_costs(screen, result)
    elif screen.verbose:
        rows = [(_number(each), short_name(each["name"]), each["type"], each["backend"]) for each in result["layers"]]
        screen.table(("#", "layer", "type", "backend"), rows, right=["#"])
    screen.say(*gpu_lines(result.get("gpu"), result["emulated"]))
    _add_partitions(screen, result)
    _add_outputs(screen, result)
    _add_answer(screen, result)
    _add_counts(screen, result)
    _add_findings(screen, result)


def draw_check(result: CheckResult) -> None:
    screen, via = Screen(), "" if result["route"] == DEFAULT_ROUTE else f" via {result['route']}"
    screen.say(f"{badge_of(result).upper()}  {result['model']} for {result['board']}{via}")
    for side, tensors in (("input", result["inputs"]), ("output", result["outputs"])):
        lines = (f"{side} '{it['name']}': {it['type']} {it['shape']} {_quantization(it)}".rstrip() for it in tensors)
        screen.some(lines, f"{side}s")
    if screen.verbose:
        headings = ("#", "layer", "type", "shape", "data", "quantization", "backend", "note")
        screen.table(headings, map(_placed_row, result["layers"]), right=["#"])
    else:
        _add_placements(screen, result["layers"])
    spans = [f"{part['first']}-{part['last']} {part['backend'] or 'unsupported'}" for part in result["partitions"]]
    screen.say(
        f"partitions: {_listing(spans, screen)}" if spans else "",
        *gpu_lines(result.get("gpu"), emulated=True)[:1],
        "needs: " + ", ".join(f"{it['type']} ({it['count']})" for it in result["needs"]) if result["needs"] else "",
        f"mended copy: {result['mended']}" if "mended" in result else "",
        operator_check_line(result.get("operator_check")),
    )
    _add_findings(screen, result)
    screen.draw()
    say()


def draw_tuning(result: TuneResult) -> None:
    screen, unit = Screen(), time_unit(result["emulated"])
    screen.say(title_of(result))
    rows = [
        (each["flags"] or "(defaults)", milliseconds(each["p50_ms"]), milliseconds(each["spread_ms"]), each["verdict"])
        for each in result["trials"]
    ]
    screen.table(("settings", unit, "spread", "verdict"), rows, right=[unit, "spread"], noun="settings", weight=3)
    if result["recommended"]:
        screen.say(f"recommended: {result['recommended']['flags'] or 'the defaults'}; {result['reason']}")
    _add_findings(screen, result)
    screen.draw()
    say()


def draw_comparison(comparison: Comparison) -> None:
    screen = Screen()
    screen.say(f"{comparison['verdict'].upper()}  {title_of(comparison)}")
    name = "whole model" if comparison.get("measure") == "instructions" else "whole model (p50)"
    whole: LayerDifference = {"name": name, "type": "", "backends": [], **comparison["total"]}
    layers = comparison["layers"] if screen.verbose else sorted(comparison["layers"], key=lambda it: -abs(growth(it)))
    rows = []
    for layer in (whole, *layers):
        change = "-" if layer["change"] is None else f"{layer['change']:+.1%}"
        kind = (layer["type"],) if screen.verbose else ()
        times = compared_cells(layer)
        rows.append(
            (short_name(layer["name"]), *kind, " -> ".join(layer["backends"]), *times, change, layer["verdict"])
        )
    base, new = f"base {compared_unit(comparison['total'], comparison['emulated'])}", "new"
    headings = ("layer", *(("type",) if screen.verbose else ()), "backend", base, new, "change", "verdict")
    screen.table(headings, rows, right=[base, new, "change"], noun="layers, which changed less")
    _add_findings(screen, comparison)
    screen.draw()
    say()


def _headline(result: RunResult) -> str:
    return f"{badge_of(result).upper()}  {title_of(result)}"


def _add_times(screen: Screen, result: RunResult) -> None:
    unit, latency, threads = time_unit(result["emulated"]), result["latency_ms"], result["settings"]["threads"]
    steady = ", ".join(f"{name} {milliseconds(latency[name])}" for name in _STEADY)
    # A virtual board has a kernel of its own, which counts only the runner.
    with_qemu = result["emulated"] and result["device"] == EMULATOR
    memory = f"{result['peak_memory_mb']:.0f} MB" + (", with the emulator's own" if with_qemu else "")
    screen.say(
        f"latency in {unit}: {steady}",
        f"start in {unit}: load {milliseconds(result['load_ms'])}, first inference {milliseconds(result['first_ms'])}",
        f"{len(result['times_ms'])} runs on {threads} thread{'' if threads == 1 else 's'}; peak memory: {memory}",
    )
    if (state := result["conditions"]) and (state["governor"] or None not in state["celsius"]):
        clock, heat = (
            " to ".join(f"{value:.0f}" for value in readings if value is not None) or "?"
            for readings in (state["clock_mhz"], state["celsius"])
        )
        screen.say(f"board: governor {state['governor'] or '?'}, {clock} MHz, {heat} °C")


def _add_partitions(screen: Screen, result: RunResult) -> None:
    shared = cast(Delegation | None, result.get(result["route"]))
    if not shared or "runtime" not in shared:
        return
    runtime, lines = route_spec(result["route"]).runtime.title, []
    for part in shared["partitions"]:
        who = runtime if part["device"] else part["backend"]
        if "inferences" in part:
            who += f" on {part['backend']}, {part['inferences']} inferences"
        lines.append(f"  operators {_ranges(part['operators'])}: {who}")
    screen.some(lines, "partitions", f"who ran what, in {shared['runtime']}:", least=0, weight=2)


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _add_outputs(screen: Screen, result: RunResult) -> None:
    def nearness(output: OutputResult) -> float:
        """How much of its tolerance an output has used."""
        return math.inf if output["error"] is None else output["error"] / (output["tolerance"] or 1)

    answer, lines = result.get("answer"), []
    mask = answer["output"] if answer and answer["kind"] == "mask" else None
    for output in result["outputs"] if screen.verbose else sorted(result["outputs"], key=nearness, reverse=True):
        error, limit = (amount(value, output["unit"]) for value in (output["error"], output["tolerance"]))
        named = f"'{output['name']}' {output['type']} {output['shape']}" if screen.verbose else _short(output["name"])
        lines.append(f"output {named}: {error} from {result['reference']} (tolerance {limit})")
        commonest = output.get("commonest", ()) if output["name"] != mask else ()
        if commonest and (screen.verbose or len(result["outputs"]) == 1):
            lines.append("  mostly: " + ", ".join(f"{name_of(each)} ({each['share']:.1%})" for each in commonest))
    screen.some(lines, "outputs")


def _short(name: str) -> str:
    return f"'{clipped(name, 24)}'"


def _add_answer(screen: Screen, result: RunResult) -> None:
    timed, answer = "latency_ms" in result, result.get("answer")
    scores = ("NaN" if entry["score"] is None else f"{entry['score']:.4g}" for entry in result["top"])
    top = [f"  {score:>9}  {name_of(entry)}" for score, entry in zip(scores, result["top"], strict=True)]
    is_named = any(entry["label"] for entry in result["top"])
    screen.some(top, head=f"top classes for {result['input']}:", least=int(is_named), weight=0.5 if timed else 1.5)
    if answer and answer["kind"] != "classes":
        first = answer_table(answer, answer["shown"][0])
        if screen.verbose or not timed:
            screen.say(f"{first.title}:")
            screen.table(first.headings, first.rows, first.headings[1:], "rows", weight=2)
            screen.say(first.note)
        screen.say(*answer_sentences(answer))


def _add_counts(screen: Screen, result: RunResult) -> None:
    cases, backends = result["cases"], Counter(layer["backend"] for layer in result["layers"])
    if result["outputs"]:
        same = f"; {cases['same_top1']} have the same top class" if "same_top1" in cases else ""
        screen.say(f"inputs: {cases['agreeing']} of {cases['count']} agree with the reference{same}")
    if "accuracy" in cases:
        theirs = f"reference: {cases['reference_accuracy']:.1%}"
        screen.say(f"accuracy: {cases['accuracy']:.1%} of {cases['labelled']} ({theirs})")
    placed = "layers: " + ", ".join(f"{count} on {backend}" for backend, count in backends.items()) if backends else ""
    screen.say("; ".join(filter(None, (placed, operator_check_line(result.get("operator_check"))))))


def _add_placements(screen: Screen, layers: Sequence[PlacedLayer]) -> None:
    """Adds a row for each type of operator on each backend. Those that were refused come first."""
    counts = Counter((layer["type"], layer["backend"] or "none", _note(layer)) for layer in layers)
    order = sorted(counts, key=lambda kind: (kind[1] != "none", not kind[2], -counts[kind]))
    # The problems tell why an operator has no backend at all.
    rows = [(kind, counts[kind, at, note], at, "" if at == "none" else clipped(note, 160)) for kind, at, note in order]
    screen.table(("type", "operators", "backend", "note"), rows, right=["operators"], noun="types", weight=2)


def _listing(names: Sequence[str], screen: Screen, most: int = 6) -> str:
    shown = names if screen.verbose else names[:most]
    return ", ".join(shown) + (f", and {len(names) - len(shown)} more" if len(names) > len(shown) else "")


def _placed_row(layer: PlacedLayer) -> tuple[object, ...]:
    output = next(iter(layer["outputs"]), None)
    described = (output["shape"], output["type"], _quantization(output)) if output else ("", "", "")
    name, backend = short_name(layer["name"]), layer["backend"] or "none"
    return layer["operator"], name, layer["type"], *described, backend, _note(layer)


def _note(layer: PlacedLayer) -> str:
    refusals = "; ".join(f"{refusal['by']}: {refusal['reason']}" for refusal in layer["refusals"])
    return refusals or ("optimised away" if layer["removed"] else "")


def _add_findings(screen: Screen, result: Findings) -> None:
    screen.findings("warning", result["warnings"], weight=2)
    screen.problems(result["problems"])


def _number(layer: LayerResult) -> object:
    return "-" if layer["operator"] is None else layer["operator"]


def _quantization(tensor: TensorDescription) -> str:
    found = tensor["quantization"]
    if not found:
        return ""
    return (
        f"{found['channels']} scales"
        if found["channels"] > 1
        else f"scale {found['scale'] or 0:.4g}, zero {found['zero_point']}"
    )
