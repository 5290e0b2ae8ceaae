"""Where an inference's cost lies: counts and work in a result, totals by type, and the changes that would gain most."""

from collections.abc import Iterator, Sequence

from nnship.boards.profile import Profile
from nnship.evaluation.counting import Count
from nnship.models.model import Model
from nnship.models.work import bytes_moved, multiply_adds
from nnship.reports.cost_tables import cost_of, share_of, totals_by_type
from nnship.results.models import Advice, Event, LayerResult, RunResult
from nnship.text import quantity, short_name

_ADVICE_SHOWN, _WORTH_SAYING = 3, 0.05
_POOR = 3  # times the cost of a multiply-add in the model's heavy layers
_CYCLES_A_MISS = 100  # below this, a layer mostly waits for memory
_MOVERS = {
    *("RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE", "PAD", "PADV2", "CONCATENATION", "PACK", "UNPACK"),
    *("SPLIT", "SPLIT_V", "SLICE", "STRIDED_SLICE", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"),
    *("Reshape", "Flatten", "Transpose", "Permute", "Pad", "Concat", "Split", "Slice", "MemCopy"),
}
_CONVERTERS = {
    *("QUANTIZE", "DEQUANTIZE", "CAST", "QuantizeLinear", "DequantizeLinear", "Cast"),
    *("ConvertFp32ToFp16", "ConvertFp16ToFp32"),
}
_Finding = tuple[Sequence[LayerResult], str]


def add_count(result: RunResult, event: Event, count: Count) -> None:
    """Adds a run's counts to the result of another run, whose layers are the same but for a runtime's own rows."""
    result[event] = count.inference
    if event == "instructions":
        result["first_instructions"], result["load_instructions"] = count.first, count.load
    counted = {(layer.operator, layer.name, layer.type): events for layer, events in count.layers}
    for record in result["layers"]:
        record[event] = counted.get((record["operator"], record["name"], record["type"]))


def add_work(result: RunResult, model: Model, board: Profile) -> None:
    """Adds each layer's work, the totals by type and the advice. Counts, if there are any, must be there already."""
    for layer in result["layers"]:
        if (index := layer["operator"]) is not None:
            layer["multiply_adds"] = multiply_adds(model.operators[index])
            layer["bytes"] = 0 if layer["fused_into"] is not None else bytes_moved(model.operators[index])
    result["multiply_adds"] = sum(layer.get("multiply_adds", 0) for layer in result["layers"])
    result["bytes"] = sum(layer.get("bytes", 0) for layer in result["layers"])
    result["by_type"] = totals_by_type(result["layers"])
    found = [_advice(result["layers"], *finding) for finding in _findings(result, model, board)]
    worthwhile = [each for each in found if each["share"] >= _WORTH_SAYING]
    result["advice"] = sorted(worthwhile, key=lambda each: -each["share"])[:_ADVICE_SHOWN]


def _advice(every: Sequence[LayerResult], layers: Sequence[LayerResult], text: str) -> Advice:
    costliest = sorted((each for each in layers if cost_of(each)), key=cost_of, reverse=True)
    names = [f"{each['type']} '{short_name(each['name'])}'" for each in costliest[:1]]
    named = "".join(names) + (f" and {len(costliest) - 1} more" if len(costliest) > 1 else "")
    operators = [each["operator"] for each in costliest if each["operator"] is not None]
    return {"share": share_of(layers, every), "operators": operators, "text": f"{named}: {text}"}


def _findings(result: RunResult, model: Model, board: Profile) -> Iterator[_Finding]:
    """Sets of layers, each with the change that would make them cheaper."""
    yield (
        [each for each in result["layers"] if each["backend"] == "CpuRef"],
        "CpuRef is tens of times slower than CpuAcc; `check` says why, and --via auto tries other routes",
    )
    layers = [each for each in result["layers"] if each["backend"] != "CpuRef"]
    yield (
        [each for each in layers if each["type"] in _MOVERS],
        "these only move data; export the model as NHWC, with its pads inside the convolutions and fewer joins",
    )
    yield (
        [each for each in layers if each["type"] in _CONVERTERS],
        "these only convert between types; export the model with one type throughout, its inputs and outputs too",
    )
    heavy = [each for each in layers if each.get("multiply_adds") and cost_of(each)]
    yield _in_floats(heavy, result, model, board)
    yield _poorly_shaped(heavy)
    yield (
        [each for each in layers if (each.get("cache_misses") or 0) * _CYCLES_A_MISS > (each.get("cycles") or 1e99)],
        f"these miss the second-level cache more than once in {_CYCLES_A_MISS} cycles; "
        "smaller tensors or types would help, and more threads would not",
    )
    yield (
        [each for each in layers if each["type"].upper().startswith("RESIZE")],
        "resizing is dear; resize last, after any ARG_MAX, or leave it to your program",
    )


def _in_floats(heavy: Sequence[LayerResult], result: RunResult, model: Model, board: Profile) -> _Finding:
    floats = [each for each in heavy if model.operators[each["operator"] or 0].outputs[0].type == "float32"]
    if "dotprod" in board.features:
        text = "these multiply in float32, and this CPU does four times as many int8 products at once"
    else:
        text = "these multiply in float32, and int8 would move a quarter of the bytes"
    untried = ["--fp16"] if "fp16" in board.features and not result["settings"]["fp16"] else []
    if not result["settings"]["fast_math"]:
        untried.append("--fast-math")
    tuning = f", or let `tune` time {' and '.join(untried)}" if untried else ""
    return floats, f"{text}; try `convert --quantize int8`{tuning}"


def _poorly_shaped(heavy: Sequence[LayerResult]) -> _Finding:
    """The layers whose multiply-adds cost far more than those of the layers that do most of them."""

    def rate(layer: LayerResult) -> float:
        return cost_of(layer) / layer["multiply_adds"]

    usual, left = 0.0, sum(each["multiply_adds"] for each in heavy) / 2
    for layer in sorted(heavy, key=rate):
        if left > 0:
            usual, left = rate(layer), left - layer["multiply_adds"]
    poor = [each for each in heavy if rate(each) > _POOR * usual]
    work = quantity(sum(each["multiply_adds"] for each in poor))
    return poor, (
        f"their {work} multiply-adds each cost over {_POOR} times the model's usual; "
        "kernels do best with 16 channels or a multiple, and with 1x1 or 3x3 windows"
    )
