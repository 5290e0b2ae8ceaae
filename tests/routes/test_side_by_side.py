"""Several routes in one bench, and the verdict on them."""

import csv
import json
from xml.etree import ElementTree

import pytest
from support.models import NASTY, chain, save

from nnship.evaluation.timings import summary
from nnship.models.tflite.builtin import builtin_models
from nnship.reports import stored
from nnship.reports.page import html_page
from nnship.reports.verdict import side_by_side, verdict

ROUTES = ["parser", "delegate", "nnapi", "litert"]


def result(route, p50, passed=True, runs=9, emulated=False, backend=None, **more):
    times = [p50 * (1 + (run % 3 - 1) / 100) for run in range(runs)]
    layers = [{"operator": 0, "backend": backend or ("XNNPACK" if route == "litert" else "CpuAcc")}]
    timed = {"times_ms": times, "latency_ms": summary(times)} if times else {}
    place = {"model": "m", "model_sha256": "0", "board": "b", "device": "d", "emulated": emulated}
    return place | {"route": route, "passed": passed, "layers": layers} | timed | more


@pytest.mark.parametrize(
    ("group", "winner", "words"),
    [
        (
            [result("parser", 12), result("delegate", 10), result("litert", 15)],
            "armnn",
            "via delegate it is 1.50 times",
        ),
        ([result("parser", 20), result("litert", 10)], "litert", "plain LiteRT is 2.00 times as fast"),
        ([result("parser", 10), result("litert", 10.1)], "tie", "within noise"),
        ([result("parser", 10, round_medians_ms=[9, 10, 12]), result("litert", 12)], "tie", "within noise"),
        ([result("parser", 1, passed=False), result("litert", 10)], "litert", "no route through it passed"),
        ([result("delegate", 1, backend="XNNPACK"), result("litert", 10)], "litert", "no route through it passed"),
        ([result("parser", 10), result("litert", 0, passed=False, runs=0)], None, "plain LiteRT failed"),
        ([result("parser", 10), result("nnapi", 11)], None, "it takes --via litert"),
        ([result("parser", 1, runs=4), result("litert", 10, runs=4)], None, "--runs 5 or more"),
    ],
)
def test_the_verdict(group, winner, words):
    found = verdict(group)
    assert (found["winner"], found["conclusive"]) == (winner, winner is not None)
    assert words in found["text"]


def test_an_emulated_verdict_decides_nothing():
    found = verdict([result("parser", 10, emulated=True), result("litert", 20, emulated=True)])
    assert (found["winner"], found["conclusive"]) == ("armnn", False)
    assert found["text"].startswith("under emulation")


def test_only_results_of_one_model_and_device_are_set_together():
    results = [result(route, 1, device=device) for device in ("a", "b", "b") for route in ("parser", "litert")]
    assert [len(group) for group in side_by_side(results)] == [2, 2, 2]


def test_a_name_stays_text_on_the_page():
    group = [result("parser", 10, model=NASTY), result("litert", 0, model=NASTY, passed=False, runs=0)]
    page = html_page(stored.document("bench", results=[], verdicts=[verdict(group)]))
    assert "<img" not in page
    assert "&lt;img" in page


def test_four_routes_make_one_table(on_board, tmp_path):
    words = [word for route in ROUTES for word in ("--via", route)]
    words += [word for suffix in ("json", "csv", "xml", "html") for word in ("--report", f"r.{suffix}")]
    model = save(builtin_models()[1], tmp_path)
    title, headings, *rows = on_board("bench", "--model", model, "--runs", "11", *words).out.strip().splitlines()
    assert title == "builtin-int8.tflite for rpi4 on emulator (emulated)"
    assert headings.split()[:4] == ["via", "answer", "operators", "instructions"]
    assert [row.split()[:2] for row in rows[:-1]] == [[route, "PASS"] for route in ROUTES]
    assert rows[-1].startswith("verdict: under emulation, ") and "a count shows" in rows[-1]

    run = json.loads((tmp_path / "r.json").read_text())
    assert [(len(each["times_ms"]), len(each["round_medians_ms"])) for each in run["results"]] == [(11, 2)] * 4
    assert all(layer["mean_ms"] > 0 for layer in run["results"][1]["layers"])
    assert run["results"][1]["layers"][0]["kernels"] == run["results"][0]["layers"][0]["kernels"] != []
    assert run["verdicts"][0]["routes"][3]["speedup"] == 1
    assert run["verdicts"][0]["routes"][3]["operators"]["XNNPACK"] >= 5
    assert run["verdicts"][0]["text"] in (tmp_path / "r.html").read_text()
    assert {row["route"] for row in csv.DictReader((tmp_path / "r.csv").read_text().splitlines())} == set(ROUTES)
    assert len({case.get("name") for case in ElementTree.parse(tmp_path / "r.xml").iter("testcase")}) == 4


@pytest.mark.full
def test_a_route_that_fails_keeps_its_row(on_board, nnship, tmp_path):
    model = save(chain("RELU", "ATAN2"), tmp_path)
    ran = on_board("bench", "--via", "parser,delegate,litert", "--model", model, "--runs", "5", code=5)
    assert [row.split()[1] for row in ran.out.splitlines()[2:5]] == ["FAIL", "PASS", "PASS"]
    assert "problem: via parser: unsupported: operator 1, ATAN2" in ran.out


@pytest.mark.full
def test_compare_and_tune_keep_the_routes_apart(on_board, nnship, tmp_path):
    words = ("--via", "delegate,litert", "--model", save(chain("TANH"), tmp_path), "--runs", "5", "--json")
    path = on_board("bench", *words).json["stored"]
    comparisons = nnship("compare", "--base", path, "--new", path, "--json").json["comparisons"]
    assert [(each["route"], each["verdict"]) for each in comparisons] == [("delegate", "same"), ("litert", "same")]
    delegate, plain = on_board("tune", *words, "--threads", "1").json["results"]
    assert any("--fast-math" in trial["flags"] for trial in delegate["trials"])
    assert [trial["flags"] for trial in plain["trials"]] == ["--threads 1"]
