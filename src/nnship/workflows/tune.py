"""tune: the best settings for each model on each target."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields
from statistics import median
from typing import Any

from nnship.evaluation import sweep, timings
from nnship.evaluation.spec import ModelSpec
from nnship.progress import SILENT, Progress
from nnship.reports.records import conversion_warnings, settings_record
from nnship.results.models import TrialResult, TuneResult
from nnship.routes.result import Settings, Timing
from nnship.routes.table import route_spec
from nnship.workflows.candidates import (
    Candidate,
    candidates_for,
    opened,
    settings_for,
    with_components,
    with_failures_dropped,
)
from nnship.workflows.models import vectors_for
from nnship.workflows.targets import Target, TargetSelection, on_each_target

_TUNED = ("backends", "threads", "cpus", "fp16", "fast_math", "gemm")
_EMULATED = "under emulation the best settings are the emulator's, not the board's"


def tune_models(
    where: TargetSelection,
    specs: Sequence[ModelSpec],
    chosen: Mapping[str, Any],
    fixed: Collection[str],
    timing: Timing,
    progress: Progress = SILENT,
) -> list[TuneResult]:
    """Sweeps the settings from `chosen` on, and leaves those named in `fixed` alone."""
    by_model = candidates_for(vectors_for(specs, progress), chosen, progress)

    def tune(candidate: Candidate, target: Target) -> TuneResult:
        vectors, way = candidate.vectors, opened(candidate, target, chosen, progress)
        defaults, heeded = settings_for(target, {}, candidate.route), route_spec(candidate.route).settings
        board = target.board.adjusted(backends=defaults.backends)
        left_alone = {*fixed, *(each.name for each in fields(Settings) if each.name not in heeded)}
        trials = []
        if not isinstance(way, list):
            route, start = way
            with progress.step(f"Tuning {vectors.model.name} for {target.board.name} on {target.device.name}"):
                settings = sweep.candidates(vectors, board, start, left_alone, route)
                trials = sweep.sweep(vectors, route, settings, timing, progress)
        best, reason = sweep.recommend(trials)
        records = [_trial_record(trial, best, defaults) for trial in trials]
        cautions = [_EMULATED] if target.device.emulated else []
        return {
            "model": vectors.model.name,
            "board": target.board.name,
            "device": target.device.name,
            "route": candidate.route,
            "emulated": target.device.emulated,
            "passed": best is not None,
            "problems": way if isinstance(way, list) else [] if best else [f"{reason}: {trials[0].dropped}"],
            "warnings": [*conversion_warnings(vectors), *vectors.notes, *cautions],
            "trials": records,
            "recommended": records[trials.index(best)] if best else None,
            "reason": reason,
        }

    def work(target: Target) -> list[TuneResult]:
        tuned = (with_failures_dropped(group, [tune(each, target) for each in group]) for group in by_model)
        return [record for group in tuned for record in group]

    return on_each_target(with_components(where, [each for group in by_model for each in group]), work, progress)


def _trial_record(trial: sweep.Trial, best: sweep.Trial | None, defaults: Settings) -> TrialResult:
    if trial.dropped or best is None:
        verdict = f"dropped: {trial.dropped}"
    else:
        verdict = "recommended" if trial is best else "within noise" if sweep.within_noise(trial, best) else "slower"
    words = []
    for name, value in asdict(trial.settings).items():
        if value != getattr(defaults, name) and name in _TUNED:
            shown = "" if value is True else f" {','.join(value) if isinstance(value, tuple) else value}"
            words.append(f"--{name.replace('_', '-')}{shown}")
    times = [] if trial.dropped else trial.times_ms
    return {
        "settings": settings_record(trial.settings),
        "flags": " ".join(words),
        "p50_ms": median(times) if times else None,
        "spread_ms": timings.spread(times) if times else None,
        "verdict": verdict,
    }
