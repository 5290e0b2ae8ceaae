"""Results of the model tasks, drawn for the terminal."""

from collections import Counter
from itertools import groupby
from typing import Final, cast

from nnship.commands.console import say, table
from nnship.reports.answer_tables import answer_sentences, answer_table
from nnship.reports.gpu import gpu_lines
from nnship.reports.titles import badge_of, operator_check_line, title_of
from nnship.results.answers import AnswerResult
from nnship.results.models import (
    CheckResult,
    Comparison,
    Delegation,
    Findings,
    LayerDifference,
    LayerResult,
    PlacedLayer,
    RunResult,
    TensorDescription,
    TuneResult,
)
from nnship.routes.table import DEFAULT_ROUTE, route_spec
from nnship.text import amount, milliseconds, printable, short_kernel, short_name, time_unit

_STEADY: Final = ("p50", "p90", "p99", "spread")


def draw_result(result: RunResult) -> None:
    say(f"{badge_of(result).upper()}  {title_of(result)}")
    if "latency_ms" in result:
        _draw_times(result)
    elif result["layers"]:
        rows = [
            (_number(layer), short_name(layer["name"]), layer["type"], layer["backend"]) for layer in result["layers"]
        ]
        table(("#", "layer", "type", "backend"), rows, right=["#"])
    backends = Counter(layer["backend"] for layer in result["layers"])
    if backends:
        say("layers: " + ", ".join(f"{count} on {backend}" for backend, count in backends.items()))
    for line in gpu_lines(result.get("gpu"), result["emulated"]):
        say(line)
    _draw_partitions(result)
    _draw_answers(result)
    _draw_operator_check(result)
    _draw_findings(result)


def draw_check(result: CheckResult) -> None:
    via = "" if result["route"] == DEFAULT_ROUTE else f" via {result['route']}"
    say(f"{result['model']} for {result['board']}{via}")
    for side, tensors in (("input", result["inputs"]), ("output", result["outputs"])):
        for tensor in tensors:
            say(f"{side} '{tensor['name']}': {tensor['type']} {tensor['shape']} {_quantization(tensor)}".rstrip())
    rows = map(_placed_row, result["layers"])
    table(("#", "layer", "type", "shape", "data", "quantization", "backend", "note"), rows, right=["#"])
    spans = (f"{part['first']}-{part['last']} {part['backend'] or 'unsupported'}" for part in result["partitions"])
    say(f"partitions: {', '.join(spans)}")
    if "gpu" in result:
        say(gpu_lines(result["gpu"], emulated=True)[0])
    if result["needs"]:
        say("needs: " + ", ".join(f"{each['type']} ({each['count']})" for each in result["needs"]))
    if "mended" in result:
        say(f"mended copy: {result['mended']}")
    _draw_operator_check(result)
    _draw_findings(result)


def draw_tuning(result: TuneResult) -> None:
    say(title_of(result))
    rows = [
        (
            trial["flags"] or "(defaults)",
            milliseconds(trial["p50_ms"]),
            milliseconds(trial["spread_ms"]),
            trial["verdict"],
        )
        for trial in result["trials"]
    ]
    unit = time_unit(result["emulated"])
    table(("settings", unit, "spread", "verdict"), rows, right=[unit, "spread"])
    if result["recommended"]:
        say(f"recommended: {result['recommended']['flags'] or 'the defaults'}; {result['reason']}")
    _draw_findings(result)


def draw_comparison(comparison: Comparison) -> None:
    say(f"{comparison['verdict'].upper()}  {title_of(comparison)}")
    rows = []
    whole: LayerDifference = {"name": "whole model (p50)", "type": "", "backends": [], **comparison["total"]}
    for layer in (*comparison["layers"], whole):
        change = "-" if layer["change"] is None else f"{layer['change']:+.1%}"
        times = (milliseconds(layer["base_ms"]), milliseconds(layer["new_ms"]))
        rows.append(
            (short_name(layer["name"]), layer["type"], " -> ".join(layer["backends"]), *times, change, layer["verdict"])
        )
    base, new = (f"{side} {time_unit(comparison['emulated'])}" for side in ("base", "new"))
    table(("layer", "type", "backend", base, new, "change", "verdict"), rows, right=[base, new, "change"])
    _draw_findings(comparison)


