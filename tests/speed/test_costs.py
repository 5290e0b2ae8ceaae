"""Work, advice, throttling and comparisons by count, from values."""

import copy
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from support.models import NASTY, tensor

from nnship.boards.catalog import load_profile
from nnship.evaluation.sustained import describe_sustained
from nnship.models.model import Model, Operator
from nnship.models.work import bytes_moved, multiply_adds
from nnship.reports import stored, writers
from nnship.reports.compare import compare_runs
from nnship.reports.costs import add_work
from nnship.reports.verdict import verdict
from nnship.text import quantity

RUN = json.loads((Path(__file__).parents[1] / "reports/format-1.json").read_text())


def operator(kind, *shapes, dtype="float32", index=0):
    *inputs, output = (tensor(dtype, shape, name=str(place)) for place, shape in enumerate(shapes))
    return Operator(index, kind, kind.lower(), tuple(inputs), (output,))


@pytest.mark.parametrize(
    ("kind", "shapes", "wanted"),
    [
        ("CONV_2D", [(1, 8, 8, 3), (16, 3, 3, 3), (16,), (1, 4, 4, 16)], 4 * 4 * 16 * 27),
        ("CONV_2D", [(1, 8, 8, 6), (16, 1, 1, 3), (1, 8, 8, 16)], 8 * 8 * 16 * 3),  # in two groups
        ("DEPTHWISE_CONV_2D", [(1, 8, 8, 3), (1, 5, 5, 6), (1, 8, 8, 6)], 8 * 8 * 6 * 25),
        ("CONV_3D", [(1, 4, 4, 4, 2), (3, 3, 3, 2, 5), (1, 2, 2, 2, 5)], 8 * 5 * 54),
        ("TRANSPOSE_CONV", [(4,), (5, 2, 2, 3), (1, 4, 4, 3), (1, 8, 8, 5)], 4 * 4 * 3 * 20),
        ("FULLY_CONNECTED", [(2, 7, 10), (4, 70), (2, 4)], 2 * 4 * 70),
        ("BATCH_MATMUL", [(3, 5, 7), (7, 2), (3, 5, 2)], 3 * 5 * 2 * 7),
        ("BATCH_MATMUL", [(3, 7, 5), (7, 2), (3, 5, 2)], 3 * 5 * 2 * 7),  # with its left side transposed
        ("MatMul", [(5, 7), (7,), (5,)], 35),
        ("Gemm", [(2, 9), (4, 9), (4,), (2, 4)], 2 * 4 * 9),
        ("Conv", [(1, 4, 8, 8), (4, 1, 3, 3), (1, 4, 8, 8)], 4 * 64 * 9),
        ("ConvTranspose", [(1, 3, 4, 4), (3, 5, 2, 2), (1, 5, 8, 8)], 48 * 20),
        ("CONV_2D", [(1, 0, 8, 3), (16, 3, 3, 3), (1, 0, 4, 16)], 0),
        ("ADD", [(8,), (8,), (8,)], 0),
    ],
)
def test_multiply_adds(kind, shapes, wanted):
    assert multiply_adds(operator(kind, *shapes)) == wanted


def test_a_lookup_moves_only_the_rows_that_it_picks():
    assert bytes_moved(operator("ADD", (8,), (8,), (8,), dtype="int8")) == 24
    assert bytes_moved(operator("GATHER", (30000, 16), (2,), (2, 16))) == 4 * (2 + 32 + 32)


def advised(board, *layers):
    """Each layer is an operator, its backend, its milliseconds, and any counts."""
    result = {"settings": {"fp16": False, "fast_math": False}, "layers": []}
    for index, (each, backend, mean_ms, *counts) in enumerate(layers):
        row = {"operator": index, "name": each.name, "type": each.type, "backend": backend, "fused_into": None}
        result["layers"].append(row | {"mean_ms": mean_ms} | dict(*counts))
    add_work(result, Model("m", b"", None, tuple(each[0] for each in layers), (), ()), load_profile(board))
    return result


def test_advice_names_the_costliest_changes_first():
    wide = operator("CONV_2D", (1, 8, 8, 64), (64, 1, 1, 64), (1, 8, 8, 64))
    moving, ceiling = operator("TRANSPOSE", (8, 8), (2,), (8, 8)), operator("CEIL", (8,), (8,))
    result = advised("rpi5", (wide, "CpuAcc", 3), (moving, "CpuAcc", 1), (ceiling, "CpuRef", 5), (moving, "CpuAcc", 1))
    found = [(each["share"], each["operators"]) for each in result["advice"]]
    assert found == [(0.5, [2]), (0.3, [0]), (0.2, [1, 3])]
    assert "--fp16" in result["advice"][1]["text"]
    assert "--fp16" not in advised("rpi4", (wide, "CpuAcc", 3))["advice"][0]["text"]
    assert [(each["type"], each["layers"], each["mean_ms"]) for each in result["by_type"]] == [
        *(("CEIL", 1, 5), ("CONV_2D", 1, 3), ("TRANSPOSE", 2, 2))
    ]


