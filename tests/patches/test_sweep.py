"""The sweep: Arm NN gets each operator right, or refuses it."""

import os

import pytest
from support.cli import COMPONENTS, ROOT
from support.planting import FaultyRoute, Planted

from nnship.boards.catalog import load_profile
from nnship.devices.emulator import Emulator
from nnship.models.reference import CannotRun
from nnship.plan.plan import make_plan
from nnship.qualify.sweep.catalog import sweep_cases
from nnship.qualify.sweep.check import sweep_check, sweep_route
from nnship.qualify.sweep.table import markdown_table, without_gpu_column
from nnship.qualify.sweep.trial import Trial, is_overruled, litert_answers
from nnship.routes.result import Settings
from nnship.routes.selection import default_backends, open_route
from nnship.workflows.build import ensure_bundle

TABLE_START = "| Operator | By the"


def trials(*operators, one_in=1):
    return [Trial.of(case) for case in sweep_cases(operators, one_in=one_in)]


def swept(board, name, cases, threads=1):
    route = open_route(name, board, Emulator(board), str(ensure_bundle(make_plan(board)).root))
    settings = Settings(default_backends(name, board), threads=threads)
    return sweep_check(name, settings, 0, sweep_route(route, cases, settings, emulated=True))


def share_right(check):
    right, refused = (sum(row[key] for row in check["operators"]) for key in ("right", "refused"))
    return right / (right + refused)


@pytest.fixture(scope="module")
def a_slice():
    return trials(one_in=40)


def test_the_definitions_agree_with_litert(a_slice, bundle):
    answered = [
        pair for pair in zip(a_slice, litert_answers(a_slice), strict=True) if not isinstance(pair[1], CannotRun)
    ]
    disputed = {trial.case.operator for trial, answers in answered if is_overruled(trial, answers)}
    assert len(answered) > len(a_slice) / 2
    # LiteRT negates -128 to itself, and its reference kernel for the other is far from its own optimised one.
    assert disputed <= {"NEG", "LOCAL_RESPONSE_NORMALIZATION"}


def test_a_slice_by_the_parser(a_slice, rpi4, bundle):
    check = swept(rpi4, "parser", a_slice)
    assert check["problems"] == [] and share_right(check) > 0.9


def test_a_slice_by_the_delegate(a_slice, equipped, equipped_bundle):
    check = swept(equipped, "delegate", a_slice[::2])
    assert check["problems"] == [] and share_right(check) > 0.5


def test_the_kinds_that_upstream_gets_wrong(rpi4, bundle):
    kinds = ("POW", "LOG", "CAST", "MEAN", "SOFTMAX", "MIRROR_PAD+CONV_2D", "SPLIT+CONCATENATION")
    assert swept(rpi4, "parser", trials(*kinds, "UNIDIRECTIONAL_SEQUENCE_LSTM"))["problems"] == []


def test_comparisons_of_flags_on_several_threads(route):
    """A kernel that writes past its row spoils only what another thread has already written."""
    cases = [trial for trial in trials("EQUAL", "NOT_EQUAL") if ", bool," in trial.case.name]
    outcomes = sweep_route(route, cases, Settings(("CpuAcc",), threads=4), emulated=True)
    assert {each.verdict for each in outcomes} - {"refused"} == {"right"}


def test_the_kinds_that_only_cpuref_got_wrong(route):
    cases = trials("ABS", "EXP", "GREATER", "SUM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
    outcomes = sweep_route(route, cases, Settings(("CpuRef",)), emulated=True)
    assert [each.trial.case.name for each in outcomes if each.verdict in ("wrong", "crashed")] == []


def test_a_wrong_answer_is_found_and_saved_for_smoke(route, nnship, tmp_path):
    (trial, *_), settings = trials("RESIZE_BILINEAR"), Settings(("CpuAcc",))
    faulty = FaultyRoute(route, Planted("resize mode", trial.model.operators[0].name))
    check = sweep_check("parser", settings, 0, sweep_route(faulty, [trial], settings, True), tmp_path)
    (fault,) = check["faults"]
    assert (check["passed"], fault["verdict"]) == (False, "wrong")
    files = ("--model", "model.tflite", "--input", "inputs", "--expected", "expected")
    nnship("smoke", "--board", "rpi4", *files, cwd=fault["saved"])


def test_qualify_runs_it(nnship, bundle):
    (result,) = nnship("qualify", "--board", "rpi4", "--sweep", "--operator", "floor", "--json").json["results"]
    (check,) = result["checks"]
    assert check["passed"] and [(row["type"], row["refused"]) for row in check["operators"]] == [
        ("float32", 0),
        ("float16", 0),
    ]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (("--sweep", "--operator", "CONV"), "the sweep has no operator 'CONV'"),
        (("--operator", "ADD"), "add --sweep"),
        (("--sweep", "--soak", "1m"), "is for the NNAPI checks"),
        (("--sweep", "--via", "litert"), "use --via parser or delegate"),
    ],
)
def test_flags_that_do_not_fit(nnship, empty_cache, flags, told):
    assert told in nnship("qualify", "--board", "rpi4", *flags, code=2).err


@pytest.mark.real
@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "components"),
    [("rpi4", COMPONENTS), ("rpi5", ("delegate", "litert")), ("rpi4-32", ())],  # no stock TF Lite fits 32-bit boards
    ids=["armv8-a", "armv8.2", "armhf"],
)
def test_the_whole_sweep(name, components):
    board, cases = load_profile(name).adjusted(components), trials()
    routes = ("parser", "delegate") if components else ("parser",)
    checks = [swept(board, route, cases, threads=4) for route in routes]
    assert [problem for check in checks for problem in check["problems"]] == []
    if name == "rpi4":
        page, table = ROOT / "docs/operators.md", markdown_table(checks)
        if os.environ.get("NNSHIP_WRITE_TABLES"):
            # Each row keeps its last cell, which tests/matrix/test_gpu.py writes.
            text, _, rows = page.read_text().partition(TABLE_START)
            gpu = {row.split("|")[1]: row.split("|")[-2] for row in (TABLE_START + rows).splitlines()}
            page.write_text(
                text + "".join(f"{it}{gpu.get(it.split('|')[1], ' none ')}|\n" for it in table.splitlines())
            )
        assert without_gpu_column(page.read_text()).endswith(table)
