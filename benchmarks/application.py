"""From a one-line change of the example to that change being live on a virtual board of its own.

.venv/bin/python benchmarks/application.py [ROUNDS]

Each round changes the file that includes Arm NN's headers, which is the slowest to compile, in a way that no cache has
seen. The clock covers the whole `nnship deploy`, and a `run` then shows that the change is live.
"""

import json
import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from nnship.boards.catalog import load_profile
from nnship.devices.virtual.board import SETTING, VirtualBoard

TARGET_SECONDS = 30
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "classifier"
_LINE = "    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();"


def nnship(project: Path, task: str, *arguments: str) -> dict[str, Any]:
    argv = [sys.executable, "-P", "-m", "nnship", task, "--json", "--device", "virtual", *arguments]
    done = subprocess.run(argv, cwd=project, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr or done.stdout)
    return json.loads(done.stdout)["results"][0]


def one_change(project: Path) -> float:
    mark, source = secrets.token_hex(4), "src/classifier.cpp"
    (project / source).write_text((EXAMPLE / source).read_text().replace(_LINE, f'{_LINE} std::puts("{mark}");'))
    start = time.perf_counter()
    nnship(project, "deploy")
    seconds = time.perf_counter() - start
    if (
        mark
        not in nnship(project, "run", "--", "classify", "--model", "models/builtin-int8.tflite", "--self-test")[
            "stdout"
        ]
    ):
        sys.exit("the change is not live")
    return seconds


def main() -> int:
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(EXAMPLE, Path(folder, "classifier")))
        os.environ[SETTING] = str(Path(folder, "board"))
        machine = VirtualBoard()
        machine.start(load_profile("rpi4"), tied=True)
        try:
            nnship(project, "deploy")
            times = [one_change(project) for _ in range(int(*sys.argv[1:2] or [5]))]
        finally:
            machine.cut_power()
    print(f"median {statistics.median(times):.1f} s (emulated; {min(times):.1f} to {max(times):.1f})")
    print(f"the target is under {TARGET_SECONDS} s; the load was {load:.1f} at the start, on {os.cpu_count()} cores")
    return int(max(times) >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
