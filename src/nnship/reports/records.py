"""A result as plain data: what --json prints, what is stored, and what every report is made from."""

import hashlib
import math
from typing import TypeVar, cast

import numpy as np

from nnship.evaluation import timings
from nnship.evaluation.evaluate import Evaluation, ignored_settings
from nnship.evaluation.fallback import fallback_warnings
from nnship.evaluation.faults import Fault
from nnship.evaluation.joining import FailingPart
from nnship.evaluation.operator_check import OperatorCheck
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.task import Task, read_task
from nnship.evaluation.vectors import TestVectors
from nnship.models.model import Operator
from nnship.reports.answers import answer_record, class_shares
from nnship.reports.gpu import gpu_record
from nnship.reports.partitions import add_partitions
from nnship.results.models import (
    CaseCounts,
    Conditions,
    FailingPartResult,
    FaultResult,
    LayerResult,
    OperatorCheckResult,
    OutputResult,
    RunResult,
    SettingsResult,
    Times,
)
from nnship.routes.result import Layer, Run, Settings
from nnship.routes.route import route_class

_Json = TypeVar("_Json")


def result_record(examined: Evaluation, board: str, device: str, emulated: bool, route: str) -> RunResult:
    vectors, run = examined.exam, examined.run
    task = read_task(vectors.spec, vectors.model, vectors.cases, vectors.labels)
    answer = answer_record(examined, task)
    first = answer["shown"][0]["device"] if answer else None
    scores = task.reader.place if task.reader and answer and answer["kind"] == "classes" else None
    record: RunResult = {
        "board": board,
        "device": device,
        "emulated": emulated,
        "route": route,
        "model": vectors.model.name,
        "model_sha256": hashlib.sha256(vectors.original.data).hexdigest(),
        "passed": not examined.problems,
        "problems": examined.problems,
        "warnings": [
            *conversion_warnings(vectors),
            *vectors.notes,
            *route_class(route).model_warnings(vectors.model),
            *task.notes,
            *examined.warnings,
            *operator_check_warnings(examined.operator_check, vectors.spec),
            *ignored_settings(run, examined.settings),
            *fallback_warnings(run, examined.settings, vectors.spec.allow_fallback, vectors.model),
            *route_class(route).warnings(run),
        ],
        "verdict": examined.outcome,
        "operator_check": operator_check_record(
            examined.operator_check, [vectors.cases[at].name for at in examined.checked]
        ),
        "faults": [_fault(fault) for fault in examined.faults],
        "reference": vectors.reference,
        "settings": settings_record(examined.settings) | {"threads": run.threads, "pinned": list(run.cpus)},
        "input": vectors.cases[0].name,
        "top": first.get("top", []) if first else [],
        "outputs": _outputs(examined, task),
        "cases": _cases(examined, scores),
        "layers": _layers(run),
    }
    if answer:
        record["answer"] = answer
    if vectors.origin:
        record["converted"] = str(vectors.origin.copy)
    if run.gpu_driver:
        record["gpu"] = gpu_record(run, bool(examined.gpu_fault))
    add_partitions(record, run, route)
    if run.times_ms:
        # Under emulation the runner reads the host's sensors, which say nothing about the board.
        conditions, cautions = (None, []) if emulated else timings.describe_conditions(run.conditions)
        record["warnings"] += cautions
        _add_times(record, run, conditions)
    return plain(record)


def conversion_warnings(vectors: TestVectors) -> list[str]:
    if not vectors.origin:
        return []
    return [f"it was converted to TF Lite, as {vectors.origin.copy}; `convert` saves one for your program"]


def settings_record(settings: Settings) -> SettingsResult:
    record: SettingsResult = {
        "backends": list(settings.backends),
        "threads": settings.threads,
        "cpus": settings.cpus,
        "fp16": settings.fp16,
        "fast_math": settings.fast_math,
        "timeout": settings.timeout,
    }
    if settings.gemm != "auto":  # so that runs from before the setting still have the same settings
        record["gemm"] = settings.gemm
    return record


def operator_check_record(check: OperatorCheck | None, inputs: list[str]) -> OperatorCheckResult:
    found = check or OperatorCheck(0)
    return {
        "ran": check is not None,
        "inputs": inputs,
        "judged": found.judged,
        "unjudged": [
            {"operator": operator.index, "name": operator.name, "type": operator.type, "reason": reason}
            for operator, reason in found.unjudged.items()
        ],
        "smallest_part": _part(found.part) if found.part else None,
    }


