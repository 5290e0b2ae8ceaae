"""qualify --cases: runs a folder of Android's operation tests on each board's NNAPI stack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nnship.components.nnapi import NNAPI
from nnship.plan.components import with_component
from nnship.progress import SILENT, Progress
from nnship.qualify.android_cases import AndroidCase
from nnship.qualify.trials import TOGETHER, Attempt, Trials
from nnship.results.qualify import CaseFault, CasesCheck, CasesRow, DeviceCases, NnapiDevice, QualifyResult
from nnship.routes.runner import older_release
from nnship.workflows.qualify import qualification
from nnship.workflows.targets import Target, TargetSelection, on_each_target

_AT_ONCE = 500  # so that a small board holds few of them, and progress shows


def run_cases(where: TargetSelection, cases: Sequence[AndroidCase], progress: Progress = SILENT) -> list[QualifyResult]:
    def work(target: Target) -> list[QualifyResult]:
        with progress.step(f"Running {len(cases)} cases for {target.board.name} on {target.device.name}"):
            return [qualification(target, [check_cases(Trials(target.device, target.root), cases, progress)])]

    return on_each_target(
        replace(where, boards=[with_component(board, NNAPI) for board in where.boards]), work, progress
    )


def check_cases(trials: Trials, cases: Sequence[AndroidCase], progress: Progress = SILENT) -> CasesCheck:
    """A case is right if all devices together get it right, and so does each that says it can run it alone."""
    attempts: list[Attempt[AndroidCase]] = []
    problems: list[str] = []
    devices: list[NnapiDevice] = []
    for start in range(0, len(cases), _AT_ONCE):
        progress.count("cases", start, len(cases))
        coverage = trials.cover(cases[start : start + _AT_ONCE])
        if trials.is_older:
            raise older_release(trials.device, "--cases")
        devices = coverage.devices or devices
        attempts += coverage.attempts
        problems += coverage.problems
    faulty = {id(each.case) for each in attempts if each.problem}
    right = [each for each in attempts if each.device == TOGETHER and id(each.case) not in faulty]
    faults: list[CaseFault] = [
        {"case": each.case.name, "device": each.device, "verdict": each.fault, "detail": each.problem}
        for each in attempts
        if each.problem
    ]
    return {
        "name": "cases",
        "passed": not problems,
        "summary": f"{len(right)} of {len(cases)} cases are right",
        "problems": problems,
        "open_shapes": any(case.open_shapes for case in cases),
        "right": len(right),
        "of": len(cases),
        "devices": [_device_row(device, attempts, right) for device in devices],
        "operations": _operation_rows(cases, right),
        "faults": faults,
    }


def _device_row(
    device: NnapiDevice, attempts: Sequence[Attempt[AndroidCase]], right: Sequence[Attempt[AndroidCase]]
) -> DeviceCases:
    own = [each for each in attempts if each.device == device["name"] and not each.case.must_fail]
    wholly = sum(each.used == (device["name"],) for each in right)
    return {**device, "supported": sum(each.supported for each in own), "wholly": wholly}


def _operation_rows(cases: Sequence[AndroidCase], right: Sequence[Attempt[AndroidCase]]) -> list[CasesRow]:
    rows: list[CasesRow] = []
    for operation, count in sorted(Counter(case.operation for case in cases).items()):
        own = [each for each in right if each.case.operation == operation]
        slowest = Counter(each.used[-1] for each in own if each.used)
        rows.append({"operation": operation, "right": len(own), "of": count, "devices": dict(slowest)})
    return rows
