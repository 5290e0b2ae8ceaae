"""A model's time through NNAPI against its time through the parser, on the same bundle and device.

    .venv/bin/python benchmarks/nnapi_overhead.py MODEL.tflite [ROUNDS]

The routes take turns, on one thread. Other work on the machine only ever adds time, so the fastest runs are compared.
"""

import statistics
import sys
from pathlib import Path

from nnship.boards.catalog import load_profile
from nnship.devices.emulator import Emulator
from nnship.inference.model import load_model
from nnship.inference.nnapi_route import NnapiRoute
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Settings, Timing
from nnship.inference.route import Job
from nnship.inference.seeded import candidates
from nnship.plan.components import NNAPI_CLIENT, with_component
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

TARGET = 1.05

if len(sys.argv) < 2:
    sys.exit(__doc__)
model, rounds = load_model(Path(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 6
board = with_component(load_profile("rpi4"), NNAPI_CLIENT)
device, root = Emulator(board), str(ensure_bundle(make_plan(board)).root)
routes = [ParserRoute(device, root), NnapiRoute(device, root)]
job, settings = Job(model, candidates(model, 0, 1)[:1]), Settings(board.backends, threads=1)
times: dict[str, list[float]] = {route.name: [] for route in routes}
for number in range(rounds):
    for route in routes[:: -1 if number % 2 else 1]:
        (run,) = route.run([job], settings, Timing(runs=3))
        if run.failure:
            sys.exit(f"{route.name}: {run.failure}")
        times[route.name] += run.times_ms
for name, pick in (("median", statistics.median), ("fastest", min)):
    nnapi, parser = pick(times["nnapi"]), pick(times["parser"])
    print(f"{name}, NNAPI / parser, ms (emulated): {nnapi:.0f} / {parser:.0f} = {nnapi / parser:.3f}")
print(f"the target for the fastest is at most {TARGET}")
sys.exit(nnapi / parser > TARGET)
