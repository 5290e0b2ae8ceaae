"""Android's own operation tests, and `qualify --cases`, which runs them."""

import copy
import gzip
import json

import numpy as np
import pytest
from support.cli import public_file

from nnship.errors import InputError
from nnship.qualify.android_cases import load_cases
from nnship.workflows.nnapi_cases import check_cases

# Each folder's cases, and how many of them must run wholly on CpuAcc.
FOLDERS = {
    "V1_0": (378, 260),
    "V1_1": (575, 490),
    "V1_2": (5187, 3750),
    "V1_3": (2717, 1690),
    "V1_3_cts_only": (270, 0),
}


def operand(lifetime, values, kind="TENSOR_FLOAT32"):
    dimensions = [len(values)] if kind.startswith("TENSOR") else []
    return {"type": kind, "dimensions": dimensions, "lifetime": lifetime, "values": values}


def addition(name="sum", result=(11, 22, "inf"), fuse=0, **more):
    """Its activation is an input of the model."""
    given = [
        operand("input", [1, 2, "inf"]),
        operand("constant_memory", [10, 20, 30]),
        operand("input", [fuse], "INT32"),
    ]
    operations = [{"type": "ADD", "inputs": [0, 1, 2], "outputs": [3]}]
    model = {"operands": [*given, operand("output", list(result))], "operations": operations}
    return {"name": name, **model, "inputs": [0, 2], "outputs": [3], **more}


def folder_of(tmp_path, *cases):
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    return tmp_path


@pytest.mark.parametrize("open_shapes", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize("folder", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in FOLDERS])
def test_every_case_is_right_on_each_device_that_supports_it(bundle, trials, folder, open_shapes):
    check = check_cases(trials, load_cases(public_file("nnapi-cases", folder), open_shapes))
    count, fast = FOLDERS[folder]
    assert (check["problems"][:20], check["right"], check["of"]) == ([], count, count)
    assert next(each["wholly"] for each in check["devices"] if each["name"] == "armnn-CpuAcc") >= fast


def test_the_task_reports_by_operation_and_device(nnship, bundle, tmp_path):
    cases = folder_of(tmp_path, addition(), addition("a bad activation", fuse=9, expect_failure=True))
    ran = nnship("qualify", "--board", "rpi4", "--cases", cases, "--open-shapes", "--report", "report.json")
    (check,) = json.loads((tmp_path / "report.json").read_text())["results"][0]["checks"]
    assert "2 of 2 cases are right" in ran.out
    assert check["open_shapes"]
    assert check["operations"] == [{"operation": "ADD", "right": 2, "of": 2, "devices": {"armnn-CpuAcc": 1}}]
    counts = [(each["name"], each["supported"], each["wholly"]) for each in check["devices"]]
    assert counts == [("armnn-CpuAcc", 0, 1), ("armnn-CpuRef", 1, 0), ("nnapi-reference", 1, 0)]


def test_each_kind_of_fault_fails_the_task(nnship, bundle, tmp_path):
    cases = [
        addition("off", (11, 22.0001, "inf")),
        addition("relaxed", (11, 22.0001, "inf"), relaxed=True),
        addition("finite", (11, 22, 33)),
        addition("invalid", fuse=9),
        addition("valid", expect_failure=True),
    ]
    ran = nnship("qualify", "--board", "rpi4", "--cases", folder_of(tmp_path, *cases), "--json", code=5)
    (check,) = ran.json["results"][0]["checks"]
    verdicts = {each["case"]: each["verdict"] for each in check["faults"]}
    assert verdicts == {"off": "wrong", "finite": "wrong", "invalid": "failed", "valid": "wrong"}
    assert (check["right"], check["of"]) == (1, 5)


def test_a_wrong_shape_or_distribution_is_a_problem(tmp_path):
    draws = {
        **addition("draws", multinomial_tolerance=0.1, inputs=[0], outputs=[1]),
        "operands": [
            {**operand("input", [0, 0]), "dimensions": [1, 2]},
            {**operand("output", [0] * 4, "TENSOR_INT32"), "ignored": True},
        ],
    }
    plain, random = load_cases(folder_of(tmp_path, addition(), draws))
    assert "has the shape [1, 3], not [3]" in plain.problem([np.float32([11, 22, np.inf]).tobytes()], [[1, 3]])
    assert random.problem([np.int32([0, 1, 1, 0]).tobytes()]) is None
    assert "0.25 from its chance" in random.problem([np.int32([0, 1, 1, 1]).tobytes()])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (clean,) = load_cases(folder_of(tmp_path, addition()))
    (saved := tmp_path / "saved").mkdir()
    (saved / "CASES.JSONL.GZ").write_bytes(gzip.compress(f"\r\n{json.dumps(addition())}\r\n\r\n".encode(encoding)))
    (saved / "._cases.jsonl").write_bytes(b"\0\5\26\7")
    assert [case.packed() for case in load_cases(saved)] == [clean.packed()]


def test_an_empty_file_among_the_others_is_named(tmp_path):
    folder = folder_of(tmp_path, addition())
    (folder / "lost.jsonl").touch()
    with pytest.raises(InputError, match=r"lost\.jsonl is empty"):
        load_cases(folder)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda case: case.pop("operands"), "line 2: the case has no 'operands'"),
        (lambda case: case["operations"][0].update(type="ADDITION"), "NNAPI has no type 'ADDITION'"),
        (lambda case: case["operands"][0].update(values=[1]), "of the shape [3] has 1 values"),
        (lambda case: case["operands"][1].update(lifetime="const"), "the lifetime 'const' is unknown"),
        (lambda case: case.update(outputs=[9]), "line 2 is not a case"),
        (lambda case: case.update(outputs=[]), "it has no output"),
        (lambda case: case["operands"][0].update(values=[1, None, 3]), "a value that is null"),
        (lambda case: case["operands"][2].update(values=[0.5]), "INT32 has a value that is null, or not of that type"),
        (lambda case: case["operands"][3].update(ignored="false"), 'ignored is "false", and must be true or false'),
    ],
)
def test_a_mistake_in_a_case_is_named_with_its_line(tmp_path, change, told):
    change(spoilt := copy.deepcopy(addition()))
    with pytest.raises(InputError) as refused:
        load_cases(folder_of(tmp_path, addition(), spoilt))
    assert told in refused.value.message


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (("--cases", "absent"), "there is no folder absent"),
        (("--cases", "empty"), "there is no case"),
        (("--cases", "cut"), "cannot read cut/a.jsonl.gz"),
        (("--cases", "empty", "--sweep"), "--sweep is for other checks"),
        (("--cases", "empty", "--soak", "5s"), "--soak is for other checks"),
        (("--open-shapes",), "add --cases"),
    ],
)
def test_bad_input_is_refused_before_any_build(nnship, empty_cache, tmp_path, flags, told):
    for name in ("empty", "cut"):
        (tmp_path / name).mkdir()
    (tmp_path / "cut/a.jsonl.gz").write_bytes(gzip.compress(json.dumps(addition()).encode())[:50])
    assert told in nnship("qualify", "--board", "rpi4", *flags, code=2).err
    assert not empty_cache.exists()
