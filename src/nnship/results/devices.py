"""The results of probe, deploy, rollback, status, run, logs and copy. Each task gives one for each device."""

from typing import NotRequired, TypedDict

from nnship.results.applications import LogLine, ServiceState


class DeviceResult(TypedDict):
    """What every result says of its device."""

    device: str
    emulated: bool


class FailedDevice(TypedDict):
    """One of several devices that gave an error in place of a result."""

    device: str
    exit_code: int
    message: str
    hint: str


class CpuCluster(TypedDict):
    core: str
    cpus: tuple[int, ...]
    max_mhz: int | None


class OpenClProblem(TypedDict):
    cause: str
    message: str


class OpenClReport(TypedDict):
    state: str  # usable, unusable, absent or unknown
    problems: tuple[OpenClProblem, ...]
    driver: str


class ProbeResult(DeviceResult):
    model: str
    clusters: tuple[CpuCluster, ...]
    features: tuple[str, ...]
    abi: str
    libc: str
    glibc: str | None
    libstdcxx: str | None
    python: str | None
    page_size: int
    memory_mb: int
    os: str
    kernel: str
    prefix: str
    free_bytes: int | None
    mount_point: str
    mount_type: str
    mount_options: tuple[str, ...]
    android_api: int | None
    opencl: OpenClReport
    match: str | None  # the name of the known profile that fits
    profile: str  # the text of a profile for the device as it is
    saved: str | None
    buildable: bool
    warnings: list[str]


class ReleaseSummary(TypedDict):
    """A release on a board. Only its name and path are known if its record is damaged."""

    release: str
    path: str
    board: str | None
    application: str | None
    bundle_sha256: str | None
    previous: str | None
    deployed: str | None
    smoke_passed: str | None


class ListedRelease(ReleaseSummary):
    live: bool


class DeployResult(DeviceResult, ReleaseSummary):
    changed: bool
    smoked: bool
    pruned: list[str]
    health_checked: bool
    restarted: bool
    sent_files: list[str]
    sent_bytes: int
    judged: list[str]  # the project's models that gave right answers just now
    warnings: list[str]
    service: ServiceState | None


_Replaced = TypedDict("_Replaced", {"from": str})  # a class cannot have a field of that name


class RollbackResult(DeviceResult, ReleaseSummary, _Replaced):
    restarted: bool
    stopped: bool  # a program that the newer release had started
    service: ServiceState | None
    warnings: list[str]
    changes: list[str]  # to the board's system, since the release last passed its smoke test


class StatusResult(DeviceResult):
    prefix: str
    release: str | None
    releases: list[ListedRelease]
    damaged: list[str]
    changes: list[str]
    locked_by: str | None
    free_bytes: int | None
    data: str  # the folder that outlives releases
    service: ServiceState | None
    warnings: list[str]
    # Only with --health.
    healthy: NotRequired[bool]
    health_problem: NotRequired[str | None]


class RunResult(DeviceResult):
    release: str
    exit_code: int
    passed: bool
    # Only if the output was not passed on as it came.
    stdout: NotRequired[str]
    stderr: NotRequired[str]


class LogsResult(DeviceResult):
    unit: str | None
    lines: list[LogLine]


class CopyResult(DeviceResult):
    folder: str  # that was copied into
    files: list[str]  # below it
    bytes: int
