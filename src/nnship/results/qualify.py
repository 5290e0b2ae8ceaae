"""The results of qualify. docs/qualify.md explains each check."""

from typing import NotRequired, TypedDict


class NnapiDevice(TypedDict):
    name: str
    type: str
    version: str
    feature_level: int


class DeviceCoverage(NnapiDevice):
    right: int
    of: int


class OperationCoverage(TypedDict):
    operation: str
    type: str
    verdict: str
    devices: dict[str, str]  # each NNAPI device's own verdict


class Usage(TypedDict):
    seconds: float
    executions: int
    heap_kb: int
    resident_kb: int
    descriptors: int


class Check(TypedDict):
    name: str
    passed: bool
    summary: str
    problems: list[str]


class CoverageCheck(Check):
    devices: list[DeviceCoverage]
    operations: list[OperationCoverage]


class ConcurrencyCheck(Check):
    threads: int
    executions: int
    wrong: int
    failed: int


class Growth(TypedDict):
    heap_kb: int
    resident_kb: int
    descriptors: int


class MemoryCheck(Check):
    executions: NotRequired[int]
    growth: NotRequired[Growth]
    readings: list[Usage]


class RecoveryCheck(Check):
    seconds: list[float]


class SweepRefusal(TypedDict):
    case: str
    detail: str


class SweepFault(SweepRefusal):
    verdict: str  # wrong or crashed
    backend: str
    saved: NotRequired[str]


class SweepRow(TypedDict):
    operator: str
    type: str
    right: int
    refused: int
    wrong: int
    crashed: int
    backends: dict[str, int]  # the right cases, by the slowest backend that ran a layer of each
    refusals: list[SweepRefusal]


class SweepCheck(Check):
    route: str
    backends: list[str]
    seed: int
    operators: list[SweepRow]
    faults: list[SweepFault]


class CasesRow(TypedDict):
    operation: str
    right: int
    of: int
    devices: dict[str, int]  # the right cases, by the slowest device that ran a part of each


class CaseFault(TypedDict):
    case: str
    device: str
    verdict: str  # failed, wrong or crashed
    detail: str


class DeviceCases(NnapiDevice):
    supported: int  # the cases that it says it can run alone, each of which was then run on it
    wholly: int  # the cases that ran on it alone when all devices were offered


class CasesCheck(Check):
    open_shapes: bool
    right: int
    of: int
    devices: list[DeviceCases]
    operations: list[CasesRow]
    faults: list[CaseFault]


AnyCheck = CoverageCheck | ConcurrencyCheck | MemoryCheck | RecoveryCheck | SweepCheck | CasesCheck


class Score(TypedDict):
    passed: int
    of: int


class QualifyResult(TypedDict):
    board: str
    device: str
    emulated: bool
    software_gpu: NotRequired[bool]
    bundle_sha256: str
    passed: bool
    score: Score
    problems: list[str]
    checks: list[AnyCheck]  # the first four in that order, a sweep for each route, or the cases of a folder
