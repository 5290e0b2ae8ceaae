"""qualify: whether a board's NNAPI stack covers its operations, and holds up under load, time and SIGKILL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from nnship.components.nnapi import NNAPI
from nnship.devices.software_gpu import does_not_start
from nnship.plan.components import with_component
from nnship.progress import SILENT, Progress
from nnship.qualify.case import Case
from nnship.qualify.catalog import operation_cases, small_network
from nnship.qualify.trials import TOGETHER, Attempt, Trials
from nnship.results.qualify import (
    AnyCheck,
    Check,
    ConcurrencyCheck,
    CoverageCheck,
    DeviceCoverage,
    Growth,
    MemoryCheck,
    QualifyResult,
    RecoveryCheck,
)
from nnship.workflows.targets import Target, TargetSelection, on_each_target

_SAMPLES = 8
_KILLS = 3
_FEWEST_IN_A_SOAK = 200
# Of ten readings, the first few are the caches and thread stacks filling.
_SETTLED, _LATEST = slice(2, 5), slice(-3, None)
_RESIDENT_SLACK = 16  # resident memory moves in pages and arenas, so it gets this many times the heap's limit
_OLDER = "this release is older than the operations and corrections of today's runtime; `deploy` replaces it"


@dataclass(frozen=True)
class QualifyOptions:
    threads: int = 8
    executions: int = 10_000
    soak: int = 60  # seconds
    max_growth: int = 256  # KB


def qualify_boards(where: TargetSelection, demands: QualifyOptions, progress: Progress = SILENT) -> list[QualifyResult]:
    where = replace(where, boards=[with_component(board, NNAPI) for board in where.boards])
    return on_each_target(where, lambda target: [qualify_target(target, demands, progress)], progress)


def qualify_target(target: Target, demands: QualifyOptions, progress: Progress = SILENT) -> QualifyResult:
    trials, samples = Trials(target.device, target.root), [small_network(number) for number in range(_SAMPLES)]
    place = f"{target.board.name} on {target.device.name}"
    with progress.step(f"Running every operation for {place}"):
        coverage = check_coverage(trials, list(operation_cases()))
    if (
        target.has_software_gpu
        and coverage["passed"]
        and all(it["name"] != "armnn-GpuAcc" for it in coverage["devices"])
    ):
        raise does_not_start("the NNAPI runtime has no device for it")
    checks: list[AnyCheck] = [coverage]
    with progress.step(f"Running {demands.executions} executions on {demands.threads} threads"):
        checks.append(check_concurrency(trials, samples, demands))
    with progress.step(f"Soaking for {demands.soak} s"):
        checks.append(check_memory(trials, samples, demands, target.device.emulated))
    with progress.step("Killing and restarting"):
        checks.append(check_recovery(trials, samples))
    return qualification(target, checks)


def qualification(target: Target, checks: Sequence[AnyCheck]) -> QualifyResult:
    return {
        "board": target.board.name,
        "device": target.device.name,
        "emulated": target.device.emulated,
        "software_gpu": target.has_software_gpu,
        "bundle_sha256": target.bundle_sha256,
        "passed": all(check["passed"] for check in checks),
        "score": {"passed": sum(check["passed"] for check in checks), "of": len(checks)},
        "problems": [f"{check['name']}: {problem}" for check in checks for problem in check["problems"]],
        "checks": list(checks),
    }


def check_coverage(trials: Trials, cases: Sequence[Case]) -> CoverageCheck:
    coverage = trials.cover(cases)
    rows: dict[tuple[str, str], dict[str, list[Attempt[Case]]]] = {}
    for attempt in coverage.attempts:
        row = rows.setdefault((attempt.case.operation, attempt.case.kind.name), {})
        row.setdefault(attempt.device, []).append(attempt)
    verdicts = {key: {device: _verdict(attempts) for device, attempts in row.items()} for key, row in rows.items()}
    operations = {case.operation for case in cases}
    right = {name for name, _ in verdicts} - {name for (name, _), row in verdicts.items() if row[TOGETHER] != "right"}
    devices: list[DeviceCoverage] = [
        {**device, "right": sum(row[device["name"]] == "right" for row in verdicts.values()), "of": len(verdicts)}
        for device in coverage.devices
    ]
    summary = f"{len(right)} of {len(operations)} operations are right in every type, over {len(cases)} cases"
    older = [_OLDER] if trials.is_older and coverage.problems else []
    return {
        **_check("coverage", summary, older + coverage.problems),
        "devices": devices,
        "operations": [
            {"operation": name, "type": kind, "verdict": row.pop(TOGETHER), "devices": row}
            for (name, kind), row in verdicts.items()
        ],
    }


def check_concurrency(trials: Trials, samples: Sequence[Case], demands: QualifyOptions) -> ConcurrencyCheck:
    ran = trials.stress(samples, demands.threads, demands.executions)
    summary = f"{ran.executions} executions on {demands.threads} threads: {ran.wrong} wrong, {ran.failed} failed"
    return {
        **_check("concurrency", summary, ran.problems),
        "threads": demands.threads,
        "executions": ran.executions,
        "wrong": ran.wrong,
        "failed": ran.failed,
    }


def check_memory(trials: Trials, samples: Sequence[Case], demands: QualifyOptions, emulated: bool) -> MemoryCheck:
    ran = trials.stress(samples, demands.threads, _FEWEST_IN_A_SOAK, demands.soak)
    if not ran.executions:
        summary = "the soak did not finish"
        return {
            "name": "memory",
            "passed": not ran.problems,
            "summary": summary,
            "problems": ran.problems,
            "readings": ran.usage,
        }
    growth: Growth = {
        "heap_kb": _growth([each["heap_kb"] for each in ran.usage]),
        "resident_kb": _growth([each["resident_kb"] for each in ran.usage]),
        "descriptors": _growth([each["descriptors"] for each in ran.usage]),
    }
    limits = [("the heap", growth["heap_kb"], demands.max_growth, " KB"), ("open files", growth["descriptors"], 0, "")]
    # Under emulation, resident memory is mostly the emulator's.
    if not emulated:
        limits.append(("resident memory", growth["resident_kb"], demands.max_growth * _RESIDENT_SLACK, " KB"))
    problems = ran.problems + [
        f"{what} grew by {grown}{unit}, and the limit is {limit}{unit}"
        for what, grown, limit, unit in limits
        if grown > limit
    ]
    summary = f"the heap grew by {growth['heap_kb']} KB over {ran.usage[-1]['seconds']:.0f} s"
    summary += f" and {ran.executions} executions"
    return {
        **_check("memory", summary, problems),
        "executions": ran.executions,
        "growth": growth,
        "readings": ran.usage,
    }


def check_recovery(trials: Trials, samples: Sequence[Case]) -> RecoveryCheck:
    seconds, problems = trials.recover(samples, _KILLS)
    summary = f"a new process answered after {len(seconds)} of {_KILLS} kills"
    if seconds:
        summary += f", within {max(seconds):.2f} s"
    return {**_check("recovery", summary, problems), "seconds": seconds}


def _check(name: str, summary: str, problems: list[str]) -> Check:
    return {"name": name, "passed": not problems, "summary": summary, "problems": problems}


def _verdict(attempts: Sequence[Attempt[Case]]) -> str:
    if any(attempt.problem for attempt in attempts):
        return "wrong"
    taken = sum(attempt.supported for attempt in attempts)
    return "right" if taken == len(attempts) else "partly refused" if taken else "refused"


def _growth(readings: Sequence[int]) -> int:
    return round(median(readings[_LATEST]) - median(readings[_SETTLED]))
