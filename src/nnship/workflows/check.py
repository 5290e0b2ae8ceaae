"""check: where each operator of the user's models runs, and whether it is right there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnship.errors import InputError
from nnship.evaluation.faults import rig_for
from nnship.evaluation.operator_check import OperatorCheck, check_cases
from nnship.evaluation.refusals import explain_refusal
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.support import (
    Placement,
    describe,
    needed_operators,
    partitions,
    place_operators,
    without_wrong_answers,
)
from nnship.evaluation.vectors import TestVectors, seeded_cases
from nnship.files import replacing
from nnship.models.formats import format_of, lint
from nnship.progress import SILENT, Progress
from nnship.reports.gpu import gpu_record
from nnship.reports.partitions import add_partitions
from nnship.reports.records import conversion_warnings, operator_check_record, operator_check_warnings, plain
from nnship.results.models import CheckResult
from nnship.routes.result import Settings
from nnship.routes.route import Route, route_class
from nnship.routes.table import DEFAULT_ROUTE, route_spec
from nnship.workflows.candidates import Candidate, candidates_for, opened, with_components, with_failures_dropped
from nnship.workflows.models import load_models
from nnship.workflows.targets import Target, TargetSelection, on_each_target


def check_models(
    where: TargetSelection,
    specs: Sequence[ModelSpec],
    chosen: Mapping[str, Any],
    progress: Progress = SILENT,
    mended: Path | None = None,
) -> list[CheckResult]:
    """Places and judges each operator. `mended` is a folder for ONNX models as Arm NN's parser needs them."""
    with progress.spinner("Reading the models"):
        loaded = load_models([replace(spec, convert="never") for spec in specs] if mended else specs)
    stems = [Path(model.name).stem for _, model in loaded if format_of(model).mended_suffix]
    if mended and not stems:
        raise InputError("--mended is for ONNX models, and none was given", "leave --mended out")
    if mended and len(set(stems)) < len(stems):
        raise InputError("--mended would save two models under one name", "check them one at a time")
    by_model = candidates_for([TestVectors(model, spec) for spec, model in loaded], chosen, progress)

    def check(candidate: Candidate, target: Target) -> CheckResult:
        model, way = candidate.vectors.model, opened(_askable(candidate), target, chosen, progress)
        if isinstance(way, list):
            return _record(candidate, target, way)
        runtime = route_spec(candidate.route).runtime.title
        with progress.step(f"Asking {runtime} about {model.name} for {target.board.name}"):
            record = _checked(candidate, target, *way)
        suffix = format_of(model).mended_suffix
        if mended and suffix and record["passed"] and route_spec(candidate.route).via == DEFAULT_ROUTE:
            path = mended / f"{Path(model.name).stem}{suffix}"
            with replacing(path) as partial:
                partial.write_bytes(model.for_device)
            record["mended"] = str(path)
        return record

    def work(target: Target) -> list[CheckResult]:
        checked = (with_failures_dropped(group, [check(each, target) for each in group]) for group in by_model)
        return [record for group in checked for record in group]

    return on_each_target(
        with_components(where, [_askable(each) for group in by_model for each in group]), work, progress
    )


def _askable(candidate: Candidate) -> Candidate:
    """A route of the model's own format can tell what it lacks, even when the model could not be converted."""
    is_own = candidate.vectors.model.format in route_spec(candidate.route).formats
    return replace(candidate, refusals=()) if is_own else candidate


def _checked(candidate: Candidate, target: Target, route: Route, settings: Settings) -> CheckResult:
    model, spec = candidate.vectors.model, candidate.vectors.spec
    placements, whole = place_operators(model, route, settings)
    cases = seeded_cases(spec, model) if spec.operator_check else []
    judged = check_cases(rig_for(model, None, route, settings), [each.tensors for each in cases]) if cases else None
    problems = explain_refusal(model, placements, route.name) if whole.failure else []
    if whole.failure and all(placement.backend for placement in placements):
        problems.insert(0, str(whole.failure))
    if judged:
        # An operator that cannot even be loaded has been reported above.
        taken = {placement.operator.index for placement in placements if placement.backend}
        judged = replace(judged, faults=[fault for fault in judged.faults if fault.operator in taken])
        placements, problems = without_wrong_answers(placements, judged), problems + judged.problems
    problems[-1:-1] = candidate.refusals[1:-1]
    record = _record(candidate, target, problems, placements, judged, [case.name for case in cases])
    if whole.gpu_driver:
        record["gpu"] = gpu_record(whole)
    add_partitions(record, whole, route.name)
    return plain(record)


def _record(
    candidate: Candidate,
    target: Target,
    problems: list[str],
    placements: Sequence[Placement] = (),
    judged: OperatorCheck | None = None,
    inputs: Sequence[str] = (),
) -> CheckResult:
    vectors, model = candidate.vectors, candidate.vectors.model
    record: CheckResult = {
        "board": target.board.name,
        "device": target.device.name,
        "route": candidate.route,
        "model": model.name,
        "passed": not problems,
        "problems": problems,
        "warnings": [
            *conversion_warnings(vectors),
            *lint(vectors.original),
            *route_class(candidate.route).model_warnings(model),
            *operator_check_warnings(judged, vectors.spec),
        ],
        "inputs": [describe(tensor) for tensor in model.inputs],
        "outputs": [describe(tensor) for tensor in model.outputs],
        "layers": [placement.to_json() for placement in placements],
        "partitions": partitions(list(placements)),
        "needs": needed_operators(list(placements)),
        "operator_check": operator_check_record(judged, list(inputs)),
    }
    if vectors.origin:
        record["converted"] = str(vectors.origin.copy)
    return record
