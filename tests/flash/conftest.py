import itertools
import os
import subprocess

import pytest
from invoke.program import Program
from support.cli import Ran
from support.disk_tools import Tools
from support.os_images import MIB, PI_OS_12, WITH_SEED, boot_files, make_image

from nnship.commands.program import namespace
from nnship.devices.ssh.key_pairs import new_key_pair


@pytest.fixture(autouse=True)
def own_key(tmp_path, monkeypatch):
    """Nothing of the person who runs the tests is read or written. Returns the public key of the one we pose as."""
    home, pair = tmp_path / "home", new_key_pair()
    home.mkdir()
    (home / "key").touch(0o600)
    (home / "key").write_text(pair.private)
    (home / "key.pub").write_text(f"{pair.public} me@desk\n")
    (home / "config").write_text(f"IdentityFile {home}/key\nIdentityAgent none\nUserKnownHostsFile /dev/null\n")
    monkeypatch.setenv("NNSHIP_KNOWN_HOSTS", str(home / "known_hosts"))
    monkeypatch.setenv("NNSHIP_SSH_CONFIG", str(home / "config"))
    for name in ("SSH_AUTH_SOCK", "NNSHIP_SSH_PASSWORD", "NNSHIP_INVENTORY", "NNSHIP_WIFI_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    return f"{pair.public} me@desk"


@pytest.fixture
def flash(tmp_path, monkeypatch, capsys):
    """The task's command line, in this process: that is quicker, and lets a test inject a fault."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, bundle=False):
        ended = 0
        try:
            Program(namespace=namespace).run(["nnship", "flash", *map(str, arguments), *["--no-bundle"] * (not bundle)])
        except SystemExit as stop:
            ended = stop.code
        ran = Ran(ended, *capsys.readouterr())
        assert ran.code == code, ran.err
        return ran

    return run


@pytest.fixture(scope="session")
def tools():
    return Tools()


@pytest.fixture(scope="session")
def pi_os(tools, tmp_path_factory):
    return make_image(tools, tmp_path_factory.mktemp("pi-os") / "os.img", PI_OS_12)


@pytest.fixture(scope="session")
def small(tools, tmp_path_factory):
    """An image of 11 MiB that takes cloud-init."""
    return make_image(tools, tmp_path_factory.mktemp("small") / "os.img", WITH_SEED, boot_mib=2)


@pytest.fixture
def read_boot(tools, tmp_path):
    numbers = itertools.count()
    return lambda card: boot_files(tools, tmp_path / card, tmp_path / f"boot-{next(numbers)}")


@pytest.fixture
def loop(tmp_path):
    """Makes loop devices over files of the test's own, full of a byte that no image has."""
    made = []

    def make(mib=16, *options):
        backing = tmp_path / f"backing-{len(made)}"
        backing.write_bytes(b"\xa5" * int(mib * MIB))
        argv = ["losetup", "--find", "--show", *options, backing]
        done = None if os.geteuid() else subprocess.run(argv, capture_output=True, text=True)
        if not done or done.returncode:
            pytest.skip("making a loop device needs root")
        made.append(done.stdout.strip())
        return made[-1]

    yield make
    for device in made:
        subprocess.run(["losetup", "--detach", device], check=True)


@pytest.fixture
def answers(monkeypatch):
    """Stands for a person at a terminal. An answer may be a function, which does something first."""
    asked = []

    def give(*replies):
        waiting = list(replies)

        def ask(question, secret):
            asked.append(question)
            reply = waiting.pop(0)
            return reply() if callable(reply) else reply

        monkeypatch.setattr("nnship.commands.prompts.asker", lambda progress: ask)
        return asked

    return give
