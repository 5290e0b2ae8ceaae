"""The one JSON object that each task prints under --json.

A task fills its object as it works, and prints what it has after a failure too. So any field may be absent, apart
from `schema` and `ok`, which are added as it is printed.
"""

from pathlib import Path
from typing import TypedDict

from nnship.results import builds, conversion, devices, flash, host, models, qualify


class ErrorJson(TypedDict):
    message: str
    hint: str


class TaskJson(TypedDict, total=False):
    """What every task's object may hold."""

    schema: int
    ok: bool
    error: ErrorJson
    dry: bool
    steps: list[str]  # what --dry left undone


class FleetJson(TaskJson, total=False):
    """What a task adds when some of several devices fail."""

    failed: list[devices.FailedDevice]
    skipped: list[str]  # left alone, because a canary failed


class PlansJson(TaskJson, total=False):
    """What a task adds that plans for `--board all`."""

    skipped: list[builds.SkippedBoard]


class BoardsJson(TaskJson, total=False):
    boards: list[builds.BoardRow | builds.BrokenBoardRow]
    variants: list[builds.VariantRow]


class ShowJson(TaskJson, total=False):
    """Every plan, and beside them the fields of the first."""

    plans: list[builds.ShownPlan]
    board: builds.ShownProfile
    evidence: str
    evidence_current: bool | None
    evidence_status: str
    evidence_record: builds.EvidenceRecord | None
    build_key: str
    toolchain: builds.ShownToolchain
    emulator_cpu: str | None
    compiler_flags: list[builds.ShownChoice]
    linker_flags: list[builds.ShownChoice]
    packages: list[builds.ShownPackage]


class AuditJson(TaskJson, total=False):
    findings: list[host.FindingRow]
    files: int


class BuildJson(PlansJson, total=False):
    bundles: list[builds.BundleRow]


class GatherJson(PlansJson, total=False):
    folder: Path
    bytes: int


class Matrix(TypedDict):
    include: list[builds.MatrixJob]


class MatrixJson(PlansJson, total=False):
    matrix: Matrix


class PushJson(PlansJson, total=False):
    pushed: list[builds.PushedRow]


class DoctorJson(TaskJson, total=False):
    checks: list[host.CheckRow]


class InitJson(TaskJson, total=False):
    path: Path
    boards: list[str]
    devices: list[str]
    models: list[str]
    left_out: list[host.LeftOutModel]
    warnings: list[str]


class CleanJson(TaskJson, total=False):
    freed: list[host.FreedRow]


class ProbeJson(FleetJson, total=False):
    results: list[devices.ProbeResult]


class DeployJson(FleetJson, total=False):
    results: list[devices.DeployResult]


class RollbackJson(FleetJson, total=False):
    results: list[devices.RollbackResult]


class StatusJson(FleetJson, total=False):
    results: list[devices.StatusResult]


class RunJson(FleetJson, total=False):
    results: list[devices.RunResult]


class LogsJson(FleetJson, total=False):
    results: list[devices.LogsResult]


class CopyJson(FleetJson, total=False):
    results: list[devices.CopyResult]


class VirtualJson(TaskJson, total=False):
    running: bool
    board: str
    ports: dict[str, int]  # by server
    ssh_config: Path
    systemd: bool


class FlashJson(FleetJson, flash.WriteResult, total=False):
    disks: list[flash.DiskResult]  # with --list
    results: list[flash.EnrollmentResult]  # with --wait


class CheckJson(TaskJson, total=False):
    """Every result, and beside them the layers and partitions of the first."""

    layers: list[models.PlacedLayer]
    partitions: list[models.BackendSpan]
    results: list[models.CheckResult]


class ConvertJson(TaskJson, total=False):
    result: conversion.ConvertResult


class SmokeJson(FleetJson, total=False):
    results: list[models.RunResult]


class BenchJson(SmokeJson, total=False):
    stored: Path
    verdicts: list[models.RouteVerdict]  # with several --via


class TuneJson(FleetJson, total=False):
    results: list[models.TuneResult]


class CompareJson(TaskJson, total=False):
    comparisons: list[models.Comparison]


class QualifyJson(FleetJson, total=False):
    results: list[qualify.QualifyResult]


TASK_JSON: dict[str, type] = {
    "audit": AuditJson,
    "bench": BenchJson,
    "boards": BoardsJson,
    "build": BuildJson,
    "check": CheckJson,
    "clean": CleanJson,
    "compare": CompareJson,
    "convert": ConvertJson,
    "copy": CopyJson,
    "deploy": DeployJson,
    "doctor": DoctorJson,
    "evidence": TaskJson,
    "flash": FlashJson,
    "gather": GatherJson,
    "init": InitJson,
    "logs": LogsJson,
    "matrix": MatrixJson,
    "probe": ProbeJson,
    "push": PushJson,
    "qualify": QualifyJson,
    "rollback": RollbackJson,
    "run": RunJson,
    "shell": TaskJson,
    "show": ShowJson,
    "smoke": SmokeJson,
    "status": StatusJson,
    "test": TaskJson,
    "tune": TuneJson,
    "virtual": VirtualJson,
}
