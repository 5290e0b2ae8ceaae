"""Instructions for one warm inference on one thread: Arm NN beside XNNPACK, ONNX Runtime and an earlier bundle.

    NNSHIP_TEST_DATA=DIR .venv/bin/python benchmarks/instructions.py [--against BUNDLE] [--cpu NAME]... [MODEL]...

BUNDLE is an unpacked rpi4 bundle, such as one that a checkout of release 0.1.0 built. A model counts against it only
if both give the same bytes. Every side runs rpi4's armv8-a build, which picks its kernels by the emulated core.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from as_onnx import Unwritten, as_onnx

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.devices.counters import EVENTS_A_MILLISECOND
from nnship.devices.emulator import Emulator
from nnship.evaluation.counting import count_events
from nnship.evaluation.seeded import candidates
from nnship.models.formats import load_model
from nnship.plan.plan import make_plan
from nnship.routes.result import Run, Settings, Timing
from nnship.routes.route import Job
from nnship.routes.selection import default_backends, open_route
from nnship.workflows.build import ensure_bundle

sys.path.append(str(paths.DATA / "tests"))
from support import cli, published_models

MEAN_TARGET, MOST_RATIO, MOST_APART, MOST_UNTOLD = 0.90, 1.01, 0.001, 0.03
CPUS = ("cortex-a53", "cortex-a72", "cortex-a76")
PUBLIC = (
    *("ad01_int8", "kws_int8", "resnet8_int8", "resnet8_float", "vww_int8"),
    *("mobilenet_v1_0.25_128_quant", "mobilenet_v2_1.0_224_quant"),
)
MEDIAPIPE = ("face_detection_short_range", "face_landmark", "iris_landmark")


def onnx_job(job: Job, folder: Path) -> Job | None:
    try:
        (path := folder / f"{job.model.name}.onnx").write_bytes(as_onnx(job.model))
    except Unwritten:
        return None
    return Job(load_model(path), job.cases)


def measure(route, board, jobs: list[Job | None]) -> list[Run | None]:
    """All in one process, where the runner can, so that the emulator translates the runtime once."""
    wanted = [job for job in jobs if job]
    runs = iter(route.run(wanted, settings_of(route, board), Timing(runs=1, batch=len(wanted))))
    return [run if job and not (run := next(runs)).failure else None for job in jobs]


def settings_of(route, board) -> Settings:
    return Settings(default_backends(route.name, board), threads=1, timeout=3600)


def instructions(run: Run) -> float:
    return run.times_ms[0] * EVENTS_A_MILLISECOND


def agrees(ours: Run, theirs: Run, share: float) -> bool:
    """Whether the outputs are within a share of their largest value, on average. It tells a wrong model from ours."""
    pairs = [[each.astype(float) for each in pair] for pair in zip(ours.outputs[0], theirs.outputs[0], strict=True)]
    return all(np.abs(mine - other).mean() <= share * np.abs(mine).max() for mine, other in pairs)


def counts_hold(route, board, job: Job) -> bool:
    first, second = (count_events(route, job, settings_of(route, board)) for _ in range(2))
    apart, told = abs(second.inference / first.inference - 1), sum(n or 0 for _, n in first.layers) / first.inference
    print(f"{job.model.name} via {route.name}: two counts differ by {apart:.4%}; its layers add up to {told:.1%}")
    return apart <= MOST_APART and abs(told - 1) <= MOST_UNTOLD


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--cpu", action="append")
    parser.add_argument("models", nargs="*", type=Path)
    given = parser.parse_args()
    files = given.models or [
        *(cli.public_file("models", f"{name}.tflite") for name in PUBLIC),
        *map(published_models.mediapipe, MEDIAPIPE),
    ]
    jobs = [Job(model, candidates(model, 0, 1)[:1]) for model in map(load_model, files)]
    with tempfile.TemporaryDirectory() as folder:
        in_onnx = [onnx_job(job, Path(folder)) for job in jobs]
    built = load_profile("rpi4").adjusted(cli.COMPONENTS)
    root = ensure_bundle(make_plan(built)).root
    # Each side has a route, a bundle, its jobs, and how near to ours its answers must be.
    peers = {"XNNPACK": ("litert", root, jobs, 0.05), "ONNX Runtime": ("onnxruntime", root, in_onnx, 0.05)}
    if given.against:
        peers["earlier"] = ("parser", given.against.resolve(), jobs, 0)
    ratios: dict[str, list[float]] = {name: [] for name in peers}
    for cpu in given.cpu or CPUS:
        board = replace(built, cores={cpu: 4})
        device = Emulator(board).counting()
        ours = measure(route := open_route("parser", board, device, str(root)), board, jobs)
        theirs = {
            name: measure(open_route(via, board, device, str(bundle)), board, own)
            for name, (via, bundle, own, _) in peers.items()
        }
        print(f"\n| Millions on a {cpu} | Arm NN | {' | '.join(peers)} |", flush=True)
        for place, (job, run) in enumerate(zip(jobs, ours, strict=True)):
            cells = [f"{instructions(run) / 1e6:.3f}" if run else "fails"]
            for name, (*_, share) in peers.items():
                other = theirs[name][place]
                cells.append(f"{instructions(other) / 1e6:.3f}" if other else "-")
                if run and other and agrees(run, other, share):
                    ratios[name].append(instructions(run) / instructions(other))
                elif other:
                    cells[-1] += " (other answer)"
            print(f"| {job.model.name} | {' | '.join(cells)} |", flush=True)
    print()
    for name, each in ratios.items():
        spread = f"{min(each):.2f} to {max(each):.2f}, and below 1 in {sum(it < 1 for it in each)} of {len(each)}"
        print(f"Arm NN over {name}: a geometric mean of {geometric_mean(each):.3f}; {spread}")
    met = [counts_hold(route, board, job) for job in jobs[:5]]
    if given.against:
        print(f"the target against the earlier bundle is {MEAN_TARGET}, with no model over {MOST_RATIO}")
        met += [geometric_mean(ratios["earlier"]) <= MEAN_TARGET, max(ratios["earlier"]) <= MOST_RATIO]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
