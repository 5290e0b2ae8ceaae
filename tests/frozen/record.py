"""Records what a release writes: `PYTHONPATH=tests python -m frozen.record FOLDER [PART...]`. See README.md."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from frozen import c_abi, runner_jobs
from frozen.release import archive_listed_release, plain
from frozen.task_json import RECORD_INTO
from nnship.inference.routes import open_route
from support import cli, models
from support.rig import PATIENT, Rig

from nnship.boards.catalog import load_profile
from nnship.bundle import application, manifest, pack
from nnship.devices.emulator import Emulator
from nnship.devices.inventory import Entry
from nnship.devices.probe.facts import read_facts
from nnship.devices.releases.shipment import shipment_of
from nnship.devices.releases.store import Store
from nnship.files import sha256_file
from nnship.plan.plan import make_plan
from nnship.progress import SILENT
from nnship.workflows.build import ensure_bundle
from nnship.workflows.deploy import deployed
from nnship.workflows.fleet import Fleet, Session
from nnship.workflows.locking import lock_sources

RPI4 = load_profile("rpi4")
EQUIPPED = RPI4.adjusted(runner_jobs.COMPONENTS)


def lock(folder, scratch):
    archive_listed_release(scratch)
    lock_sources(make_plan(load_profile(str(scratch / "listed.yaml"))), scratch, SILENT)
    shutil.copy(scratch / "nnship.lock", folder)


def abi(folder, scratch):
    root = ensure_bundle(make_plan(RPI4)).root
    (folder / "nnapi-symbols.txt").write_text("\n".join(c_abi.exported_symbols(root / c_abi.LIBRARY)) + "\n")
    (folder / "nnapi-abi.c").write_text(c_abi.header_assertions(root / "include"))


def stored_run(folder, scratch):
    model = models.save(models.with_a_slow_layer(), scratch)
    board = ("--board", "rpi4", "--with", ",".join(runner_jobs.COMPONENTS))
    how = ("--via", "parser,delegate,litert", "--allow-fallback", "CEIL", "--runs", 5)
    shutil.copy(
        scratch / cli.run("bench", "--json", *board, "--model", model, *how, cwd=scratch).json["stored"],
        folder / "stored-run.json",
    )


class _RecordingEmulator(Emulator):
    def __init__(self, root, into):
        super().__init__(EQUIPPED)
        self._release, self._into = root, into

    def run(self, argv, timeout):
        outcome = super().run(argv, timeout)
        if "run" in argv:
            shutil.copytree(argv[-1], self._into)
            command = runner_jobs.runner_command(argv, self._release, argv[-1])
            (self._into / "command.txt").write_text(" ".join(command) + "\n")
        return outcome


def runner(folder, scratch):
    root = str(ensure_bundle(make_plan(EQUIPPED)).root)
    for name, (route, operators, *_) in runner_jobs.JOBS.items():
        device = _RecordingEmulator(root, folder / "runner" / name)
        model = models.save(models.chain(*operators), scratch)
        run = runner_jobs.run_job(name, open_route(route, EQUIPPED, device, root), model)
        lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in plain(run).items())
        (folder / "runner" / name / "as-read.json").write_text(f"{{\n{lines}\n}}\n")
    (folder / "runner/info.json").write_text(device.run([f"{root}/{manifest.RUNNER}", "info"], PATIENT).stdout)


def case_file(folder, scratch):
    from nnship.inference.nnapi import case, catalog

    samples = [catalog.small_network(number) for number in range(2)]
    (folder / "small-network.cases").write_bytes(case.case_file([samples[0].packed(samples)]))


def board(folder, scratch):
    """Two deploys to the virtual board. The bundle is cut down to one file and a link, so it gets no smoke test."""
    root, small, with_application = ensure_bundle(make_plan(RPI4)).root, scratch / "small", scratch / "application"
    (small / "lib").mkdir(parents=True)
    shutil.copy(root / "lib/pkgconfig/neuralnetworks.pc", small / "lib")
    (small / "lib/link.pc").symlink_to("neuralnetworks.pc")
    listed = manifest.read(root) | {"files": manifest.entries(small)}
    (small / manifest.NAME).write_text(json.dumps(listed, indent=1) + "\n")
    (scratch / "hello").write_text("#!/bin/sh\necho hello\n")
    (scratch / "hello").chmod(0o755)
    shipped = application.Shipped("hello", "hello", "true", 45, ("libz.so.1",))
    application.assemble(small, {"bin/hello": scratch / "hello"}, shipped, with_application)

    os.environ["NNSHIP_VIRTUAL_BOARD"] = str(scratch / "virtual")
    rig = Rig(scratch / "virtual", RPI4)
    rig.power_on()
    try:
        with closing(rig.connect("virtual")) as device:
            facts = read_facts(device, "nnship")
            session = Session(Entry("virtual", "virtual"), device, facts, Store(device, facts.prefix))
            for each in (small, with_application):
                pack.pack(each, "nnship-rpi4", scratch / "bundle.tar.gz")
                shipment = shipment_of(each, sha256_file(scratch / "bundle.tar.gz"))
                with deployed(session, shipment, Fleet(), SILENT, smoke=lambda *_: None):
                    pass
            device.get(facts.prefix, ["releases", "current"], folder / "on-a-board")
    finally:
        rig.power_off()


def task_json(folder, scratch):
    os.environ[RECORD_INTO] = str(folder / "task-json.json")
    files = [str(cli.ROOT / "tests" / name) for name in ("frozen/test_task_json.py", "devices/test_released_json.py")]
    sys.exit(pytest.main(files))


PARTS = {part.__name__: part for part in (lock, abi, stored_run, runner, case_file, board, task_json)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[name](Path(sys.argv[1]).resolve(), Path(temporary))
