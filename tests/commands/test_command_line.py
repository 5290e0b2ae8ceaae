import json
import os
import pty
import subprocess
import sys

import pytest
from invoke import Context
from support.cli import ROOT

from nnship.build import events
from nnship.build.watch import Watcher
from nnship.commands.console import PlainProgress
from nnship.commands.frame import task
from nnship.commands.program import namespace

LIVE = """
from nnship.commands.console import progress_for_terminal
progress = progress_for_terminal()
with progress.step("[/usr/lib/x.so]"):
    progress.count("[relu]", 3, 9, 75)
    progress.note("[bold]note")
"""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("build", "no board was named"),
        ("build --board rpi44", "did you mean 'rpi4'?"),
        ("build --board rpi4 --jobs many", "--jobs: expected a whole number"),
        ("build --board rpi4 --engine dokcer", "did you mean 'docker'?"),
        ("build --board rpi4 --sources absent", "there is no folder absent"),
        ("build --board rpi4 --out /dev/null/out", "--out: cannot write"),
        ("audit --board rpi4", "nothing to audit"),
        ("smoke --board rpi4 --model absent.tflite", "there is no model file"),
        ("smoke --board rpi4 --report out.pdf", "unknown format"),
        ("smoke --board rpi4 --report out.trace.json", "only `bench`"),
        ("bench --board rpi4 --runs 0", "--runs: expected a whole number from 1"),
        ("bench --board rpi4 --cpus fast", "--cpus"),
        ("compare", "needs two stored runs"),
    ],
)
def test_bad_input_is_one_json_object_and_exit_2(nnship, empty_cache, arguments, words):
    result = nnship(*arguments.split(), "--json", code=2).json
    assert (result["schema"], result["ok"]) == (1, False)
    assert words in result["error"]["message"]
    assert result["error"]["hint"]
    assert not empty_cache.exists()


@pytest.mark.parametrize("arguments", ["--dry build --board rpi4", "bench --board rpi4 --dry", "--dry clean"])
def test_dry_changes_nothing(nnship, empty_cache, tmp_path, arguments):
    assert nnship(*arguments.split(), "--json").json["dry"]
    assert list(tmp_path.iterdir()) == []


def test_clean_keeps_compiled_objects_and_strangers_files(nnship, empty_cache):
    for name in ("builds", "objects", "locks", "mine"):
        (empty_cache / name).mkdir(parents=True)
        (empty_cache / name / "file").write_text("12345")
    assert nnship("clean", "--json").json["freed"] == [{"what": str(empty_cache / "builds"), "bytes": 5}]
    assert sorted(os.listdir(empty_cache)) == ["locks", "mine", "objects"]


def test_doctor_names_what_is_missing_and_the_remedy(nnship, tmp_path):
    bare = {"PATH": tmp_path, "DOCKER_HOST": f"unix://{tmp_path}/absent.sock", "NNSHIP_DEBIAN_MIRROR": ""}
    checks = nnship("doctor", "--json", env=bare, code=3).json["checks"]
    missing = {check["name"]: check["remedy"] for check in checks if check["status"] == "missing"}
    assert "NNSHIP_DEBIAN_MIRROR" in missing["Debian mirror"]


def test_a_fault_of_ours_is_exit_1_with_a_traceback(capsys):
    @task()
    def broken(call):
        raise KeyError("ours")

    with pytest.raises(SystemExit, match="1"):
        broken(Context(), json=True)
    printed = capsys.readouterr()
    assert json.loads(printed.out)["ok"] is False
    assert "Traceback" in printed.err


def test_the_wrapper_offers_the_same_tasks_from_any_folder(tmp_path):
    listed = subprocess.run([ROOT / "invoke", "--list", "-F", "json"], cwd=tmp_path, capture_output=True, check=True)
    assert {each["name"] for each in json.loads(listed.stdout)["tasks"]} == set(namespace.task_names)


def test_listing_the_tasks_loads_nothing_heavy():
    code = "import sys, nnship.commands.program; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "docker", "conan", "rich", "paramiko", "requests"} & set(loaded)


def test_plain_progress_has_counts_and_time_left(tmp_path, capsys, monkeypatch):
    with (tmp_path / "log").open("w") as log:
        watcher = Watcher(log, PlainProgress(), ["flatbuffers", "armnn"])
        events.emit("begin", package="armnn")
        events.log("a compiler's line")
        for done in (0, 25):
            events.emit("count", package="armnn", files=100, files_done=done, weight=100, weight_done=done)
        for second, line in zip((0, 0, 1000, 1030), capsys.readouterr().err.splitlines(), strict=True):
            monkeypatch.setattr("time.monotonic", lambda second=second: second)
            watcher.read(line)
    assert capsys.readouterr().err == "  armnn: 0/100\n  armnn: 25/100, about 1 min 33 s left\n"
    assert (tmp_path / "log").read_text() == "a compiler's line\n"


def test_a_log_names_each_step_that_ends(capsys, monkeypatch):
    """A first build has several under way at once."""
    progress = PlainProgress()
    monkeypatch.setattr("time.monotonic", lambda: 0)
    with progress.step("Fetching"):
        with progress.step("Unpacking"):
            monkeypatch.setattr("time.monotonic", lambda: 12)
        monkeypatch.setattr("time.monotonic", lambda: 30)
    assert capsys.readouterr().err.splitlines()[2:] == ["  Unpacking: done in 12 s", "  Fetching: done in 30 s"]


def test_a_log_does_not_repeat_a_count_that_stands_still(capsys):
    progress = PlainProgress()
    for phase in ("one: sending", "one: switching"):
        progress.count("devices", 0, 2)
        progress.count(phase, 1, 4)
    assert capsys.readouterr().err.splitlines() == ["  devices: 0/2", "  one: sending: 1/4", "  one: switching: 1/4"]


def test_live_progress_shows_text_as_it_is():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    subprocess.run([sys.executable, "-c", LIVE], stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    for text in ("[/usr/lib/x.so]", "[relu] 3/9, about 1 min 15 s left", "[bold]note"):
        assert text in shown


@pytest.mark.parametrize("words", ["boards", "show --board rpi4", "build --board rpi4 --dry"])
def test_a_task_with_little_to_do_imports_nothing_heavy(nnship, words):
    said = nnship(*words.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "yaml" in imported and not imported & {"chardet", "docker", "numpy", "paramiko", "requests"}
