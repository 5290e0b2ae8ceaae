import json

import numpy as np
import pytest
from support.cli import ROOT

from nnship.boards.catalog import load_profile
from nnship.devices.emulator import Emulator
from nnship.errors import InputError
from nnship.plan.plan import make_plan
from nnship.qualify.case import Case
from nnship.qualify.operations import TYPES
from nnship.qualify.trials import TOGETHER, Trials
from nnship.workflows.build import ensure_bundle

EXAMPLES = ROOT / "examples/plugins"
MAX_ALPHA, SCALE_SHIFT = "com.example.max_alpha", "com.example.scale_shift"


def mixed_graph(sample=0, size=1000):
    """Each value is a small multiple of a power of two, so every right answer is exact."""
    case = Case("mixed", TYPES["F"], sample=sample)
    x = case.given(np.random.RandomState(sample).randint(-64, 64, (3, size)) / 8)
    doubled = case.apply([x, x, 0], case.result(2 * x.real), operation="ADD")
    floored = case.apply([doubled, -1.5], case.result(np.maximum(doubled.real, -1.5)), operation=(MAX_ALPHA, 0))
    shifted = case.apply([floored, 0.75, -2.0], case.result(floored.real * 0.75 - 2), operation=(SCALE_SHIFT, 0))
    case.apply([shifted, doubled, 0], case.result(shifted.real * doubled.real), operation="MUL")
    case.exact = True
    return case


def profile_with(folder, text):
    (folder / "mine.yaml").write_text(f"schema: 1\nextends: rpi4\n{text}\n")
    return str(folder / "mine.yaml")


@pytest.fixture(scope="module")
def examples(bundle):
    board = load_profile(str(EXAMPLES / "rpi4-plugins.yaml"))
    return Emulator(board), ensure_bundle(make_plan(board))


def test_both_examples_are_exact_inside_a_mixed_graph(examples):
    emulator, bundle = examples
    coverage = Trials(emulator, str(bundle.root)).cover([mixed_graph(), mixed_graph(size=1)])
    assert coverage.problems == []
    assert [(each["name"], each["type"]) for each in coverage.devices][2:-1] == [
        (MAX_ALPHA, "cpu"),
        (SCALE_SHIFT, "gpu"),
    ]
    ran = [(each.device, each.placed) for each in coverage.attempts if each.supported]
    assert ran == [(TOGETHER, ("armnn-CpuAcc", MAX_ALPHA, SCALE_SHIFT, "armnn-CpuAcc"))] * 2
    assert str(ROOT) not in (bundle.root / "manifest.json").read_text()


def test_threads_share_a_graph_with_plugins(examples):
    emulator, bundle = examples
    stressed = Trials(emulator, str(bundle.root)).stress([mixed_graph(number, 50) for number in range(4)], 4, 80)
    assert (stressed.executions, stressed.problems) == (80, [])


def test_a_board_with_no_gpu_driver_is_told_so(examples, emulator):
    (problem,) = Trials(emulator, str(examples[1].root)).cover([mixed_graph()]).problems
    assert "the board has no libEGL.so.1" in problem


def test_a_shape_function_refuses_a_bad_model(examples):
    case = Case("no alpha", TYPES["F"])
    x = case.input((4,))
    case.apply([x], case.result(x.real), operation=(MAX_ALPHA, 0))
    problems = Trials(examples[0], str(examples[1].root)).cover([case]).problems
    assert "operation 0 (MAX_ALPHA): MAX_ALPHA takes a float32 tensor and a float32 scalar" in problems[0]


@pytest.mark.parametrize(
    ("change", "code", "told"),
    [(("NNSHIP_PLUGIN_ABI", "99"), 5, "another version of the plug-in ABI"), (("nullptr;", "oops;"), 3, "oops")],
)
def test_a_broken_plugin_fails_the_build(nnship, bundle, tmp_path, change, code, told):
    (tmp_path / "my op.cpp").write_text((EXAMPLES / "max_alpha.cpp").read_text().replace(*change))
    ran = nnship("build", "--board", profile_with(tmp_path, "plugins: my op.cpp"), "--json", code=code)
    assert told in ran.json["error"]["message"]


def test_a_plugin_is_keyed_by_its_source_and_not_by_its_place(tmp_path):
    keys = []
    for place, text in (("a", "int a;"), ("b", "int a;"), ("c", "int b;")):
        (tmp_path / place / "op").mkdir(parents=True)
        (tmp_path / place / "op/op.c").write_text(text)
        board = load_profile(profile_with(tmp_path / place, "plugins: ['.\\op\\']\ncomponents: []"))
        assert json.loads(json.dumps(board.to_json()))["plugins"] == ["op"]
        assert [package.name for package in make_plan(board).packages][-2:] == ["nnapi", "nnapi-plugins"]
        keys.append(make_plan(board).build_key)
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("plugins: [absent.cpp]", "there is no file or folder"),
        ("plugins: [op.so]", "must be a C or C++ file"),
        ("plugins: [op.c, op.so]", "two are named op"),
        ("components: [nnapi-clinet]", "did you mean 'nnapi-client'"),
        ("abi: amd64", "cortex-a72 cannot run amd64 programs"),
    ],
)
def test_mistakes_in_a_profile(tmp_path, text, told):
    for name in ("op.c", "op.so"):
        (tmp_path / name).touch()
    with pytest.raises(InputError) as refused:
        make_plan(load_profile(profile_with(tmp_path, text)))
    assert told in refused.value.message
