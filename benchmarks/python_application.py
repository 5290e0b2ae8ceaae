"""From a one-line change of the Python example to that change being live, on a virtual board with systemd.

.venv/bin/python benchmarks/python_application.py [ROUNDS]

The clock stops when `deploy` says that the release is live, which is before it watches the service. The CPU seconds of
nnship and of the emulator are given too. The two take turns, so their sum is about what an idle host would need.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nnship.boards.catalog import load_profile
from nnship.devices.virtual.board import SETTING, VirtualBoard

TARGET_SECONDS = 30
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "detector"
DEPLOY = [sys.executable, "-P", "-m", "nnship", "deploy", "--device", "virtual"]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def one_change(project: Path, qemu: int) -> tuple[float, float]:
    with (project / "detector/model.py").open("a") as file:
        file.write(f"CHANGED = {time.time()}\n")
    start, before, taken = time.perf_counter(), cpu_seconds(qemu), None
    with subprocess.Popen(DEPLOY, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as deploy:
        for line in deploy.stdout or ():
            if "the release is live" in line:
                taken = time.perf_counter() - start, cpu_seconds(qemu) - before + cpu_seconds(deploy.pid)
    return taken if taken and not deploy.returncode else sys.exit(f"the deploy failed: {line}")


def main() -> int:
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(EXAMPLE, Path(folder, "detector")))
        subprocess.run([sys.executable, "get_model.py"], cwd=project, check=True, capture_output=True)
        os.environ[SETTING] = str(Path(folder, "board"))
        (machine := VirtualBoard()).start(load_profile("rpi4"), tied=True, systemd=True)
        try:
            subprocess.run(DEPLOY, cwd=project, check=True)
            qemu = int((machine.folder / "qemu.pid").read_text())
            walls, cpus = zip(*(one_change(project, qemu) for _ in range(int(*sys.argv[1:2] or [3]))), strict=True)
        finally:
            machine.cut_power()
    print(f"median {statistics.median(walls):.1f} s (emulated; {min(walls):.1f} to {max(walls):.1f})")
    print(f"median {statistics.median(cpus):.1f} CPU seconds ({min(cpus):.1f} to {max(cpus):.1f})")
    print(f"the target is under {TARGET_SECONDS} s; the load was {load:.1f} at the start, on {os.cpu_count()} cores")
    return int(max(walls) >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
