"""Commands with nothing to do, against `invoke --list` on an empty tasks.py.

./invoke build --board rpi4 && .venv/bin/python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nnship import paths

TARGET = 2.0
ROUNDS = 15
WRAPPER = str(paths.DATA / "invoke")
COMMANDS = {
    "invoke --list": [sys.executable, "-P", "-m", "invoke", "--list"],
    "build, unchanged": [WRAPPER, "build", "--board", "rpi4"],
    "boards": [WRAPPER, "boards"],
    "show": [WRAPPER, "show", "--board", "rpi4"],
}


def seconds(argv: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(argv, cwd=folder, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tasks.py").touch()
        for argv in list(COMMANDS.values())[1:]:
            subprocess.run(argv, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        rounds = [[seconds(argv, folder) for argv in COMMANDS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(COMMANDS, medians, strict=True):
        print(f"{name:18} {median:.3f} s  {median / medians[0]:.2f}")
    print(f"the target is at most {TARGET}")
    sys.exit(max(medians) / medians[0] > TARGET)


if __name__ == "__main__":
    main()
