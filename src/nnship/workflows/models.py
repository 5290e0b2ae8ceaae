"""smoke, bench and check: the user's models on each target."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnship.errors import InputError, nearest
from nnship.files import replacing
from nnship.inference.builtin import builtin_models
from nnship.inference.exam import Exam, prepare
from nnship.inference.examine import Examined, examine
from nnship.inference.model import Model, load_model
from nnship.inference.nnapi_route import NnapiRoute
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Run, Settings, Timing
from nnship.inference.route import UNTIMED, Route
from nnship.inference.spec import BUILTIN, ModelSpec
from nnship.inference.support import describe, partitions, place_operators
from nnship.inference.suspects import suspects
from nnship.progress import SILENT, Progress
from nnship.reports.records import Record, plain, result_record
from nnship.workflows.targets import Target, Where, on_each_target


def load_models(specs: Sequence[ModelSpec]) -> list[tuple[ModelSpec, Model]]:
    return [
        (spec, model)
        for spec in specs
        for model in (builtin_models() if spec.path == BUILTIN else [load_model(spec.path)])
    ]


def prepare_exams(specs: Sequence[ModelSpec], progress: Progress) -> list[Exam]:
    """Done before any build, so that a mistake in a model or an input costs no compile."""
    models = load_models(specs)
    with progress.step("Working out the right answers"):
        return [prepare(spec, model) for spec, model in models]


def route_for(target: Target, chosen: Mapping[str, Any]) -> Route:
    route = NnapiRoute if chosen.get("via") == NnapiRoute.name else ParserRoute
    return route(target.device, target.root)


def settings_for(target: Target, chosen: Mapping[str, Any]) -> Settings:
    """`chosen` holds the fields of Settings that the user gave, and perhaps `via`, the route."""
    settings = replace(Settings(target.board.backends), **{name: it for name, it in chosen.items() if name != "via"})
    if absent := [backend for backend in settings.backends if backend not in target.board.backends]:
        raise InputError(
            f"{target.board.name} has no backend {absent[0]}; {nearest(absent[0], target.board.backends)}",
            "correct the name, or add it to the profile's `backends`",
        )
    return settings


def run_models(
    where: Where,
    specs: Sequence[ModelSpec],
    chosen: Mapping[str, Any],
    timing: Timing = UNTIMED,
    outputs: Path | None = None,
    progress: Progress = SILENT,
) -> list[Record]:
    """A smoke test; with `timing`, a benchmark too. `outputs` is a folder for the answers."""
    exams = prepare_exams(specs, progress)

    def work(target: Target) -> list[Record]:
        records, route = [], route_for(target, chosen)
        for exam in exams:
            with progress.step(f"Running {exam.model.name} for {target.board.name} on {target.device.name}"):
                examined = examine(exam, route, settings_for(target, chosen), timing)
            records.append(record_of(examined, target, route))
            for number, part in enumerate(examined.run.partitions):
                progress.note(f"Partition {number}: {len(part.operators)} operators on {part.device or 'TF Lite'}")
            if outputs:
                records[-1]["saved"] = _save_outputs(examined, target, outputs)
        return records

    return on_each_target(where, work, progress)


def record_of(examined: Examined, target: Target, route: Route) -> Record:
    record = result_record(examined, target.board.name, target.device.name, target.device.emulated, route.name)
    return record | {"bundle_sha256": target.bundle_sha256} | _nnapi_record(examined.run)


def _nnapi_record(run: Run) -> Record:
    if not run.partitions:
        return {}
    found = {
        "devices": list(dict.fromkeys(part.device for part in run.partitions if part.device)),
        "partitions": [asdict(part) for part in run.partitions],
        "wholly_delegated": all(part.device for part in run.partitions),
        "refusals": [{"by": by, "reason": reason} for by, reason in run.refusals],
    }
    return {"nnapi": plain(found)}


def check_models(
    where: Where, specs: Sequence[ModelSpec], chosen: Mapping[str, Any], progress: Progress = SILENT
) -> list[Record]:
    models = [model for _, model in load_models(specs)]

    def check(model: Model, target: Target) -> Record:
        route = route_for(target, chosen)
        with progress.step(f"Asking Arm NN about {model.name} for {target.board.name}"):
            placements, whole = place_operators(model, route, settings_for(target, chosen))
        problems = [f"unsupported: {placement}" for placement in placements if placement.backend is None]
        if whole.failure and not problems:
            problems.append(str(whole.failure))
        record = {
            "board": target.board.name,
            "device": target.device.name,
            "route": route.name,
            "model": model.name,
            "passed": not problems,
            "problems": problems,
            "warnings": suspects(model),
            "inputs": [describe(tensor) for tensor in model.inputs],
            "outputs": [describe(tensor) for tensor in model.outputs],
            "layers": [placement.to_json() for placement in placements],
            "partitions": partitions(placements),
        }
        return dict(plain(record)) | _nnapi_record(whole)

    return on_each_target(where, lambda target: [check(model, target) for model in models], progress)


def _save_outputs(examined: Examined, target: Target, folder: Path) -> list[str]:
    """One file for each case, which --expected reads: .npy, or .npz for several outputs."""

    def safe(name: str) -> str:
        return re.sub(r"[^\w.+-]+", "_", name).strip(".") or "_"

    place = folder / safe(f"{examined.exam.model.name}-{target.board.name}-{target.device.name}")
    saved = []
    for case, tensors in zip(examined.exam.cases, examined.run.outputs, strict=False):
        path = place.joinpath(*map(safe, f"{case.name}.{'npy' if len(tensors) == 1 else 'npz'}".split("/")))
        with replacing(path) as partial, partial.open("wb") as file:
            if len(tensors) == 1:
                np.save(file, tensors[0])
            else:
                np.savez(file, *tensors)
        saved.append(str(path))
    return saved
