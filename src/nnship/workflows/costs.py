"""What `bench` finds out after the timed runs: counts, the work of each layer, and how a long run goes."""

from collections.abc import Iterator

from nnship.devices.counters import PerfCounting
from nnship.devices.device import Device
from nnship.devices.emulator import Emulator
from nnship.evaluation import counting
from nnship.evaluation.evaluate import Evaluation
from nnship.evaluation.sustained import describe_sustained
from nnship.progress import Progress
from nnship.reports.costs import add_count, add_work
from nnship.results.models import Event, RunResult
from nnship.routes.result import Failure, Timing
from nnship.routes.route import Job
from nnship.routes.selection import open_route
from nnship.workflows.targets import Target

_PERF_EVENTS: tuple[Event, ...] = ("cycles", "cache_misses")


def add_costs(result: RunResult, evaluation: Evaluation, target: Target, sustain: int, progress: Progress) -> None:
    job = Job(evaluation.exam.model, [evaluation.exam.cases[-1].tensors])
    for event, device, timing in _counters(result, target, progress):
        with progress.step(f"Counting {event.replace('_', ' ')} via {result['route']}"):
            route = open_route(result["route"], target.board, device, target.root, progress)
            count = counting.count_events(route, job, evaluation.settings, timing)
        if isinstance(count, Failure):
            result["no_counts"] = f"while {event.replace('_', ' ')} were counted on one thread, {count}"
            result["warnings"].append(result["no_counts"])
        elif not count.inference and not count.load:  # a core takes any event's number, and counts those that it has
            result["no_counts"] = f"the cores of {target.device.name} do not count {event.replace('_', ' ')}"
        else:
            add_count(result, event, count)
    add_work(result, job.model, target.board)
    if sustain and result["passed"]:
        with progress.step(f"Running for {sustain} s via {result['route']}"):
            route = open_route(result["route"], target.board, target.device, target.root, progress)
            (run,) = route.run([job], evaluation.settings, Timing(sustain=sustain))
        if run.failure:
            result["passed"], result["problems"] = False, [f"in the sustained run, {run.failure}"]
        elif run.sustained:
            result["sustained"] = describe_sustained(run.sustained, target.device.emulated)


def _counters(result: RunResult, target: Target, progress: Progress) -> Iterator[tuple[Event, Device, Timing]]:
    """Each event that can be counted, with the device that counts it. If none can, the result says why."""
    backends = {layer["backend"] for layer in result["layers"]}
    if "GpuAcc" in backends or (target.board.gles and "nnapi" in result):
        result["no_counts"] = "a count on the CPU says nothing of the work on a GPU"
    elif isinstance(target.device, Emulator) and target.device.emulated:
        yield "instructions", target.device.counting(progress), counting.EXACT
    elif target.device.emulated:
        result["no_counts"] = "an emulated board has no real counters; the emulator counts instructions"
    elif "External" in backends:  # its driver may also need a true clock
        result["no_counts"] = "a count on the CPU says nothing of an external delegate's work"
    else:
        for event in _PERF_EVENTS:
            device = PerfCounting(target.device, target.root, event)
            if reason := device.why_not():
                result["no_counts"] = f"{target.device.name} cannot count {event.replace('_', ' ')}: {reason}"
                return
            yield event, device, counting.VARYING
