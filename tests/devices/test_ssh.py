"""Host keys and logins, against the virtual board's OpenSSH."""

import os
import pty
import subprocess
import sys

import pytest
from support import cli
from support.relay import Relay
from support.rig import PATIENT, make_key
from support.waiting import until

from nnship.devices.link import Access
from nnship.devices.remote import RemoteDevice
from nnship.devices.ssh import host_keys
from nnship.devices.ssh.link import SshLink
from nnship.errors import DeviceError

PASSWORD = "c0rrect horse $(x)"


@pytest.fixture
def config(rig, tmp_path):
    """Writes an ssh config for the alias `board`. The first value of a setting wins."""

    def write(*lines):
        defaults = ("HostName 127.0.0.1", f"Port {rig.ports['openssh']}", "User pi", "IdentitiesOnly yes")
        key = () if any(line.startswith("IdentityFile") for line in lines) else (f"IdentityFile {rig.key}",)
        (tmp_path / "config").write_text("\n".join([*lines, *defaults, *key, f"UserKnownHostsFile {tmp_path}/known"]))
        return tmp_path / "config"

    return write


def who(config, address="board", pinned=None, accept=True):
    device = RemoteDevice(address, SshLink(address, Access(PATIENT, accept, config), pinned))
    try:
        return device.run(["id", "-un"], PATIENT).stdout.strip()
    finally:
        device.close()


@pytest.fixture(scope="module")
def password_account(rig):
    rig.add_accounts(["typist"])
    rig.root(f"rm -r /home/typist/.ssh; sed -i \"s|^typist:.|typist:$(mkpasswd -m md5 '{PASSWORD}')|\" /etc/shadow")


def test_a_new_key_needs_consent_and_a_changed_one_is_refused(rig, config, tmp_path):
    name, real = f"[127.0.0.1]:{rig.ports['openssh']}", (rig.machine.folder / "host_key.pub").read_text().split()
    shown = subprocess.check_output(["ssh-keygen", "-lf", rig.machine.folder / "host_key.pub"], text=True).split()[1]
    with pytest.raises(DeviceError, match="is new") as refused:
        who(config(), accept=False)
    assert shown in refused.value.message

    (tmp_path / "known").write_text(
        f"@cert-authority * {make_key(tmp_path / 'a')}\n{name} {make_key(tmp_path / 'b')}\n"
    )
    subprocess.run(["ssh-keygen", "-Hf", tmp_path / "known"], check=True, capture_output=True)
    before = (tmp_path / "known").read_bytes()
    with pytest.raises(DeviceError, match=r"has changed.*known:2"):
        who(config())
    assert who(config(), pinned=shown, accept=False) == "pi"
    # After a reflash, the key that was put in the image is the one expected.
    host_keys.remember(name, *real)
    assert who(config(), accept=False) == "pi"
    assert (tmp_path / "known").read_bytes() == before

    (tmp_path / "known").write_text(f"@revoked * {' '.join(real)}\n")
    with pytest.raises(DeviceError, match="revoked"):
        who(config())


def test_a_key_with_a_passphrase_and_the_agent(rig, config, tmp_path, monkeypatch):
    rig.root(f"echo '{make_key(tmp_path / 'locked', 'open sesame', 'ecdsa')}' >>/home/pi/.ssh/authorized_keys")
    (tmp_path / "copy").write_bytes((tmp_path / "locked").read_bytes())
    with pytest.raises(DeviceError, match="needs its passphrase"):
        who(config(f"IdentityFile {tmp_path}/copy"))
    monkeypatch.setenv("NNSHIP_SSH_PASSPHRASE", "open sesame")
    assert who(config(f"IdentityFile {tmp_path}/locked")) == "pi"

    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket := tmp_path / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            until(lambda: subprocess.run(["ssh-add", rig.key], capture_output=True).returncode == 0)
            assert who(config("IdentityFile /none", "IdentitiesOnly no")) == "pi"
        finally:
            agent.terminate()


def test_a_password_from_the_environment_is_never_shown(nnship, config, password_account):
    flags = ("status", "--device", "typist@board", "--ssh-config", config(), "--connect-timeout", PATIENT, "--json")
    right = nnship(*flags, "--accept-host-key", env={"NNSHIP_SSH_PASSWORD": PASSWORD})
    assert right.json["results"][0]["prefix"] == "/home/typist/nnship"
    wrong = nnship(*flags, env={"NNSHIP_SSH_PASSWORD": "c0rrect pony"}, code=4)
    assert "was not accepted" in wrong.err
    assert "c0rrect" not in right.out + right.err + wrong.out + wrong.err


def test_a_terminal_is_asked_for_the_key_and_the_password(config, password_account, tmp_path):
    ours, theirs = pty.openpty()
    # Two devices, so that the questions come from threads while the live rows are showing.
    devices = ["--device", "typist@board", "--device", "virtual", "--connect-timeout", str(PATIENT)]
    argv = [*cli.NNSHIP, "status", *devices, "--ssh-config", config()]
    screen = b""
    with subprocess.Popen(
        argv, cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    ) as job:
        os.close(theirs)
        for prompt, answer in ((b"(yes/no)", "yes"), (b"Password of", PASSWORD), (b"virtual has no live", None)):
            while prompt not in screen:
                screen += os.read(ours, 4096)
            if answer:
                os.write(ours, f"{answer}\n".encode())
    os.close(ours)
    assert job.returncode == 0
    assert b"SHA256:" in screen and b"c0rrect" not in screen


def test_ipv6_and_a_proxy_command(rig, config, tmp_path):
    (tmp_path / "pipe.py").write_text(
        "import os, select, socket, sys\nfar = socket.create_connection((sys.argv[1], sys.argv[2])).detach()\n"
        "while data := os.read(ready := select.select([0, far], [], [])[0][0], 4096):\n"
        "    os.write(1 if ready else far, data)\n"
    )
    assert who(config(f"ProxyCommand {sys.executable} {tmp_path}/pipe.py %h %p")) == "pi"
    try:
        relay = Relay(rig.ports["openssh"], "::1")
    except OSError:
        pytest.skip("this host has no IPv6 loopback")
    with relay:
        assert who(rig.ssh_config(tmp_path), f"root@[::1]:{relay.port}") == "root"
        assert relay.sent


def test_files_survive_a_login_that_prints_things(rig, tmp_path):
    rig.add_accounts(["chatty"])
    rig.root("""printf '#!/bin/sh\\necho Welcome; exec sh "$@"\\n' >/usr/bin/chatty; chmod +x /usr/bin/chatty
        sed -i '/^chatty:/s|/bin/sh|/usr/bin/chatty|' /etc/passwd""")
    name, device = "-n $(x) 'a\nb'", rig.connect("chatty@virtual")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_bytes(data := bytes(range(256)) * 50)
    with device.scratch() as folder:
        device.put(tmp_path / "out", f"{folder}/{name}")
        device.get(f"{folder}/{name}", [name], tmp_path / "back")
    assert (tmp_path / "back" / name).read_bytes() == data
    assert device.run(["sh", "-c", "sleep 2345 & sleep 2345"], 3).timed_out
    until(lambda: "sleep 2345" not in rig.root("ps"))
    assert device.run(["ls", folder], PATIENT).code
    device.close()