def test_advice_finds_poor_shapes_and_waiting_for_memory():
    wide = operator("CONV_2D", (1, 8, 8, 64), (64, 1, 1, 64), (1, 8, 8, 64), dtype="int8")
    thin = operator("CONV_2D", (1, 8, 8, 1), (3, 1, 1, 1), (1, 8, 8, 3), dtype="int8")
    assert advised("rpi4", (wide, "CpuAcc", 9), (wide, "CpuAcc", 10))["advice"] == []
    (poor,) = advised("rpi4", (wide, "CpuAcc", 9), (thin, "CpuAcc", 1))["advice"]
    assert poor["operators"] == [1]
    counts = [{"cycles": 10_000, "cache_misses": misses} for misses in (10, 500)]
    (waiting,) = advised("rpi4", *((wide, "CpuAcc", 1, each) for each in counts))["advice"]
    assert waiting["operators"] == [1] and "cache" in waiting["text"]


def windows(times, khz, flags=None):
    def reading(clock):
        return {"clocks": [{"khz": clock}], "millicelsius": 85000, "pi_throttled": flags}

    pairs = enumerate(zip(times, khz, strict=True), 1)
    return [{"seconds": 10 * at, "runs": 9, "p50_ms": ms, "conditions": reading(clock)} for at, (ms, clock) in pairs]


@pytest.mark.parametrize(
    ("given", "throttled", "words"),
    [
        (
            windows([10, 10, 14, 15], [1800000, 1800000, 1300000, 1200000]),
            True,
            "from 30 s on; the clock fell from 1800",
        ),
        (windows([10, 10, 14, 15], [1800000] * 4, "50005"), True, "the firmware reports"),
        (windows([10, 10, 14, 15], [1800000] * 4, "50000"), False, "look for other work"),
        (windows([10, 10, 10, 10], [None] * 4), False, "it reached 85 °C: it does not throttle"),
        (windows([10], [1800000]), False, "+0.0%"),
    ],
)
def test_a_sustained_run_tells_throttling_from_other_causes(given, throttled, words):
    found = describe_sustained(given, emulated=False)
    assert found["throttled"] is throttled and words in found["text"]


def counted(*layers, times=(100,) * 9, **changes):
    result = copy.deepcopy(RUN["results"][0]) | {"instructions": sum(layers), "times_ms": list(times)} | changes
    result["layers"] = [row | {"instructions": count} for row, count in zip(result["layers"], layers, strict=False)]
    return result


@pytest.mark.parametrize(("grown", "wanted"), [(1100, "same"), (1101, "slower"), (899, "faster")])
def test_counts_get_no_allowance_for_noise_and_times_do_not_count(grown, wanted):
    (compared,) = compare_runs([counted(1000, 1000)], [counted(1000, grown, times=np.linspace(50, 900, 9))], 0.05)
    assert (compared["verdict"], compared["passed"]) == (wanted, wanted != "slower")
    named = [text for text in (*compared["problems"], *compared["warnings"]) if "'depthwise' (+10" in text]
    assert len(named) == (grown > 1000)


def test_a_run_without_counts_is_compared_by_time():
    older = RUN["results"][0] | {"times_ms": [100] * 9}
    (compared,) = compare_runs([older], [counted(1000, times=[200] * 9)], 0.05)
    assert (compared["measure"], compared["verdict"]) == ("time", "slower")
    assert "only one run has instruction counts" in compared["warnings"][-1]


def test_routes_are_ranked_by_counts_whatever_their_times():
    quick = RUN["results"][0]["latency_ms"] | {"p50": 0.001}
    litert = counted(3000, route="litert", latency_ms=quick)
    litert["layers"][0]["backend"] = "XNNPACK"
    found = verdict([counted(2000), litert])
    assert (found["winner"], found["ranking"]["speed"]) == ("armnn", ["parser", "litert"])
    assert (
        found["routes"][0]["speedup"] == 1.5 and "1.50 times as many" in found["text"] and "fast" not in found["text"]
    )


def test_reports_lead_with_counts_and_keep_names_as_text(tmp_path):
    result = counted(1_234_000, 1000, advice=[{"share": 0.5, "operators": [0], "text": NASTY}])
    for name in ("r.md", "r.html", "r.csv", "r.xml"):
        writers.write(tmp_path / name, stored.document("bench", results=[result]))
    assert "| 1.235 M instructions |" in (tmp_path / "r.md").read_text()
    page = (tmp_path / "r.html").read_text()
    assert page.index("1.235 M") < page.index("p50") and "not a time" in page and "<img src=x" not in page
    assert next(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))["instructions"] == "1234000"


def test_a_count_has_four_figures():
    assert list(map(quantity, (0, 999, 1000, 123_456, 999_999, 2 * 10**12))) == [
        *("0", "999", "1.000 k", "123.5 k", "1.000 M", "2000 G")
    ]
