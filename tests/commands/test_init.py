"""init writes a nnship.yaml that works as it is, whatever the folder holds."""

import pytest
from support import models

from nnship.models.tflite.builtin import builtin_models
from nnship.workflows.project import load_project

MODEL = builtin_models()[1]
CLASSES = MODEL.outputs[0].shape[-1]


def put(folder, name, data=MODEL.data):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)


def test_an_empty_folder_gets_a_file_for_the_built_in_model(in_process, tmp_path):
    assert in_process("init")["warnings"] == ["no board or device was named, so rpi4 stands in for yours"]
    assert load_project(tmp_path).values == {"schema": 1, "boards": ("rpi4",)}


@pytest.mark.parametrize("name", ["m.tflite", "a b/#1: x.TFLITE", "~old/büro 🙂.tflite", "- [x].tflite", "q\"'.tflite"])
def test_a_models_name_survives(in_process, tmp_path, name):
    put(tmp_path, name)
    assert in_process("init", "--board", "rpi5")["models"] == [name]
    project = load_project(tmp_path)
    assert (project.boards, [entry["path"] for entry in project.models]) == (["rpi5"], [tmp_path / name])


def test_what_cannot_run_is_a_comment_and_what_tools_made_is_passed_over(in_process, tmp_path):
    for name in ("good.tflite", ".venv/a.tflite", "build/b.tflite", "._good.tflite", "new\nline: x.tflite"):
        put(tmp_path, name)
    put(tmp_path, "page.tflite", b"<!doctype html>")
    result = in_process("init", "--board", "rpi4")
    assert [each["path"] for each in result["left_out"]] == ["new\nline: x.tflite", "page.tflite"]
    assert [entry["path"].name for entry in load_project(tmp_path).models] == ["good.tflite"]
    assert "  # - path: page.tflite\n" in (tmp_path / "nnship.yaml").read_text()


@pytest.mark.parametrize(
    ("file", "count", "used"),
    [
        ("labels.txt", CLASSES, True),
        ("m_labels.txt", CLASSES, True),
        ("labels.txt", 3, False),
        ("x_labels", CLASSES, False),
    ],
)
def test_labels_are_used_only_if_they_are_surely_the_models(in_process, tmp_path, file, count, used):
    put(tmp_path, "m.tflite")
    put(tmp_path, file, "".join(f"class-{at}\n" for at in range(count)).encode())
    in_process("init")
    assert load_project(tmp_path).models[0].get("labels") == (tmp_path / file if used else None)


def test_each_commented_setting_is_a_real_one(in_process, tmp_path):
    put(tmp_path, "m.tflite", builtin_models()[0].data)
    in_process("init")
    lines = (tmp_path / "nnship.yaml").read_text().splitlines()
    settings = [
        line.replace("# ", "", 1) if line.lstrip(" #")[:1].islower() and ": " in f"{line} " else line for line in lines
    ]
    (tmp_path / "nnship.yaml").write_text("\n".join(settings))
    project = load_project(tmp_path)
    assert {"devices", "via", "application"} <= project.values.keys()
    assert {"labels", "input", "mean", "scale"} <= project.models[0].keys()


@pytest.mark.parametrize("name", ["nnship.yaml", "nnship.yml"])
def test_an_existing_file_is_kept(in_process, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "already here" in in_process("init", code=2)["error"]["message"]
    assert [path.read_text() for path in tmp_path.glob("nnship.*")] == ["mine"]


@pytest.mark.parametrize(("line", "code"), [("--dry", 0), ("--board rpi44", 2), ("--model absent.tflite", 2)])
def test_nothing_is_written_by_a_dry_run_or_a_mistake(in_process, tmp_path, line, code):
    in_process("init", *line.split(), code=code)
    assert not (tmp_path / "nnship.yaml").exists()


def test_a_bare_smoke_then_runs_the_models(nnship, bundle, tmp_path):
    models.save(models.chain("RELU"), tmp_path)
    assert "model: chain.tflite" in nnship("init").out
    assert nnship("smoke").out.startswith("PASS  chain.tflite for rpi4 on emulator")
