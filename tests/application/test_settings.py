"""`application` in nnship.yaml, and the files that it names."""

from pathlib import Path

import pytest
from support.applications import copy_example, write_project

from nnship.errors import InputError
from nnship.workflows import payload
from nnship.workflows.application import checked_inputs
from nnship.workflows.project import load_project


def application(folder, text):
    (folder / "nnship.yaml").write_text(f"schema: 1\n{text}")
    (folder / "CMakeLists.txt").touch()
    return load_project(folder).application


def test_only_a_health_command_is_needed(tmp_path):
    (folder := tmp_path / "Door bell_2").mkdir()
    found = application(folder, "models: [{path: m/a.tflite, labels: l.txt}]\napplication: {health: true}")
    assert (found.name, found.source, found.health) == ("Door-bell-2", folder, "true")
    assert found.models == (Path("m/a.tflite"), Path("l.txt"))


def test_settings_as_people_write_them(tmp_path):
    found = application(
        tmp_path,
        """Application:
  CMake: app\\CMakeLists.txt
  Build-Type: debug
  options: {Foo_DIR: "", LIST: [a, b], "ON_:BOOL": ON}
  packages: libstb-dev, libstdc++6
  health: [check, "it's", $HOME]
""",
    )
    assert (found.source, found.build_type) == (tmp_path / "app", "Debug")
    assert found.options == {"Foo_DIR": "", "LIST": "a;b", "ON_:BOOL": "ON"}
    assert found.packages == ("libstb-dev", "libstdc++6")
    assert found.health == "check 'it'\"'\"'s' '$HOME'"


def test_every_mistake_is_named_with_its_line(tmp_path):
    with pytest.raises(InputError) as caught:
        application(tmp_path, "application:\n  helth: x\n  name: a/b\n  files: [../up]\n  packages: [-o]\n  timeout: 0")
    problems = [line.partition("nnship.yaml:")[2] for line in caught.value.message.splitlines()]
    assert [int(line[0]) for line in problems] == [2, 3, 4, 5, 6, 7]
    assert "'health' is missing" in problems[0] and "did you mean 'health'" in problems[1]


def test_models_and_files_get_their_places(tmp_path):
    for name in ("deep/m.tflite", "data/a/b.txt", "data/.git/HEAD", "target"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "data/link").symlink_to(tmp_path / "target")
    found = checked_inputs(application(tmp_path, "application: {health: x, models: deep/m.tflite, files: data/}"))
    assert {name: path.read_text() for name, path in found.items()} == {
        "models/m.tflite": "deep/m.tflite",
        "data/a/b.txt": "data/a/b.txt",
        "data/link": "target",
    }
    assert not found["data/link"].is_symlink()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("models: [none.tflite]", "there is no file"),
        ("models: [lfs.tflite]", "Git LFS pointer"),
        ("models: [a/m, b/m]", "would both be models/m"),
        ("files: [empty]", "is empty"),
        ("files: [a]", "over 2 files"),
        ("cmake: b", "no CMakeLists.txt"),
    ],
)
def test_bad_files_are_refused(tmp_path, monkeypatch, setting, cause):
    monkeypatch.setattr(payload, "MOST_FILES", 2)
    for name in ("a", "b", "empty"):
        (tmp_path / name).mkdir()
    for name in ("a/m", "a/n", "a/o", "b/m"):
        (tmp_path / name).touch()
    (tmp_path / "lfs.tflite").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match=cause):
        checked_inputs(application(tmp_path, f"application: {{health: x, {setting}}}"))


def test_a_missing_model_costs_no_build(nnship, tmp_path, empty_cache):
    write_project(tmp_path, models=["none.tflite"])
    assert "`application.models`: there is no file" in nnship("build", code=2).err
    assert not empty_cache.exists()


def test_dry_names_the_application_and_changes_nothing(nnship, tmp_path, empty_cache):
    before = sorted(write_project(tmp_path).rglob("*"))
    assert "hello" in nnship("build", "--dry").out
    assert sorted(tmp_path.rglob("*")) == before


def test_the_example_is_a_valid_project(tmp_path):
    found = load_project(copy_example(tmp_path)).application
    assert found.health.split()[2] in checked_inputs(found)