def operator_check_warnings(check: OperatorCheck | None, spec: ModelSpec) -> list[str]:
    if not spec.operator_check:
        return ["the operator check was skipped, so a faulty layer can go unnoticed"]
    alike: dict[tuple[str, str], list[Operator]] = {}
    for operator, reason in check.unjudged.items() if check else ():
        alike.setdefault((operator.type, reason), []).append(operator)
    return [
        f"not judged: {first}{f' and {len(others)} more like it' if others else ''}: {reason}"
        for (_, reason), (first, *others) in alike.items()
    ]


def plain(value: _Json) -> _Json:
    """A copy with lists for tuples, and null for the NaN and infinity that JSON lacks."""
    found: object = None if isinstance(value, float) and not math.isfinite(value) else value
    if isinstance(value, dict):
        found = {key: plain(item) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        found = [plain(item) for item in value]
    return cast(_Json, found)


def _part(part: FailingPart) -> FailingPartResult:
    operators = [operator.index for operator in part.operators]
    return {"operators": operators, "problem": part.problem, "model": str(part.model), "input": str(part.inputs)}


def _fault(fault: Fault) -> FaultResult:
    return {
        "operator": fault.operator,
        "name": fault.name,
        "type": fault.type,
        "backend": fault.backend,
        "problem": fault.problem,
        "cpuref_agrees": fault.cpuref_agrees,
    }


def _outputs(evaluation: Evaluation, task: Task) -> list[OutputResult]:
    records = []
    for index, (verdict, tolerance) in enumerate(zip(evaluation.verdicts, evaluation.tolerances, strict=True)):
        tensor, values = evaluation.exam.model.outputs[index], evaluation.run.outputs[0][index]
        record: OutputResult = {
            "name": tensor.name,
            "type": tensor.type,
            "shape": list(values.shape),
            "unit": tolerance.unit,
            "error": max(verdict.errors),
            "tolerance": tolerance.limit,
            "spread": tolerance.spread.error,
        }
        if tolerance.unit == "share":
            classes, counts = np.unique(values.astype(np.int64), return_counts=True)
            record["commonest"] = class_shares(dict(zip(classes.tolist(), counts.tolist(), strict=True)), task.labels)
        records.append(record)
    return records


def _cases(evaluation: Evaluation, output: int | None) -> CaseCounts:
    """The counts of inputs. `output` is the place of a classifier's scores."""
    vectors = evaluation.exam
    wrong = sorted({case for verdict in evaluation.verdicts for case in verdict.wrong_cases})
    record: CaseCounts = {
        "count": len(vectors.cases),
        "agreeing": len(vectors.cases) - len(wrong) if evaluation.verdicts else 0,
        "wrong": [vectors.cases[case].name for case in wrong],
    }
    if output is None or not evaluation.verdicts:
        return record
    got, wanted = (
        [int(case[output].argmax()) for case in side] for side in (evaluation.run.outputs, evaluation.wanted)
    )
    record["same_top1"] = sum(left == right for left, right in zip(got, wanted, strict=True))
    ours, theirs = (vectors.accuracy(side, output) for side in (evaluation.run.outputs, evaluation.wanted))
    if ours is not None and theirs is not None:
        record |= {"labelled": vectors.labelled, "accuracy": ours, "reference_accuracy": theirs}
    return record


def _layers(run: Run) -> list[LayerResult]:
    total = sum(_mean(layer) or 0 for layer in run.layers)
    records = []
    for layer in run.layers:
        record: LayerResult = {
            "operator": layer.operator,
            "name": layer.name,
            "type": layer.type,
            "backend": layer.backend,
            "fused_into": layer.fused_into,
        }
        if run.times_ms:
            mean = _mean(layer)
            record |= {
                "kernels": list(layer.kernels),
                "mean_ms": mean,
                "share": mean and mean / total,
                "times_ms": list(layer.times_ms),
            }
        records.append(record)
    return records


def _mean(layer: Layer) -> float | None:
    if layer.fused_into is not None:
        return 0.0
    return float(np.mean(layer.times_ms)) if layer.times_ms else None


def _add_times(record: Times, run: Run, conditions: Conditions | None) -> None:
    record |= {
        "load_ms": run.load_ms,
        "first_ms": run.first_ms,
        "latency_ms": timings.summary(run.times_ms),
        "times_ms": list(run.times_ms),
        "round_medians_ms": list(run.round_medians_ms),
        "profiled_ms": float(np.mean(run.profiled_ms)) if run.profiled_ms else None,
        "peak_memory_mb": (run.peak_kb or 0) / 1024,
        "conditions": conditions,
    }
