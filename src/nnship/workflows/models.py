"""smoke, bench and check: the user's models on each target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nnship.bundle import manifest
from nnship.errors import CheckError
from nnship.evaluation.evaluate import Evaluation
from nnship.evaluation.saved_outputs import model_names, save_outputs
from nnship.evaluation.spec import BUILTIN, ModelSpec
from nnship.evaluation.task import read_task
from nnship.evaluation.turns import evaluate_in_turns
from nnship.evaluation.vectors import TestVectors, make_vectors
from nnship.files import temporary_directory
from nnship.models.formats import load_model
from nnship.models.model import Model
from nnship.models.tflite.builtin import builtin_models
from nnship.progress import SILENT, Progress
from nnship.reports.records import (
    result_record,
)
from nnship.results.models import RunResult
from nnship.routes import selection
from nnship.routes.result import Run, Settings, Timing
from nnship.routes.route import UNTIMED, Route, route_class
from nnship.routes.table import routes_named
from nnship.workflows.candidates import (
    Candidate,
    candidates_for,
    opened,
    pin,
    settings_for,
    with_components,
    with_failures_dropped,
)
from nnship.workflows.costs import add_costs
from nnship.workflows.targets import Target, TargetSelection, on_each_target


def load_models(specs: Sequence[ModelSpec]) -> list[tuple[ModelSpec, Model]]:
    return [
        (spec, model)
        for spec in specs
        for model in (builtin_models() if spec.path == BUILTIN else [load_model(spec.path, spec.shape)])
    ]


def vectors_for(specs: Sequence[ModelSpec], progress: Progress) -> list[TestVectors]:
    """Makes each model's test vectors. It comes before any build, so that a bad model or input costs no compile."""
    with progress.spinner("Reading the models"):
        models = load_models(specs)
    with progress.step("Working out the right answers"):
        all_vectors = [make_vectors(spec, model) for spec, model in models]
        for vectors in all_vectors:
            read_task(vectors.spec, vectors.model, vectors.cases, vectors.labels)  # refuses bad annotations
        return all_vectors


def with_route_components(
    where: TargetSelection, models: Sequence[Model], chosen: Mapping[str, Any]
) -> TargetSelection:
    """Adds the components that the routes need. `chosen` holds the user's fields of Settings, and perhaps `via`."""
    return replace(where, components=(*where.components, *selection.components_for(models, routes_named(chosen))))


def routes_for(
    target: Target, model: Model, chosen: Mapping[str, Any], progress: Progress = SILENT
) -> list[tuple[Route, Settings]]:
    return [
        (
            selection.open_route(name, target.board, target.device, target.root, progress),
            settings_for(target, chosen, name),
        )
        for name in selection.routes_of(model, routes_named(chosen))
    ]


def run_models(
    where: TargetSelection,
    specs: Sequence[ModelSpec],
    chosen: Mapping[str, Any],
    timing: Timing = UNTIMED,
    outputs: Path | None = None,
    progress: Progress = SILENT,
) -> list[RunResult]:
    """Runs a smoke test, and with `timing` a benchmark too. `outputs` is a folder for the answers."""
    by_model = candidates_for(vectors_for(specs, progress), chosen, progress)
    every = [each for candidates in by_model for each in candidates]
    if every and all(each.refusals for each in every):
        return _refused_unbuilt(where, every)

    def run(candidates: Sequence[Candidate], name: str, target: Target) -> list[RunResult]:
        ways = [opened(each, target, chosen, progress) for each in candidates]
        turns = [(each.vectors, *way) for each, way in zip(candidates, ways, strict=True) if not isinstance(way, list)]
        briefly = replace(timing, sustain=0)
        diagnose = not any(each.optional for each in candidates)  # which is slow, and of no use for a dropped route
        with progress.step(
            f"Running {candidates[0].vectors.model.name} for {target.board.name} on {target.device.name}"
        ):
            evaluations = iter(evaluate_in_turns(turns, briefly, progress, diagnose))
        shipped = _file_sizes(target) if timing != UNTIMED and len(turns) > 1 else {}
        records = []
        for candidate, way in zip(candidates, ways, strict=True):
            evaluation = _unrun(candidate, way) if isinstance(way, list) else next(evaluations)
            records.append(record := record_of(evaluation, target, candidate.route))
            if evaluation.run.times_ms and not evaluation.run.failure:
                add_costs(record, evaluation, target, timing.sustain, progress)
            if len(candidates) == 1:  # several routes get a table of who ran what
                for note in route_class(candidate.route).progress_notes(evaluation.run):
                    progress.note(note)
            if shipped and not isinstance(way, list):
                record["size_mb"] = _size(candidate, shipped) / 2**20
            if candidate.optional and record["passed"]:
                record["pin"] = pin(candidate, chosen)
            if outputs:
                folder = outputs / candidate.route if len(ways) > 1 else outputs
                run_name = f"{name}-{target.board.name}-{target.device.name}"
                record["saved"] = save_outputs(folder, run_name, candidate.vectors.cases, evaluation.run.outputs)
        return with_failures_dropped(candidates, records)

    def work(target: Target) -> list[RunResult]:
        names = model_names([candidates[0].vectors.model.name for candidates in by_model])
        return [record for pair in zip(by_model, names, strict=True) for record in run(*pair, target)]

    return on_each_target(with_components(where, every), work, progress)


def record_of(examined: Evaluation, target: Target, route: Route | str) -> RunResult:
    name = route if isinstance(route, str) else route.name
    record = result_record(examined, target.board.name, target.device.name, target.device.emulated, name)
    return record | {"bundle_sha256": target.bundle_sha256}


def _unrun(candidate: Candidate, refusals: Sequence[str]) -> Evaluation:
    return Evaluation(candidate.vectors, Settings(()), Run(), problems=list(refusals))


def _refused_unbuilt(where: TargetSelection, refused: Sequence[Candidate]) -> list[RunResult]:
    """The results when nothing can run, so that no build or deploy is waited for."""
    if where.entries:  # only a device itself can tell its board
        *causes, hint = refused[0].refusals
        raise CheckError("\n  ".join([f"{refused[0].vectors.model.name} cannot run:", *causes]), hint)
    return [
        result_record(_unrun(each, each.refusals), board.name, where.devices[0], True, each.route)
        for board in where.boards
        for each in refused
    ]


def _file_sizes(target: Target) -> dict[str, int]:
    with temporary_directory() as folder:
        target.device.get(target.root, [manifest.NAME], Path(folder))
        return {name: entry.get("size", 0) for name, entry in manifest.read(Path(folder))["files"].items()}


def _size(candidate: Candidate, shipped: Mapping[str, int]) -> int:
    """The bytes that the model and its runtime take on the board."""
    route = route_class(candidate.route)
    patterns = route.runtime_files(shipped)
    runtime = sum(size for name, size in shipped.items() if any(fnmatch(name, pattern) for pattern in patterns))
    return runtime + len(route.payload(candidate.vectors.model).data)
