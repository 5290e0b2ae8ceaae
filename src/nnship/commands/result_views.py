"""Results of the model tasks, drawn for the terminal."""

from collections import Counter
from itertools import groupby
from typing import Any

from nnship.commands.console import say, table
from nnship.text import amount, milliseconds, short_kernel, short_name, where

Record = dict[str, Any]


def draw_result(result: Record) -> None:
    say(f"{'PASS' if result['passed'] else 'FAIL'}  {where(result)}")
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
    _draw_partitions(result)
    _draw_answers(result)
    _draw_findings(result)


def draw_check(result: Record) -> None:
    say(f"{result['model']} for {result['board']}" + f" via {result['route']}" * (result["route"] != "parser"))
    for side in ("input", "output"):
        for tensor in result[f"{side}s"]:
            say(f"{side} '{tensor['name']}': {tensor['type']} {tensor['shape']} {_quantization(tensor)}".rstrip())
    rows = []
    for layer in result["layers"]:
        output = next(iter(layer["outputs"]), {"shape": "", "type": "", "quantization": None})
        why = "; ".join(f"{refusal['by']}: {refusal['reason']}" for refusal in layer["refusals"])
        described = (output["shape"], output["type"], _quantization(output), layer["backend"] or "none")
        rows.append(
            (
                _number(layer),
                short_name(layer["name"]),
                layer["type"],
                *described,
                why or "optimised away" * layer["removed"],
            )
        )
    table(("#", "layer", "type", "shape", "data", "quantization", "backend", "note"), rows, right=["#"])
    say(
        "partitions: "
        + ", ".join(
            f"{part['first']}-{part['last']} {part['backend'] or 'unsupported'}" for part in result["partitions"]
        )
    )
    if result["needs"]:
        say("needs: " + ", ".join(f"{each['type']} ({each['count']})" for each in result["needs"]))
    if "mended" in result:
        say(f"mended copy: {result['mended']}")
    _draw_findings(result)


def draw_tuning(result: Record) -> None:
    say(where(result))
    rows = [
        (
            trial["flags"] or "(defaults)",
            milliseconds(trial["p50_ms"]),
            milliseconds(trial["spread_ms"]),
            trial["verdict"],
        )
        for trial in result["trials"]
    ]
    unit = _time_heading(result)
    table(("settings", unit, "spread", "verdict"), rows, right=[unit, "spread"])
    if result["recommended"]:
        say(f"recommended: {result['recommended']['flags'] or 'the defaults'}; {result['reason']}")
    _draw_findings(result)


def draw_comparison(comparison: Record) -> None:
    say(f"{comparison['verdict'].upper()}  {where(comparison)}")
    rows = []
    for layer in [
        *comparison["layers"],
        comparison["total"] | {"name": "whole model (p50)", "type": "", "backends": []},
    ]:
        change = "-" if layer["change"] is None else f"{layer['change']:+.1%}"
        times = (milliseconds(layer["base_ms"]), milliseconds(layer["new_ms"]))
        rows.append(
            (short_name(layer["name"]), layer["type"], " -> ".join(layer["backends"]), *times, change, layer["verdict"])
        )
    base, new = (f"{side} {_time_heading(comparison)}" for side in ("base", "new"))
    table(("layer", "type", "backend", base, new, "change", "verdict"), rows, right=[base, new, "change"])
    _draw_findings(comparison)


def _draw_times(result: Record) -> None:
    unit, latency, settings = _time_heading(result), result["latency_ms"], result["settings"]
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
    steady = ", ".join(f"{name} {milliseconds(latency[name])}" for name in ("p50", "p90", "p99", "spread"))
    say(f"latency in {unit}: {steady}, over {len(result['times_ms'])} runs on {settings['threads']} threads")
    say(f"start in {unit}: load {milliseconds(result['load_ms'])}, first inference {milliseconds(result['first_ms'])}")
    say(f"peak memory: {result['peak_memory_mb']:.0f} MB" + ", with the emulator's own" * result["emulated"])
    if (state := result["conditions"]) and (state["governor"] or None not in state["celsius"]):
        clock, heat = (
            " to ".join(f"{value:.0f}" for value in state[key] if value is not None) or "?"
            for key in ("clock_mhz", "celsius")
        )
        say(f"board: governor {state['governor'] or '?'}, {clock} MHz, {heat} °C")


def _draw_partitions(result: Record) -> None:
    shared = result.get(result["route"], {})
    if "runtime" not in shared:
        return
    say(f"who ran what, in {shared['runtime']}:")
    for part in shared["partitions"]:
        who = f"Arm NN on {part['backend']}, {part['inferences']} inferences" if part["device"] else part["backend"]
        say(f"  operators {_ranges(part['operators'])}: {who}")


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _draw_answers(result: Record) -> None:
    for output in result["outputs"]:
        error, limit = (amount(output[key], output["unit"]) for key in ("error", "tolerance"))
        named = f"output '{output['name']}' {output['type']} {output['shape']}"
        say(f"{named}: {error} from {result['reference']} (tolerance {limit})")
        for entry in output.get("commonest", ()):
            say(f"  {entry['share']:6.1%}  {entry['index']} {entry['label'] or ''}".rstrip())
    if result["top"]:
        say(f"top classes for {result['input']}:")
    for entry in result["top"]:
        score = "NaN" if entry["score"] is None else f"{entry['score']:.4g}"
        say(f"  {score:>9}  {entry['index']} {entry['label'] or ''}".rstrip())
    cases = result["cases"]
    if result["outputs"]:
        same = f"; {cases['same_top1']} have the same top class" if "same_top1" in cases else ""
        say(f"inputs: {cases['agreeing']} of {cases['count']} agree with the reference{same}")
    if "accuracy" in cases:
        say(f"accuracy: {cases['accuracy']:.1%} of {cases['labelled']} (reference: {cases['reference_accuracy']:.1%})")


def _draw_findings(result: Record) -> None:
    for kind in ("warning", "problem"):
        for text in result[f"{kind}s"]:
            say(f"{kind}: {text}")
    say()


def _time_heading(result: Record) -> str:
    return "ms (emulated)" if result["emulated"] else "ms"


def _number(layer: Record) -> object:
    return "-" if layer["operator"] is None else layer["operator"]


def _quantization(tensor: Record) -> str:
    found = tensor["quantization"]
    if not found:
        return ""
    return (
        f"{found['channels']} scales"
        if found["channels"] > 1
        else f"scale {found['scale'] or 0:.4g}, zero {found['zero_point']}"
    )