def _draw_times(result: RunResult) -> None:
    unit, latency, settings = time_unit(result["emulated"]), result["latency_ms"], result["settings"]
    rows = []
    for layer in result["layers"]:
        kernel = short_kernel(layer["kernels"]) if layer["fused_into"] is None else f"fused into {layer['fused_into']}"
        share = "-" if layer["share"] is None else f"{layer['share']:.1%}"
        rows.append(
            (
                _number(layer),
                short_name(layer["name"]),
                layer["type"],
                layer["backend"],
                kernel,
                milliseconds(layer["mean_ms"]),
                share,
            )
        )
    table(("#", "layer", "type", "backend", "kernel", unit, "share"), rows, right=["#", unit, "share"])
    steady = ", ".join(f"{name} {milliseconds(latency[name])}" for name in _STEADY)
    say(f"latency in {unit}: {steady}, over {len(result['times_ms'])} runs on {settings['threads']} threads")
    say(f"start in {unit}: load {milliseconds(result['load_ms'])}, first inference {milliseconds(result['first_ms'])}")
    say(f"peak memory: {result['peak_memory_mb']:.0f} MB" + (", with the emulator's own" if result["emulated"] else ""))
    if (state := result["conditions"]) and (state["governor"] or None not in state["celsius"]):
        clock, heat = (
            " to ".join(f"{value:.0f}" for value in readings if value is not None) or "?"
            for readings in (state["clock_mhz"], state["celsius"])
        )
        say(f"board: governor {state['governor'] or '?'}, {clock} MHz, {heat} °C")


def _draw_partitions(result: RunResult) -> None:
    shared = cast(Delegation | None, result.get(result["route"]))
    if not shared or "runtime" not in shared:
        return
    runtime = route_spec(result["route"]).runtime.title
    say(f"who ran what, in {shared['runtime']}:")
    for part in shared["partitions"]:
        who = runtime if part["device"] else part["backend"]
        if "inferences" in part:
            who += f" on {part['backend']}, {part['inferences']} inferences"
        say(f"  operators {_ranges(part['operators'])}: {who}")


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _draw_answers(result: RunResult) -> None:
    answer = result.get("answer")
    mask = answer["output"] if answer and answer["kind"] == "mask" else None
    for output in result["outputs"]:
        error, limit = (amount(value, output["unit"]) for value in (output["error"], output["tolerance"]))
        named = f"output '{output['name']}' {output['type']} {output['shape']}"
        say(f"{named}: {error} from {result['reference']} (tolerance {limit})")
        for common in output.get("commonest", ()) if output["name"] != mask else ():
            say(f"  {common['share']:6.1%}  {common['index']} {common['label'] or ''}".rstrip())
    if result["top"]:
        say(f"top classes for {result['input']}:")
    for entry in result["top"]:
        score = "NaN" if entry["score"] is None else f"{entry['score']:.4g}"
        say(f"  {score:>9}  {entry['index']} {entry['label'] or ''}".rstrip())
    if answer and answer["kind"] != "classes":
        _draw_answer(answer)
    cases = result["cases"]
    if result["outputs"]:
        same = f"; {cases['same_top1']} have the same top class" if "same_top1" in cases else ""
        say(f"inputs: {cases['agreeing']} of {cases['count']} agree with the reference{same}")
    if "accuracy" in cases:
        say(f"accuracy: {cases['accuracy']:.1%} of {cases['labelled']} (reference: {cases['reference_accuracy']:.1%})")


def _draw_operator_check(result: RunResult | CheckResult) -> None:
    if line := operator_check_line(result.get("operator_check")):
        say(line)


def _draw_answer(answer: AnswerResult) -> None:
    first = answer_table(answer, answer["shown"][0])
    say(printable(f"{first.title}:"))
    if first.rows:
        table(first.headings, first.rows, right=first.headings[1:])
    for line in filter(None, (first.note, *answer_sentences(answer))):
        say(line)


def _placed_row(layer: PlacedLayer) -> tuple[object, ...]:
    output = next(iter(layer["outputs"]), None)
    described = (output["shape"], output["type"], _quantization(output)) if output else ("", "", "")
    note = "; ".join(f"{refusal['by']}: {refusal['reason']}" for refusal in layer["refusals"])
    if layer["removed"] and not note:
        note = "optimised away"
    return layer["operator"], short_name(layer["name"]), layer["type"], *described, layer["backend"] or "none", note


def _draw_findings(result: Findings) -> None:
    for kind, texts in (("warning", result["warnings"]), ("problem", result["problems"])):
        for text in texts:
            say(f"{kind}: {text}")
    say()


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
