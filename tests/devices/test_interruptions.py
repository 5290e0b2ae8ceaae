"""Whatever stops a deploy, the board has one whole release, and the next deploy succeeds."""

import os
import random
import signal
import subprocess
import time

import pytest
from support import cli
from support.relay import Relay
from support.rig import PATIENT, contents_of, with_payload

from nnship.devices.inventory import Entry
from nnship.devices.link import Access
from nnship.devices.releases.shipment import shipment_of
from nnship.progress import SILENT
from nnship.workflows.deploy import deployed
from nnship.workflows.fleet import Fleet, on_each_device

PHASES = ("checking", "sending", "smoke test", "switching")


class Trial:
    """Deploys one bundle after another, each with a file that the board lacks."""

    def __init__(self, rig, variant, bundle, prefix, folder):
        self.rig, self.prefix, self.folder = rig, prefix, folder
        self.bundles = [variant(with_payload(seed)) for seed in range(3)]
        self.live = contents_of(bundle.root)
        self.seen = []
        # One whole deploy tells how long each phase takes on this machine.
        with Relay(rig.ports["openssh"]) as relay:
            client, moments = self.start(relay), {}
            for line in client.stderr:
                moments |= {phase: time.monotonic() for phase in PHASES if phase in line}
            assert client.wait() == 0
        times = [*(moments[phase] for phase in PHASES), time.monotonic()]
        self.lengths = {phase: end - start for phase, start, end in zip(PHASES, times, times[1:], strict=False)}
        self.advance()

    def start(self, relay):
        argv = ["deploy", "--bundle", self.bundles[0].path, "--device", f"127.0.0.1:{relay.port}", "--keep", 2]
        argv += [
            "--prefix",
            self.prefix,
            "--ssh-config",
            self.rig.ssh_config(self.folder),
            "--connect-timeout",
            PATIENT,
        ]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        # A killed client cannot remove its own temporary files.
        environment = os.environ | {"TMPDIR": str(self.folder)}
        return subprocess.Popen([*cli.NNSHIP, *map(str, argv)], cwd=self.folder, env=environment, **pipes)

    def interrupt(self, fault, phase, share):
        with Relay(self.rig.ports["openssh"]) as relay, self.start(relay) as client:
            assert any(phase in line for line in client.stderr)
            time.sleep(share * self.lengths[phase])
            if fault == "kill":
                client.kill()
            elif fault == "cut":
                relay.cut()
            elif fault == "power":
                self.rig.power_off()
            else:
                self.rig.root(f"cat /dev/zero >{self.prefix}/filler || true")
            errors, code = client.stderr.read(), client.wait()
        assert code in {"kill": (0, -signal.SIGKILL), "full": (0, 4, 5)}.get(fault, (0, 4)), errors
        if fault == "power":
            self.rig.power_on()
        self.check(finished=code == 0, label=f"{fault} at {share:.0%} of {phase}, exit {code}")
        if fault == "full":
            self.rig.root(f"rm {self.prefix}/filler")
        self.recover()
        return code != 0

    def check(self, finished, label):
        found, new = self.rig.contents(f"{self.prefix}/current"), contents_of(self.bundles[0].root)
        assert found == new or (found == self.live and not finished), label
        self.seen.append("new" if found == new else "old")
        print(f"{label}: the {self.seen[-1]} release")  # noqa: T201

    def recover(self):
        # In this process, which spares each round the start of Python and of LiteRT.
        fleet = Fleet(access=Access(PATIENT), prefix=self.prefix, keep=2)

        def work(session):
            with deployed(session, shipment_of(self.bundles[0].root, ""), fleet, SILENT):
                return []

        on_each_device([Entry("virtual", "virtual")], fleet, work, SILENT)
        self.advance()
        assert self.rig.contents(f"{self.prefix}/current") == self.live
        assert len(self.rig.root(f"ls {self.prefix}/releases").split()) == 2
        assert "release-" not in self.rig.root(f"ls {self.prefix}/.nnship/work")

    def advance(self):
        self.live = contents_of(self.bundles[0].root)
        self.bundles.append(self.bundles.pop(0))


@pytest.fixture
def trial(rig, variant, bundle, old, prefix, tmp_path):
    return lambda: Trial(rig, variant, bundle, prefix, tmp_path)


@pytest.fixture
def small_disk(rig, old, installed, prefix):
    rig.root(f"mount -t tmpfs -o size=20m,uid=1000 small {prefix}; cp -a {installed[0]}/. {prefix}")
    yield
    rig.root(f"umount -l {prefix}")


def seeded_points(seed, count, faults):
    """Weighted towards the switch, where a mistake would show."""
    chance = random.Random(seed)
    phases = ("checking", "sending", "sending", "smoke test", "switching", "switching", "switching")
    return [(chance.choice(faults), chance.choice(phases), chance.random()) for _ in range(count)]


def test_a_cut_a_kill_and_a_power_cut(trial):
    trial = trial()
    trial.interrupt("cut", "sending", 0.3)
    trial.interrupt("kill", "switching", 0.2)
    trial.interrupt("power", "switching", 0.5)


def test_a_disk_that_fills_up_meanwhile(small_disk, trial):
    trial().interrupt("full", "sending", 0)


@pytest.mark.full
def test_fifty_cuts_and_kills(trial):
    trial = trial()
    for fault, phase, share in seeded_points(1, 50, ["cut", "kill"]):
        # A fault that comes after the deploy has ended proves nothing, so it is tried again earlier.
        assert any(trial.interrupt(fault, phase, share * earlier) for earlier in (1, 0.5, 0.2, 0, 0))
    assert set(trial.seen) == {"old", "new"}


@pytest.mark.full
def test_power_cuts(trial):
    trial = trial()
    for point in seeded_points(2, 8, ["power"]):
        trial.interrupt(*point)


@pytest.mark.full
def test_full_disks(small_disk, trial):
    trial = trial()
    for point in seeded_points(3, 8, ["full"]):
        trial.interrupt(*point)
