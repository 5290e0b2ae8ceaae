"""Counts of instructions or perf events, from a route on a device whose clocks count them (devices/counters.py)."""

from dataclasses import dataclass, replace

from nnship.devices.counters import EVENTS_A_MILLISECOND
from nnship.routes.result import Failure, Layer, Settings, Timing
from nnship.routes.route import Job, Route

# Instructions repeat exactly once the heap has settled. Perf events vary, so they get a median.
EXACT = Timing(warmup=1, runs=1, profiled_runs=1)
VARYING = Timing(warmup=1, runs=5, profiled_runs=3)


@dataclass(frozen=True)
class Count:
    """What one thread does for a model."""

    inference: int  # a warm one
    first: int | None
    load: int | None
    layers: tuple[tuple[Layer, int | None], ...]  # None where the runtime does not tell a layer apart


def count_events(route: Route, job: Job, settings: Settings, timing: Timing = EXACT) -> Count | Failure:
    (run,) = route.run([job], replace(settings, threads=1), timing)
    if run.failure or not run.times_ms:
        return run.failure or Failure("run", "it timed no inference")
    layers = tuple((layer, _of_layer(layer)) for layer in run.layers)
    first, load = (None if once is None else _events(once) for once in (run.first_ms, run.load_ms))
    return Count(_events(*run.times_ms), first, load, layers)


def _of_layer(layer: Layer) -> int | None:
    if layer.fused_into is not None:
        return 0
    return _events(*layer.times_ms) if layer.times_ms else None


def _events(*readings_ms: float) -> int:
    return round(sorted(readings_ms)[len(readings_ms) // 2] * EVENTS_A_MILLISECOND)
