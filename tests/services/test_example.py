"""The Python detector, from outside the repository to a service that stays up."""

import ast
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from support.applications import copy_example, replace_in
from support.cli import public_file
from support.waiting import until

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("bundle")]


def face_in(lines, name):
    found = [re.fullmatch(rf"{name}: face (\S+) at (\([^;]*\))", line) for line in lines]
    return next(((float(it[1]), ast.literal_eval(it[2])) for it in found if it), None)


def test_it_runs_survives_changes_and_is_rolled_back(on_board, board, log, tmp_path):
    project = copy_example(tmp_path, "detector")
    subprocess.run([sys.executable, "get_model.py"], cwd=project, check=True)
    first = on_board("deploy")
    assert first["judged"] == ["detector.tflite via delegate"] and first["warnings"] == []
    assert {"unit": "nnship-detector.service", "state": "running", "starts_at_boot": True}.items() <= first[
        "service"
    ].items()

    def detects(name):
        shutil.copy(public_file("models", "grace_hopper.bmp"), tmp_path / name)
        on_board("copy", "--put", name, "--to", "pictures")
        score, (left, top, right, bottom) = until(lambda: face_in(log(), name))
        assert score > 0.8 and 130 < left < 200 and 100 < top < 170 and 330 < right < 400 and 300 < bottom < 370

    detects("first.bmp")
    board.root(f"kill -9 {first['service']['pid']}")
    detects("killed.bmp")
    assert on_board("status")["service"]["restarts"] == 1
    assert any("status=9/KILL" in line for line in log())

    # Only root logs in until the picture has been seen, so it is the boot that has started the service.
    board.reboot()
    board.root("cd /home/pi/nnship/data/pictures; cp done/first.bmp .new; mv .new rebooted.bmp")
    until(lambda: "rebooted.bmp" in board.root("sleep 1; ls /home/pi/nnship/data/pictures/done"))
    assert until(lambda: face_in(log(), "rebooted.bmp")) and face_in(log(), "first.bmp")

    replace_in(project / "detector/__main__.py", "watching", "looking at")
    second = on_board("deploy")
    assert (second["sent_files"], second["smoked"], second["judged"]) == (
        ["detector/__main__.py", "manifest.json"],
        False,
        [],
    )
    until(lambda: any(line.startswith("looking at") for line in log()))
    with (project / "detector.tflite").open("ab") as model:
        model.write(bytes(16))
    third = on_board("deploy")
    assert third["sent_files"] == ["models/detector.tflite", "manifest.json"] and third["judged"]

    crash = '    __import__("time").sleep(5)\n    raise OSError("no camera")\n    for name, file'
    replace_in(project / "detector/__main__.py", "    for name, file", crash)
    message = on_board("deploy", code=5)["message"]
    assert "did not stay up" in message and "| OSError: no camera" in message
    assert f"{third['release']} is live again" in message
    assert on_board("status")["release"] == third["release"]
    detects("afterwards.bmp")

    Image.open(tmp_path / "first.bmp").save(tmp_path / "frame.jpg")
    on_board("copy", "--put", "frame.jpg")
    camera = ["python", "-m", "detector", "--camera", 'cat "$NNSHIP_DATA/frame.jpg"']
    ran = on_board("run", "--", "sh", "-c", '"$@"; true', "sh", *camera)
    assert face_in(ran["stdout"].splitlines(), "frame 1") and "the camera has stopped" in ran["stderr"]
