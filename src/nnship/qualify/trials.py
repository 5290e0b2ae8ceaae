"""Runs nnship-qualify on a device, and holds its answers against the cases' own."""

import json
import signal
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, Protocol, TypedDict, TypeVar

from nnship.bundle.layout import QUALIFIER
from nnship.devices.device import Device, describe_signal
from nnship.files import temporary_directory
from nnship.qualify.case import Case
from nnship.qualify.case_file import case_file
from nnship.qualify.released_case_file import REFUSAL, released_case_file
from nnship.results.qualify import NnapiDevice, Usage
from nnship.routes.runner import check_started

TOGETHER = "all devices"
CPU_DEVICE = "nnapi-reference"
_DEVICE_TYPES = ("unknown", "other", "cpu", "gpu", "accelerator")
# The program gives up on a hung runtime by itself, so this only guards against a lost device.
_PATIENCE = 6 * 3600


class _ListedDevice(TypedDict):
    name: str
    version: str
    type: int
    feature_level: int


class Line(TypedDict, total=False):
    """One line that nnship-qualify prints."""

    devices: list[_ListedDevice]
    run: int
    supported: bool
    placed: list[str]
    used: list[str]
    shapes: list[list[int]]
    answers: list[list[str]]  # for each sample, each output in hexadecimal
    usage: Usage
    executions: int
    wrong: int
    failed: int
    first_failure: str
    seconds: float
    victim_exit: int
    error: str
    exit: int


class Triable(Protocol):
    """A model, its inputs, and the judge of its answer."""

    @property
    def name(self) -> str: ...

    @property
    def must_fail(self) -> bool: ...

    def packed(self) -> bytes: ...

    def problem(self, answer: Sequence[bytes], shapes: Sequence[Sequence[int]] = ()) -> str | None: ...


AnyCase = TypeVar("AnyCase", bound=Triable)


@dataclass(frozen=True)
class Attempt(Generic[AnyCase]):
    """One case on one NNAPI device, or on all of them together."""

    case: AnyCase
    device: str
    supported: bool
    problem: str | None = None
    placed: tuple[str, ...] = ()  # the device of each operation, if all are planned before the run
    used: tuple[str, ...] = ()  # the devices that ran a part of it, fastest first
    fault: Literal["wrong", "failed", "crashed"] = "wrong"  # the kind of its problem, if it has one


@dataclass(frozen=True)
class Coverage(Generic[AnyCase]):
    devices: list[NnapiDevice]
    attempts: list[Attempt[AnyCase]]
    problems: list[str]


