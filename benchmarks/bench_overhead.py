"""Whether `bench` accounts for an inference's time, and whether its memory stays flat over many runs.

.venv/bin/python benchmarks/bench_overhead.py [MODEL.tflite]
"""

import json
import os
import subprocess
import sys
import tempfile

from nnship.commands.program import main as nnship

# Reports the peak of nnship's own process, without the emulator and LiteRT that it starts.
if sys.argv[1:2] == ["--measured"]:
    import atexit
    import resource

    atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    del sys.argv[1]
    nnship()
    sys.exit()


def bench(runs: int, model: list[str]) -> tuple[dict, float]:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--board", "rpi4", "--runs", str(runs), "--json", *(f"--model={os.path.abspath(x)}" for x in model)]
        argv = [sys.executable, os.path.abspath(__file__), "--measured", "bench", *flags]
        printed, host = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return json.loads(printed)["results"][0], float(host)


(short, short_host), (long, long_host) = (bench(runs, sys.argv[1:]) for runs in (100, 1000))
measures = {
    "layers' sum / profiled inference, ms": (
        sum(x["mean_ms"] or 0 for x in short["layers"]),
        short["profiled_ms"],
        0.1,
    ),
    "device peak at 1,000 / 100 runs, MB": (long["peak_memory_mb"], short["peak_memory_mb"], 0.2),
    "host peak at 1,000 / 100 runs, MB": (long_host, short_host, 0.2),
}
for name, (first, second, allowed) in measures.items():
    print(f"{name}: {first:.1f} / {second:.1f} = {first / second:.3f}; the target is within {allowed:.0%} of 1")
sys.exit(any(abs(first / second - 1) > allowed for first, second, allowed in measures.values()))
