"""The client of runner protocol 1, and the base of the routes that speak it. docs/runner.md has the protocol."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.devices.device import Device, Outcome, describe_signal
from nnship.devices.software_gpu import SoftwareGpuEmulator, does_not_start
from nnship.errors import CheckError, DeviceError, disk_full
from nnship.files import is_full, temporary_directory
from nnship.models.model import Model
from nnship.progress import Progress
from nnship.results.runner import RunnerResult
from nnship.routes.result import Layer, Run, Settings, Timing
from nnship.routes.route import UNTIMED, BaseRoute, Job, Payload, Route
from nnship.routes.runner_files import MODEL_FILE, LayerReader, armnn_layers, read_run, write_job

PROTOCOL = 1
_LONGEST_WAIT = 20 * 24 * 3600  # what poll() can count in milliseconds
# How the released runners, in C++ and in Python, refuse an option that was added later.
_UNKNOWN_OPTION = re.compile(r"(?:nnship-runner|unrecognized arguments): (--(?:batch|sustain|gemm))\b")


class OlderRelease(DeviceError):
    """The release on a device was built before nnship had a flag, and cannot serve it."""


def older_release(device: Device, flag: str) -> OlderRelease:
    return OlderRelease(
        f"the release on {device.name} is older than {flag}",
        f"deploy a bundle that this nnship built, or leave out {flag}",
    )


@dataclass(frozen=True)
class RunnerClient:
    device: Device
    command: Callable[[list[str]], list[str]]  # from the runner's arguments to the whole command line
    refusal: re.Pattern[str]  # finds in the runner's messages who refused a layer, for what types, and why
    layers: LayerReader = armnn_layers

    def backends(self) -> list[str]:
        outcome = self.device.run(self.command(["info"]), timeout=60)
        check_started(self.device, outcome)
        info = json.loads(outcome.stdout.splitlines()[-1])
        if info["protocol"] != PROTOCOL:
            raise DeviceError(
                f"the runner on {self.device.name} speaks protocol {info['protocol']}, and this nnship {PROTOCOL}",
                "use the nnship that built that bundle, or build a new bundle",
            )
        return list(info["backends"])

    def run(self, jobs: Sequence[tuple[Job, Payload]], settings: Settings, timing: Timing) -> list[Run]:
        """Runs jobs that all have the same number of cases, in one round trip."""
        if not jobs:
            return []
        with temporary_directory() as temporary, self.device.scratch() as remote:
            sent, received = Path(temporary, "sent"), Path(temporary, "received")
            folders = {str(number): pair for number, pair in enumerate(jobs)}
            for name, (job, payload) in folders.items():
                write_job(job, payload, sent / name)
            self.device.put(sent, remote)
            (cases,) = {len(job.cases) for job, _ in jobs}
            steps = len(jobs) * (5 + cases + timing.warmup + timing.runs + timing.profiled_runs)
            argv = self.command(["run", *_flags(settings, timing, cases), *(f"{remote}/{name}" for name in folders)])
            seconds = 60 + steps * settings.timeout + len(jobs) * timing.sustain
            outcome = self.device.run(argv, min(seconds, _LONGEST_WAIT))
            if is_full(Path(temporary)):  # the emulator's runner writes there, and would take the blame
                raise disk_full(Path(temporary).parent)
            if outcome.code and (unknown := _UNKNOWN_OPTION.search(outcome.stderr)):
                if unknown[1] == "--batch":  # it only saves time
                    return self.run(jobs, settings, replace(timing, batch=1))
                raise older_release(self.device, unknown[1])
            check_started(self.device, outcome)
            wanted = [f"{name}/out" for name in folders]
            wanted += [f"{name}/{MODEL_FILE}" for name, (job, _) in folders.items() if job.read_back]
            self.device.get(remote, wanted, received)
            runs = [
                read_run(*pair, received / name, settings, self.refusal, self.layers) for name, pair in folders.items()
            ]
        # The CPU's answer would otherwise pass for the GPU's.
        if isinstance(self.device, SoftwareGpuEmulator) and (reason := dict(runs[0].unavailable).get("GpuAcc")):
            raise does_not_start(reason)
        return runs


class RunnerRoute(BaseRoute):
    """A route through a runner in the bundle."""

    program: str  # its path in the bundle
    refusal = re.compile(r"refused by ([^:]+): ()(.*)", re.S)

    def __init__(self, device: Device, root: str) -> None:
        self._device, self._root = device, root

    @classmethod
    def open(cls, board: Profile, device: Device, root: str, progress: Progress) -> Route:
        return cls(device, root)

    @classmethod
    def read_layers(cls, model: Model, result: RunnerResult, profile: str, skip: int) -> tuple[Layer, ...]:
        """Gives the model's operators their backends and times. The first `skip` profiled runs do not count."""
        return armnn_layers(model, result, profile, skip)

    def backends(self) -> list[str]:
        return self._client().backends()

    def run(self, jobs: Sequence[Job], settings: Settings, timing: Timing = UNTIMED) -> list[Run]:
        payloads = [self.payload(job.model) for job in jobs]
        sendable = [(job, payload) for job, payload in zip(jobs, payloads, strict=True) if not payload.refusal]
        runs = iter(self._client().run(sendable, settings, timing))
        return [Run(payload.refusal) if payload.refusal else next(runs) for payload in payloads]

    def _client(self) -> RunnerClient:
        return RunnerClient(self._device, self._command, self.refusal, self.read_layers)

    def _command(self, arguments: list[str]) -> list[str]:
        return [f"{self._root}/{self.program}", *arguments]


def check_started(device: Device, outcome: Outcome, program: str = "the runner") -> None:
    if outcome.code == 0:
        return
    if outcome.timed_out:
        cause = "it did not answer in time"
    elif outcome.code > 128:
        cause = f"it died of {describe_signal(outcome.code - 128)}"
    else:
        cause = "".join(outcome.stderr.strip().splitlines()[-1:]) or f"exit code {outcome.code}"
    if "No space left" in cause:
        raise DeviceError(f"{device.name} has no space left", "free some space there, then run this again")
    raise CheckError(
        f"{program} does not work on {device.name}: {cause}",
        "check that the profile describes this board; `audit` tells why a file would not load",
    )


def _flags(settings: Settings, timing: Timing, cases: int) -> list[str]:
    values = {
        "protocol": PROTOCOL,
        "backends": ",".join(settings.backends),
        "cases": cases,
        "threads": settings.threads,
        "cpus": settings.cpus,
        "timeout": settings.timeout,
        "warmup": timing.warmup,
        "runs": timing.runs,
        "profiled-runs": timing.profiled_runs and timing.profiled_runs + 1,
    }
    if timing.batch > 1:  # a released runner lacks these options
        values["batch"] = timing.batch
    if timing.sustain:
        values["sustain"] = timing.sustain
    if settings.gemm != "auto":
        values["gemm"] = settings.gemm
    switches = [flag for flag, on in (("--fp16", settings.fp16), ("--fast-math", settings.fast_math)) if on]
    return [word for name, value in values.items() for word in (f"--{name}", str(value))] + switches