@dataclass(frozen=True)
class Stressed:
    executions: int = 0
    wrong: int = 0
    failed: int = 0
    usage: list[Usage] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Trials:
    def __init__(self, device: Device, root: str) -> None:
        self.device = device
        self._program = f"{root}/{QUALIFIER}"
        self.log = ""  # what the runtime wrote in the latest trial
        self.is_older = False  # whether a trial has met the program of release 0.1.0, which gives no shapes or `used`

    def cover(self, cases: Sequence[AnyCase]) -> Coverage[AnyCase]:
        lines = self._run("cover", [case.packed() for case in cases])
        devices = [_described(each) for each in next((line["devices"] for line in lines if "devices" in line), [])]
        names = [*(device["name"] for device in devices), TOGETHER]
        runs = {line["run"]: line for line in lines if "run" in line}
        problems = _process_problems([line for line in lines if "run" not in line])
        attempts = []
        for number, case in enumerate(cases if not problems else ()):
            for place, name in enumerate(names):
                line = runs.get(number * len(names) + place) or Line(error="it gave no answer", exit=0)
                attempts.append(_judged(case, name, Line(shapes=[], used=[]) | line if self.is_older else line))
        problems += [f"{each.case.name} on {each.device}: {each.problem}" for each in attempts if each.problem]
        return Coverage(devices, attempts, problems)

    def stress(self, samples: Sequence[Case], threads: int, executions: int, seconds: int = 0) -> Stressed:
        """Runs under load. The device compares each answer with one that it gave alone, which is judged here."""
        lines = self._run("stress", [samples[0].packed(samples)], threads, executions, seconds, lasting=seconds)
        merged: Line = {}
        for line in lines:
            merged.update(line)
        problems = _process_problems(lines) + _wrong_answers(samples, merged)
        done, wrong, failed = merged.get("executions", 0), merged.get("wrong", 0), merged.get("failed", 0)
        if wrong:
            problems.append(f"{wrong} of {done} executions gave a wrong answer")
        if failed:
            problems.append(f"{failed} of {done} executions failed: {merged['first_failure']}")
        if done < executions and not problems:
            problems.append(f"only {done} of {executions} executions ran")
        return Stressed(done, wrong, failed, [line["usage"] for line in lines if "usage" in line], problems)

    def recover(self, samples: Sequence[Case], rounds: int) -> tuple[list[float], list[str]]:
        """The seconds from each kill to right answers from a new process, and the problems."""
        lines = self._run("recover", [samples[0].packed(samples)], rounds)
        answered = [line for line in lines if "answers" in line]
        problems = _process_problems(lines) + [each for line in answered for each in _wrong_answers(samples, line)]
        if sum(line.get("victim_exit") == 128 + signal.SIGKILL for line in lines) != rounds:
            problems.append("a process ended before it could be killed")
        if len(answered) != rounds:
            problems.append(f"a new process answered after only {len(answered)} of {rounds} kills")
        return [line["seconds"] for line in answered], list(dict.fromkeys(problems))

    def _run(self, trial: str, packed: Sequence[bytes], *numbers: int, lasting: int = 0) -> list[Line]:
        with temporary_directory() as local, self.device.scratch() as remote:
            Path(local, "cases").write_bytes((released_case_file if self.is_older else case_file)(packed))
            self.device.put(Path(local), remote)
            argv = [self._program, trial, f"{remote}/cases", *map(str, numbers)]
            outcome = self.device.run(argv, _PATIENCE + lasting)
        if outcome.code and REFUSAL in outcome.stderr and not self.is_older:
            self.is_older = True
            return self._run(trial, packed, *numbers, lasting=lasting)
        check_started(self.device, outcome, "nnship-qualify")
        self.log = outcome.stderr
        # A crash can cut a line short, and a plug-in may print.
        return [json.loads(line) for line in outcome.stdout.splitlines() if line.startswith('{"') and _is_json(line)]


def _judged(case: AnyCase, device: str, line: Line) -> Attempt[AnyCase]:
    if "exit" in line:
        return Attempt(case, device, True, _process_problems([line])[0], fault="crashed")
    if not line.get("supported", True):
        return Attempt(case, device, False)
    if "error" in line:
        return Attempt(case, device, True, None if case.must_fail else line["error"], fault="failed")
    problem = case.problem([bytes.fromhex(output) for output in line["answers"][0]], line["shapes"])
    return Attempt(case, device, True, problem, tuple(line["placed"]), tuple(line["used"]))


def _described(device: _ListedDevice) -> NnapiDevice:
    kind = dict(enumerate(_DEVICE_TYPES)).get(device["type"], "unknown")
    return {
        "name": device["name"],
        "version": device["version"],
        "type": kind,
        "feature_level": device["feature_level"],
    }


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _process_problems(lines: Sequence[Line]) -> list[str]:
    def death(code: int) -> str:
        if code == 128 + signal.SIGALRM:
            return "the process hung"
        return f"the process died of {describe_signal(code - 128) if code > 128 else f'exit code {code}'}"

    return [line.get("error") or death(line["exit"]) for line in lines if line.get("error") or line.get("exit")]


def _wrong_answers(samples: Sequence[Case], line: Line) -> list[str]:
    pairs = zip(samples, line["answers"], strict=True) if "answers" in line else ()
    problems = (case.problem([bytes.fromhex(output) for output in answer]) for case, answer in pairs)
    return [problem for problem in problems if problem][:1]
