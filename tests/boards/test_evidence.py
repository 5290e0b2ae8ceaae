"""Evidence is a dated record. None of these tests asks that the shipped records be current."""

import json
import shutil
import subprocess
from dataclasses import replace
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest
from support import evidence as matrix

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.plan.plan import make_plan
from nnship.results.builds import EvidenceRecord
from nnship.workflows import evidence
from nnship.workflows.boards import list_boards
from nnship.workflows.evidence import WRITE_EVIDENCE, evidence_of, list_variants, read_records

BUNDLE = SimpleNamespace(sha256="5" * 64)


def git(folder, *arguments):
    settings = ("-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True).strip()


@pytest.fixture
def checkout(tmp_path, monkeypatch, empty_cache):
    """A git checkout of the records and the page, to which a Recorder writes."""
    root = tmp_path / "checkout"
    for module, name in ((evidence, "EVIDENCE"), (matrix, "PAGE")):
        copy = root / getattr(module, name).relative_to(paths.DATA)
        copy.parent.mkdir(parents=True)
        shutil.copy(getattr(module, name), copy)
        monkeypatch.setattr(module, name, copy)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(root, *arguments)
    monkeypatch.setenv(WRITE_EVIDENCE, "1")
    return root


@pytest.fixture
def recorded(checkout, rpi4):
    """The record of a run on rpi4 just now."""
    matrix.Recorder(checkout).board(make_plan(rpi4), BUNDLE, "cortex-a72", "")
    return read_records()["rpi4"]


def row(name):
    return next(each for each in list_boards() if each["name"] == name)


def change_record(name, **fields):
    records = read_records()
    evidence.EVIDENCE.write_text(json.dumps(records | {name: records[name] | fields}))


def test_every_shipped_record_is_whole_and_dated():
    for record in read_records().values():
        assert record.keys() - {"variant_of"} == EvidenceRecord.__required_keys__
        assert date.fromisoformat(record["date"]) and record["level"] != "listed"


def test_the_manual_and_boards_show_the_records(nnship, empty_cache):
    page = matrix.PAGE.read_text()
    assert page == matrix.page(read_records()), "run ./invoke evidence --only rpi4, and commit what it writes"
    rows = [[cell.strip(" `") for cell in line.split("|")] for line in page.splitlines() if line.startswith("| `")]
    listed = nnship("boards", "--json").json["boards"]
    assert {row[1]: row[5] for row in rows} == {each["name"]: each["evidence"] for each in listed}


def test_a_record_says_what_ran_and_when(checkout, rpi4):
    before, today = read_records(), datetime.now(UTC).date()
    matrix.Recorder(checkout).board(make_plan(rpi4), BUNDLE, "cortex-a72", "")
    record = read_records()["rpi4"]
    assert (record["commit"], record["uncommitted_changes"]) == (git(checkout, "rev-parse", "HEAD"), False)
    assert (record["bundle_sha256"], record["build_key"]) == (BUNDLE.sha256, make_plan(rpi4).build_key)
    assert today <= date.fromisoformat(record["date"]) <= datetime.now(UTC).date()
    assert read_records() == before | {"rpi4": record}
    assert f"{record['date']}, {record['commit'][:7]} |" in matrix.PAGE.read_text()


def test_boards_says_whether_a_record_is_current(recorded, rpi4):
    assert (row("rpi4")["evidence_current"], row("rpi4")["evidence_record"]) == (True, recorded)
    assert row("rpi4")["evidence_status"] == f"current ({recorded['date']})"
    assert evidence_of(make_plan(rpi4))["evidence_current"] is True
    change_record("rpi4", evidence_key="of another build")
    stale = row("rpi4")
    assert (stale["evidence"], stale["evidence_current"]) == ("emulated", False)
    assert stale["evidence_status"] == f"stale ({recorded['date']})"
    assert matrix.PAGE.read_text() == matrix.page(read_records())
    assert (row("android-arm64")["evidence"], row("android-arm64")["evidence_current"]) == ("listed", None)


def test_a_variant_is_current_until_what_it_varies_changes(checkout, rpi4, tmp_path):
    def current():
        return next(each["evidence_current"] for each in list_variants() if each["name"] == "mine")

    (tmp_path / "plugin.c").touch()
    plan = make_plan(replace(rpi4, name="mine", build_type="debug", plugins=(str(tmp_path / "plugin.c"),)))
    matrix.Recorder(checkout).variant("mine", "rpi4", plan, BUNDLE, "cortex-a72", "")
    record = read_records()["case:mine"]
    assert record["variant_of"] == {"board": "rpi4", "settings": {"build_type": "debug"}, "recipes": ["nnapi-plugins"]}
    assert record["build_key"] == plan.build_key and current() is True
    for other in ({"settings": {}}, {"recipes": []}, {"board": "withdrawn"}):
        change_record("case:mine", variant_of=record["variant_of"] | other)
        assert current() is False


@pytest.mark.parametrize("folder", ["board_profiles", "toolchains"])
def test_a_users_file_of_the_same_name_inherits_nothing(folder, recorded, tmp_path, monkeypatch):
    name = "rpi4.yaml" if folder == "board_profiles" else "debian12-arm64.yaml"
    (tmp_path / folder).mkdir()
    shutil.copy(paths.DATA / folder / name, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    assert make_plan(load_profile("rpi4")).build_key == recorded["build_key"]
    for found in (row("rpi4"), evidence_of(make_plan(load_profile("rpi4")))):
        assert (found["evidence"], found["evidence_record"]) == ("listed", None)


@pytest.mark.parametrize(
    "flags", [("--with", "onnx"), ("--glibc", "2.40"), ("--no-batch",), ("--debug-symbols",), ("--build-type", "debug")]
)
def test_a_profile_that_flags_adjust_inherits_nothing(flags, nnship, empty_cache):
    shown = nnship("show", "--board", "rpi4", *flags, "--json").json
    assert "rpi4" in read_records() and (shown["evidence"], shown["evidence_record"]) == ("listed", None)


def test_the_runs_own_output_is_no_uncommitted_change(recorded, checkout, rpi4):
    assert git(checkout, "status", "--porcelain") and matrix.checkout_state(checkout)[1] is False


@pytest.mark.parametrize("during", [False, True], ids=["before the run", "during the run"])
def test_uncommitted_changes_are_recorded(during, checkout, rpi4):
    early = matrix.Recorder(checkout)
    (checkout / "new.py").touch()
    (early if during else matrix.Recorder(checkout)).board(make_plan(rpi4), BUNDLE, "cortex-a72", "")
    assert read_records()["rpi4"]["uncommitted_changes"] is True
    assert "uncommitted changes" in row("rpi4")["evidence_status"]
    assert ", with uncommitted changes | cortex-a72 |" in matrix.PAGE.read_text()


def test_an_interrupted_write_erases_nothing(checkout, rpi4, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        matrix.Recorder(checkout).board(make_plan(rpi4), BUNDLE, "cortex-a72", "")
    assert git(checkout, "status", "--porcelain") == ""
