"""Runner protocol 1. After a rollback, or with --live, today's host meets a released runner."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from frozen.release import RELEASE, assert_holds
from frozen.runner_jobs import COMPONENTS, INPUTS, JOBS, run_job, runner_command
from nnship.inference.routes import open_route

from nnship.devices.device import Outcome
from nnship.models.formats import load_model
from nnship.routes import armnn_messages
from nnship.routes.result import Settings, Timing
from nnship.routes.route import Job
from nnship.routes.runner import OlderRelease

RUNNER = RELEASE / "runner"
ROOT = "/home/pi/nnship/current"
REFUSALS = (
    "nnship-runner: {} is unknown, or lacks its value\n",
    "usage: nnship_runner [-h]\nnnship_runner: error: unrecognized arguments: {}\n",
)


class ReplayingDevice:
    """Answers as a released runner did, and keeps the command line and the files that it was sent."""

    name, emulated = "replay", False

    def __init__(self, recording, folder):
        self._recording, self._folder = recording, folder
        self.command = self.sent = None

    def run(self, argv, timeout):
        if list(argv) == [f"{ROOT}/bin/nnship-runner", "info"]:
            return Outcome(0, (RUNNER / "info.json").read_text(), "")
        if argv[:2] == ["test", "-x"]:  # for a runner that the release lacks
            return Outcome(1, "", "")
        if "run" not in argv:
            assert argv[0] == "python3"
            return Outcome(0, "3.11\n", "")
        if unknown := next((word for word in argv if word in ("--batch", "--sustain", "--gemm")), None):
            return Outcome(2, "", REFUSALS[self._recording.name == "delegate"].format(unknown))
        self.command, self.sent = runner_command(argv, ROOT, argv[-1]), files_in(Path(argv[-1]))
        shutil.copytree(self._recording / "out", Path(argv[-1], "out"), dirs_exist_ok=True)
        return Outcome(0, "", "")

    def put(self, local, remote):
        shutil.copytree(local, remote, dirs_exist_ok=True)

    def get(self, remote, names, local):
        for name in names:
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if Path(remote, name).is_dir() else shutil.copy)(Path(remote, name), local / name)

    def scratch(self):
        return nullcontext(str(self._folder))


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_any_order(command):
    """The program, and its options with their values, which the runners take in any order."""
    groups, words = [], iter(command[1:])
    for word in words:
        takes_value = word.startswith("--") and word not in ("--fp16", "--fast-math")
        groups.append((word, next(words)) if takes_value else (word,))
    return command[0], sorted(groups)


@pytest.fixture
def replay(rpi4, tmp_path):
    def run(name):
        device = ReplayingDevice(RUNNER / name, tmp_path)
        route = open_route(JOBS[name][0], rpi4.adjusted(COMPONENTS), device, ROOT)
        return device, run_job(name, route, RUNNER / name / "model.tflite")

    return run


@pytest.mark.parametrize("name", JOBS)
def test_the_host_sends_what_the_released_runner_took(replay, name):
    device, _ = replay(name)
    assert in_any_order(device.command) == in_any_order((RUNNER / name / "command.txt").read_text().split())
    released = files_in(RUNNER / name)
    assert device.sent == {path: data for path, data in released.items() if path.startswith(("in/", "model."))}


@pytest.mark.parametrize("name", JOBS)
def test_the_host_reads_what_the_released_host_read(replay, name):
    _, run = replay(name)
    released = json.loads((RUNNER / name / "as-read.json").read_text())
    if failure := released["failure"]:  # the release passed Arm NN's own wording on
        failure["cause"] = armnn_messages.plain(failure["cause"])
    assert_holds(run, released)


@pytest.mark.parametrize(
    ("name", "placed"),
    [
        ("parser", {"RELU": "CpuAcc", "CEIL": "CpuRef", "TANH": "CpuAcc"}),
        ("delegate", {"RELU": "CpuAcc", "CEIL": "XNNPACK", "TANH": "CpuAcc"}),
        ("nnapi", {"RELU": "CpuAcc", "TANH": "CpuAcc"}),
    ],
)
def test_the_answers_and_placements_are_the_models(replay, name, placed):
    _, run = replay(name)
    for values, (answer,) in zip(INPUTS, run.outputs, strict=True):
        positive = np.maximum(values, 0)
        np.testing.assert_allclose(answer, np.tanh(np.ceil(positive) if "CEIL" in placed else positive), atol=1e-3)
    assert {layer.type: layer.backend for layer in run.layers if layer.operator is not None} == placed
    assert (run.failure, len(run.times_ms)) == (None, 3)


def test_a_failure_keeps_its_stage_and_cause(replay):
    _, run = replay("parser-failure")
    assert (run.failure.stage, run.failure.crashed, run.outputs) == ("parse", False, [])
    assert "ROUND" in run.failure.cause


@pytest.mark.parametrize("name", ["parser", "delegate"])
def test_the_released_runners_backends_are_read(rpi4, tmp_path, name):
    route = open_route(name, rpi4.adjusted(COMPONENTS), ReplayingDevice(RUNNER / name, tmp_path), ROOT)
    assert sorted(route.backends()) == ["CpuAcc", "CpuRef"]


@pytest.mark.parametrize("name", ["parser", "delegate"])
def test_an_option_that_the_released_runner_lacks_is_left_out_or_named(rpi4, tmp_path, name):
    route = open_route(name, rpi4.adjusted(COMPONENTS), ReplayingDevice(RUNNER / name, tmp_path), ROOT)
    jobs = [Job(load_model(RUNNER / name / "model.tflite"), [(values,) for values in INPUTS])]
    (run,) = route.run(jobs, Settings(("CpuAcc",)), Timing(batch=400))
    assert (run.failure, len(run.outputs)) == (None, len(INPUTS))
    with pytest.raises(OlderRelease, match="older than --sustain"):
        route.run(jobs, Settings(("CpuAcc",)), Timing(sustain=5))
    with pytest.raises(OlderRelease, match="older than --gemm"):
        route.run(jobs, Settings(("CpuAcc",), gemm="hybrid"))
