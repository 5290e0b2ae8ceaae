"""Sweeps the runtime's settings for the fastest that is still right."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import product
from statistics import median

from nnship.boards.profile import Profile
from nnship.evaluation.evaluate import evaluate, ignored_settings
from nnship.evaluation.fallback import fallback_problems
from nnship.evaluation.timings import drift, noise
from nnship.evaluation.vectors import TestVectors
from nnship.models.work import multiply_adds
from nnship.progress import Progress
from nnship.routes.result import Settings, Timing
from nnship.routes.route import Job, Route
from nnship.routes.runner import OlderRelease
from nnship.routes.table import GEMM_FAMILIES

ROUNDS = 3


@dataclass
class Trial:
    settings: Settings
    rounds: list[tuple[float, ...]] = field(default_factory=list)
    dropped: str | None = None

    @property
    def times_ms(self) -> list[float]:
        return [time for times in self.rounds for time in times]

    @property
    def drift(self) -> float:
        return drift([median(times) for times in self.rounds])


def candidates(
    exam: TestVectors, board: Profile, start: Settings, fixed: Collection[str], route: Route
) -> list[Settings]:
    """The settings to try, `start` first. Those that would come to the same thing on this device appear once."""
    choices = [start.cpus] if "cpus" in fixed else list(dict.fromkeys([start.cpus, "big", "all"]))
    pinned = {cpus: route.run([Job(exam.model)], replace(start, cpus=cpus))[0].cpus for cpus in choices}
    has_floats = any(tensor.type == "float32" for operator in exam.model.operators for tensor in operator.outputs)
    switches = (False, True) if has_floats else (False,)
    # CpuRef is a reference, tens of times slower by design, so it never leads.
    orders = [
        board.backends[at:] for at, first in enumerate(board.backends) if first != "CpuRef" and "backends" not in fixed
    ]
    found: dict[object, Settings] = {}
    fp16s, fast_maths = ([getattr(start, name), *(() if name in fixed else switches)] for name in ("fp16", "fast_math"))
    for cpus, backends, fp16, fast_math in product(choices, [start.backends, *orders], fp16s, fast_maths):
        cores = len(pinned[cpus]) or 1
        counts = [] if "threads" in fixed else [0, max(cores // 2, 1), 1]
        for threads in (start.threads, *counts):
            key = (pinned[cpus], threads or cores, backends, fp16, fast_math)
            found.setdefault(
                key, replace(start, backends=backends, threads=threads, cpus=cpus, fp16=fp16, fast_math=fast_math)
            )
    # Alone, and not with each mix of the others, which would triple the sweep.
    tries_kernels = "gemm" not in fixed and not board.unpatched and any(map(multiply_adds, exam.model.operators))
    families = GEMM_FAMILIES if tries_kernels and "CpuAcc" in start.backends else ()
    return [*found.values(), *(replace(start, gemm=family) for family in families if family != start.gemm)]


def sweep(exam: TestVectors, route: Route, settings: list[Settings], timing: Timing, progress: Progress) -> list[Trial]:
    """Times each of the settings. Rounds are interleaved, so that a board warming up costs every setting alike."""
    trials = [Trial(each) for each in settings]
    ignored_anyway: list[str] = []
    for trial in trials:
        # Loading is enough to see a fall to CpuRef, which would be slow to time, or a setting that does nothing.
        try:
            (loaded,) = route.run([Job(exam.model)], trial.settings)
        except OlderRelease as error:
            trial.dropped = error.message
            continue
        reasons = fallback_problems(loaded, trial.settings, exam.spec.allow_fallback, exam.model)
        ignored = ignored_settings(loaded, trial.settings)
        ignored_anyway = ignored if trial is trials[0] else ignored_anyway
        reasons += [reason for reason in ignored if reason not in ignored_anyway]
        trial.dropped = next(iter(reasons), None)
    each_round = Timing(timing.warmup, -(-timing.runs // ROUNDS))
    for done, (number, trial) in enumerate(product(range(ROUNDS), trials)):
        progress.count("settings", done, ROUNDS * len(trials))
        if trial.dropped:
            continue
        if number:
            (run,) = route.run([Job(exam.model, [exam.cases[-1].tensors])], trial.settings, each_round)
            trial.dropped = str(run.failure) if run.failure else None
        else:
            examined = evaluate(exam, route, trial.settings, each_round, diagnose=False)
            run, trial.dropped = examined.run, next(iter(examined.problems), None)
        trial.rounds.append(run.times_ms)
    return trials


def within_noise(first: Trial, second: Trial) -> bool:
    chance = max(noise(first.times_ms, second.times_ms), first.drift, second.drift)
    return abs(median(first.times_ms) - median(second.times_ms)) <= chance


def recommend(trials: list[Trial]) -> tuple[Trial | None, str]:
    """The first trial that the fastest does not clearly beat, since trials start with the plainest settings."""
    right = [trial for trial in trials if not trial.dropped]
    if not right:
        return None, "no setting gives the right answer"
    fastest = min(right, key=lambda trial: median(trial.times_ms))
    chosen = next(trial for trial in right if within_noise(trial, fastest))
    if chosen is not fastest:
        return chosen, "the fastest setting differs from it only by noise"
    if len(right) == 1:
        return chosen, "every other setting was dropped" if len(trials) > 1 else "there was nothing else to try"
    second = min((trial for trial in right if trial is not chosen), key=lambda trial: median(trial.times_ms))
    if within_noise(chosen, second):
        return chosen, "it is the fastest, but its lead over the next is only noise"
    return chosen, f"it is {median(second.times_ms) / median(chosen.times_ms):.2f} times as fast as the next"
