"""The data folder, and what becomes of programs and files as releases come and go, on a board with no systemd."""

import os
import shutil

import pytest
from frozen.release import RELEASE
from support.applications import write_project
from support.rig import with_payload
from support.wheels import write_python_project

NAME = "it's $(touch pwned) é.txt"


@pytest.fixture
def once(on_board):
    return lambda *arguments, **how: on_board(*arguments, **how)["results"][0]


@pytest.mark.parametrize("device", ["virtual", "virtual-dropbear"])
def test_files_go_to_the_data_folder_and_back(on_board, once, rig, prefix, tmp_path, device):
    (tmp_path / "pictures/deep").mkdir(parents=True)
    (tmp_path / "pictures/deep" / NAME).write_bytes(data := os.urandom(70_000))
    (tmp_path / "-rf").write_text("old")
    sent = once("copy", "--put", "pictures", "--put", "./-rf", "--to", "in", device=device)
    assert (sent["files"], sent["bytes"]) == (["in/-rf", f"in/pictures/deep/{NAME}"], 70_003)
    assert rig.root(f"ls -A {prefix}/data; touch -d @1700000000 {prefix}/data/in/-rf") == "in\n"
    assert once("copy", "--get", ".", "--to", "back", device=device)["files"] == sent["files"]
    assert (tmp_path / "back/in/pictures/deep" / NAME).read_bytes() == data
    assert (os.listdir(tmp_path / "back"), (tmp_path / "back/in/-rf").stat().st_mtime) == (["in"], 1_700_000_000)
    assert f"has no {prefix}/data/none" in on_board("copy", "--get", "none", device=device, code=2)["error"]["message"]


def test_each_of_several_boards_gets_a_folder(on_board, rig, prefix, tmp_path):
    rig.root(f"mkdir -p {prefix}/data; echo seen >{prefix}/data/log")
    on_board("copy", "--get", "log", "--device", "root@virtual")
    assert [(tmp_path / name / "log").read_text() for name in ("virtual", "root@virtual")] == ["seen\n"] * 2


def test_with_no_systemd_restart_serves_and_rollback_stops_what_it_started(on_board, once, rig, old, prefix, tmp_path):
    start = 'sleep 6000 >/dev/null 2>&1 &\necho $! >"$NNSHIP_DATA/pid"'
    write_project(tmp_path, service="hello", restart=start)
    first = once("deploy")
    assert (first["restarted"], first["service"]) == (True, None) and "no systemd" in first["warnings"][0]
    assert "has no systemd" in on_board("logs", code=4)["error"]["message"]
    running = f"cat /proc/$(cat {prefix}/data/pid)/cmdline 2>/dev/null || true"
    bystander = rig.root("sleep 6000 >/dev/null 2>&1 & echo $!").strip()
    assert rig.root(running)
    back = once("rollback")
    assert (back["release"], back["stopped"], back["warnings"], rig.root(running)) == (old, True, [], "")
    rig.root(f"kill {bystander}")  # which fails if it is gone


def test_pruning_moves_what_was_left_in_a_release_to_the_data_folder(once, rig, old, prefix, variant):
    leave = 'mkdir .out; echo one >"$1"; echo two >.out/b; echo three >lib/c; echo four >"$NNSHIP_DATA/kept"'
    once("run", "--", "sh", "-ec", leave, "sh", NAME)
    result = once("deploy", "--bundle", variant(with_payload(1, 100)).path, "--keep", 1)
    assert result["pruned"] == [old] and f"{prefix}/data/rescued/{old}" in result["warnings"][0]
    found = rig.root(f"cd {prefix}/data; find . -type f").splitlines()
    assert set(found) == {"./kept", *(f"./rescued/{old}/{name}" for name in (NAME, ".out/b", "lib/c"))}


def test_a_moved_prefix_runs_and_is_named_and_mended(once, rig, old, prefix):
    once("deploy")
    rig.root(f"mv {prefix} {prefix}-moved")
    there = {"prefix": f"{prefix}-moved"}
    assert "CpuAcc" in once("run", "--", "nnship-runner", "info", **there)["stdout"]
    assert "has been moved" in once("status", **there)["warnings"][0]
    assert not once("deploy", **there)["changed"]
    assert once("status", **there)["warnings"] == []  # and its exit code says that env.sh has the right hash
    sourced = rig.root(f". {prefix}-moved/current/env.sh; command -v nnship-runner; rm -r {prefix}-moved")
    assert sourced == f"{prefix}-moved/releases/{old}/bin/nnship-runner\n"


def test_python_is_missed_before_anything_is_sent(on_board, rig, bundle, prefix, tmp_path):
    write_python_project(tmp_path)
    error = on_board("deploy", code=4)["error"]
    assert "has no python3" in error["message"] and "--systemd" in error["hint"]
    rig.root(f"[ ! -e {prefix} ]")


def test_the_first_releases_releases_are_listed_gone_back_to_and_pruned(once, rig, bundle, prefix, tmp_path):
    shutil.copytree(RELEASE / "on-a-board", tmp_path / "board", symlinks=True)
    first, second = sorted(os.listdir(tmp_path / "board/releases"))
    rig.put(tmp_path / "board", prefix)
    rig.root(f"chown -R pi {prefix}")
    assert [each["release"] for each in once("status")["releases"]] == [second, first]
    assert once("rollback")["release"] == first
    assert once("rollback", "--to", 2)["restarted"]
    assert once("run", "--", "sh", "-c", 'echo "$NNSHIP_DATA"')["stdout"] == f"{prefix}/data\n"
    result = once("deploy", "--no-application", "--keep", 1)
    assert (sorted(result["pruned"]), rig.root(f"ls -A {prefix}/data; rm -r {prefix}")) == ([first, second], "")
