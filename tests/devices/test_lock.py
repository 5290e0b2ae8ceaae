import subprocess

import pytest
from support import cli
from support.relay import Relay
from support.rig import PATIENT
from support.waiting import until

from nnship.devices.link import Access
from nnship.devices.releases import lock
from nnship.devices.releases.store import Store
from nnship.devices.remote import RemoteDevice
from nnship.devices.ssh.link import SshLink
from nnship.errors import DeviceError
from nnship.progress import SILENT


def test_a_job_keeps_others_out_until_it_is_killed(on_board, rig, old, prefix, tmp_path):
    there = ["--device", "virtual", "--prefix", prefix, "--connect-timeout", str(PATIENT)]
    argv = [*cli.NNSHIP, "run", *there, "--", "sh", "-c", "echo started; sleep 1234"]
    with subprocess.Popen(argv, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as job:
        try:
            assert job.stdout.readline() == b"started\n"
            assert "is busy with a job of" in on_board("deploy", "--lock-wait", 0, code=4)["error"]["message"]
            assert "@" in on_board("status")["results"][0]["locked_by"]
        finally:
            job.kill()
    assert on_board("deploy")["results"][0]["release"] == old
    until(lambda: "sleep 1234" not in rig.root("ps"))


def test_the_lock_of_a_holder_that_vanished_expires(rig, old, prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 4)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.2)
    other = Store(rig.connect("virtual"), prefix)
    with Relay(rig.ports["openssh"]) as relay:
        access = Access(PATIENT, ssh_config=rig.ssh_config(tmp_path))
        device = RemoteDevice("far", SshLink(f"127.0.0.1:{relay.port}", access))
        with Store(device, prefix).locked(0, SILENT):
            relay.frozen = True
            monkeypatch.setattr(lock, "EXPIRY_SECONDS", 600)
            with other.locked(PATIENT, SILENT):
                assert other.history().live.name == old
        device.close()
    other.device.close()


def test_a_board_that_falls_silent_ends_a_long_command(rig, prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "SILENCE_SECONDS", 1)
    with Relay(rig.ports["openssh"]) as relay:
        access = Access(PATIENT, ssh_config=rig.ssh_config(tmp_path))
        device = RemoteDevice("far", SshLink(f"127.0.0.1:{relay.port}", access))
        with Store(device, prefix).locked(0, SILENT), pytest.raises(DeviceError, match="far is gone: it was silent"):
            relay.frozen = True
            device.run(["true"], 86_400)


def test_a_job_that_lost_its_lock_changes_nothing(rig, old, prefix, monkeypatch):
    monkeypatch.setattr(lock, "_beat", lambda *_: None)  # so that only the board knows
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 6000)
    store = Store(rig.connect("virtual"), prefix)
    with store.locked(0, SILENT):
        (claim,) = rig.root(f"ls {prefix}/.nnship/locks").split()
        rig.root(f"kill -KILL {claim.split('.')[1]}")
        with pytest.raises(DeviceError, match="the lock was lost"):
            store.prune([old])
    assert store.history().live.name == old
    store.device.close()


def test_an_upload_that_holds_up_the_beats_keeps_the_lock(rig, prefix, monkeypatch):
    monkeypatch.setattr(lock, "_beat", lambda *_: None)
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 12)
    store = Store(rig.connect("virtual"), prefix)
    with store.locked(0, SILENT):
        (claim,) = rig.root(f"ls {prefix}/.nnship/locks").split()
        holder = f"/proc/{claim.split('.')[1]}"
        grow = f"printf %8192s x >>{prefix}/.nnship/work/upload; sleep 1"
        rig.root(f"for second in $(seq 14); do {grow}; done; [ -e {holder}/cwd ]")
        until(lambda: rig.root(f"[ -e {holder}/cwd ] || echo expired"))
    store.device.close()
