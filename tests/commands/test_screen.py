"""The verdict, the answer and the next step fit one screen of 80 columns, and --verbose shows the rest."""

import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import ROOT
from support.waiting import until

from nnship.audit.finding import Finding
from nnship.commands import build_views, console, layout, result_views

(STORED, *_) = json.loads((ROOT / "tests/frozen/17dcae7/stored-run.json").read_text())["results"]
LONG = "StatefulPartitionedCall/functional_1/block_{}_depthwise_relu/Relu6;functional_1/another"
WORDS = ["CONV_2D", "ADD", "MUL", "PAD", "MEAN", "LOGISTIC", "RESHAPE", "TANH"]


@pytest.fixture
def drawn(capsys, monkeypatch):
    """Draws a view as on a terminal of 80 columns, and gives its lines."""
    monkeypatch.setattr(console, "width", lambda: 80)

    def draw(view, *arguments, verbose=False):
        with console.verbosity(verbose):
            view(*arguments)
        return capsys.readouterr().out.rstrip("\n").split("\n")

    return draw


@pytest.fixture
def bench():
    """A deep model with many outputs and warnings, whose layer N takes N ms."""
    result = copy.deepcopy(STORED)
    layer, output = result["layers"][0], result["outputs"][0]
    result["layers"] = [
        layer | {"operator": at, "name": LONG.format(at), "type": WORDS[at % 8], "mean_ms": at, "share": at / 44850}
        for at in range(300)
    ]
    result["outputs"] = [output | {"name": LONG.format(at), "error": at / 40, "tolerance": 1} for at in range(30)]
    result["warnings"] = [f"{word} has something odd about it, " * 4 for word in WORDS]
    return result


@pytest.fixture
def smoke(bench):
    return {name: value for name, value in bench.items() if name != "latency_ms"}


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_a_passing_smoke_fits(drawn, smoke, count):
    lines = drawn(result_views.draw_results, [smoke] * count)
    assert lines[0].startswith("PASS") and len(lines) <= 22 and max(map(len, lines)) <= 80
    assert lines[-1] == "(--verbose shows everything)"


def test_the_output_nearest_its_tolerance_is_the_one_shown(drawn, smoke):
    assert "0.725" in next(line for line in drawn(result_views.draw_result, smoke) if line.startswith("output"))


def test_bench_has_the_costliest_layers_and_the_totals_by_type(drawn, bench):
    lines = drawn(result_views.draw_result, bench)
    assert len(lines) <= 22 and max(map(len, lines)) <= 80
    assert [line.split()[0] for line in lines if re.match(r"\d+ .* CpuAcc", line)][:3] == ["299", "298", "297"]
    first_type = lines[next(at for at, line in enumerate(lines) if line.startswith("by type")) + 1]
    assert first_type.split() == ["PAD", "38", f"{sum(range(3, 300, 8)):.1f}", "12.8%"]


@pytest.mark.parametrize("kind", ["smoke", "bench"])
def test_verbose_has_every_layer_output_and_warning(drawn, kind, request):
    text = "\n".join(drawn(result_views.draw_result, request.getfixturevalue(kind), verbose=True))
    assert all(f"block_{at}_depthwise" in text for at in range(300))
    assert (text.count("\noutput"), text.count("\nwarning: "), "--verbose" in text) == (30, 8, False)


def test_repeated_problems_share_a_line_and_the_way_forward_stays(drawn, smoke):
    refusals = [f"unsupported: operator {at}, {WORDS[at % 8]} 'layer_{at}': it is refused" for at in range(920)]
    failed = smoke | {"passed": False, "problems": [*refusals, "to run it, try --via delegate"]}
    lines = drawn(result_views.draw_result, failed)
    assert len(lines) <= 20 and lines[-2] == "problem: to run it, try --via delegate"
    assert "operator 0, CONV_2D 'layer_0': it is refused (and 114 more like it)" in " ".join(" ".join(lines).split())
    assert "\n".join(drawn(result_views.draw_result, failed, verbose=True)).count("problem: ") == 921


def test_a_failure_among_many_passes_comes_last_and_in_full(drawn, smoke):
    failed = smoke | {"passed": False, "problems": ["the answer is wrong"], "warnings": []}
    assert "problem: the answer is wrong" in drawn(result_views.draw_results, [failed, *[smoke] * 30])[-3:]


def test_files_that_fail_the_audit_alike_share_a_line(drawn):
    findings = [Finding(f"lib/{at}.so", "machine", "it is for x86-64") for at in range(200)]
    assert drawn(build_views.draw_findings, findings) == ["lib/0.so: [machine] it is for x86-64 (and 199 more like it)"]
    assert len(drawn(build_views.draw_findings, findings, verbose=True)) == 200


@pytest.mark.parametrize("verbose", [False, True])
def test_a_newline_in_a_name_starts_no_line(drawn, bench, verbose):
    name = "a\nFAIL"
    bench |= {"model": name, "input": name, "warnings": [name], "problems": [name]}
    bench["layers"][-1]["name"] = bench["outputs"][-1]["name"] = bench["top"][0]["label"] = name
    lines = drawn(result_views.draw_result, bench, verbose=verbose)
    assert not [line for line in lines if line.strip().startswith("FAIL")] and "a\\nFAIL" in lines[0]


@given(st.lists(st.tuples(st.text("ab /", max_size=200), st.text("ab /", max_size=200), st.integers(0, 10**9))))
def test_a_table_fits_and_never_cuts_a_number(rows):
    _, *shown = layout.columns(("name", "note", "ms (emulated)"), rows, ["ms (emulated)"], 80)
    assert all(len(line) <= 80 for row in shown for line in row.split("\n"))
    assert [int(row.split("\n")[0].split()[-1]) for row in shown] == [number for _, _, number in rows]


def test_a_long_step_shows_signs_of_life_in_a_log(monkeypatch):
    lines = []
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_SIGNS_OF_LIFE", 0.01)
    monkeypatch.setattr(console, "warn", lines.append)
    with console.PlainProgress().step("Packing"):
        until(lambda: len(lines) > 1)
    assert lines[0] == "Packing ..." and re.fullmatch(r"  Packing: .* s so far", lines[1])
    until(lambda: all(each.name != "signs of life" for each in console.threading.enumerate()))


def test_a_real_smoke_is_at_most_24_lines_with_its_progress(nnship, bundle):
    ran = nnship("smoke", "--board", "rpi4")
    # A loaded host adds lines about waiting, and about the time that has passed.
    steps = [line for line in ran.err.splitlines() if line.startswith(("Working", "Running"))]
    assert ran.out.count("PASS") == 2 and len(ran.out.splitlines()) + len(steps) <= 24
