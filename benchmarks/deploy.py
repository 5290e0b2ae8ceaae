"""A first deploy against `tar | ssh` of the same files, on a virtual board of its own. The smoke test is left out.

.venv/bin/python benchmarks/deploy.py [ROUNDS]
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from nnship.boards.catalog import load_profile
from nnship.devices.inventory import Entry
from nnship.devices.link import Access
from nnship.devices.releases.shipment import Shipment, shipment_of
from nnship.devices.virtual.board import SETTING, VirtualBoard
from nnship.plan.plan import make_plan
from nnship.progress import SILENT
from nnship.workflows.build import ensure_bundle
from nnship.workflows.deploy import deployed
from nnship.workflows.fleet import Fleet, Session, on_each_device

TARGET = 1.3


def measure(shipment: Shipment, ssh_config: Path, rounds: int) -> float:
    ssh = ["ssh", "-F", str(ssh_config), "virtual"]
    fleet = Fleet(access=Access(ssh_config=ssh_config))

    steps = Counter[str]()

    def work(session: Session) -> list[None]:
        def timed(script, doing, *more):
            start = time.perf_counter()
            printed = untimed(script, doing, *more)
            steps[doing] += time.perf_counter() - start
            return printed

        untimed, session.device.script = session.device.script, timed
        with deployed(session, shipment, fleet, SILENT, smoke=lambda *_: None):
            return []

    def deploy() -> None:
        on_each_device([Entry("virtual", "virtual", prefix="timed")], fleet, work, SILENT)

    def tar() -> None:
        there = shlex.join([*ssh, "mkdir timed && tar -xf - -C timed"])
        subprocess.run(f"tar -cf - . | {there}", shell=True, check=True, cwd=shipment.root)

    times: dict[str, list[float]] = {"deploy": [], "tar | ssh": []}
    for _ in range(rounds + 1):
        for name, way in (("deploy", deploy), ("tar | ssh", tar)):
            subprocess.run([*ssh, "rm -rf timed; sync"], check=True)
            start = time.perf_counter()
            way()
            times[name].append(time.perf_counter() - start)
    # The first round warms up both.
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, each in times.items():
        print(f"{name:10} {medians[name]:5.2f} s (emulated; {min(each[1:]):.2f} to {max(each[1:]):.2f})")
    whole = sum(times["deploy"])
    steps["connect, probe and lock"] = whole - steps.total()
    print("of a deploy:", ", ".join(f"{doing} {seconds / whole:.0%}" for doing, seconds in steps.most_common()))
    return medians["deploy"] / medians["tar | ssh"]


def main() -> int:
    board = load_profile("rpi4")
    bundle = ensure_bundle(make_plan(board))
    with tempfile.TemporaryDirectory() as folder:
        os.environ[SETTING] = folder
        machine = VirtualBoard()
        machine.start(board, tied=True)
        try:
            ratio = measure(shipment_of(bundle.root, bundle.sha256), machine.ssh_config, int(*sys.argv[1:2] or [7]))
        finally:
            machine.cut_power()
    print(f"ratio {ratio:.2f}; the target is at most {TARGET}")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
