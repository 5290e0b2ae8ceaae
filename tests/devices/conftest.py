import secrets
import shutil
from pathlib import Path

import pytest
from support import cli
from support.rig import PATIENT, Rig, Variant

from nnship.components.pyarmnn.self_test import python_with_numpy
from nnship.devices.board_python import board_python, python_folder

_UNUSED = shutil.ignore_patterns("bytecode", "share", "tests", "__pycache__")


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """Nothing of the person who runs the tests is read or written."""
    monkeypatch.setenv("NNSHIP_KNOWN_HOSTS", str(tmp_path / "accepted"))
    monkeypatch.setenv("NNSHIP_SSH_CONFIG", "/dev/null")
    for name in ("SSH_AUTH_SOCK", "NNSHIP_SSH_PASSWORD", "NNSHIP_SSH_PASSPHRASE", "NNSHIP_INVENTORY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def rig(tmp_path_factory, rpi4):
    """One virtual board for all, which ends when the tests do."""
    folder = tmp_path_factory.mktemp("virtual")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNSHIP_VIRTUAL_BOARD", str(folder))
        board = Rig(folder, rpi4)
        board.power_on()
        yield board
        board.power_off()


@pytest.fixture
def prefix():
    return f"/home/pi/test-{secrets.token_hex(4)}"


@pytest.fixture
def on_board(nnship, rig, prefix):
    """A task with --json, on the virtual board, in the test's own prefix."""

    def run(task, *arguments, device="virtual", prefix=prefix, **how):
        reach = ("--device", device, "--prefix", prefix, "--connect-timeout", PATIENT)
        return nnship(task, "--json", *reach, *arguments, **how).json

    return run


@pytest.fixture(scope="session")
def installed(rig, bundle, tmp_path_factory):
    """A prefix that one real deploy has filled, and that deploy's result."""
    arguments = ("deploy", "--json", "--device", "virtual", "--prefix", "/home/pi/first", "--connect-timeout", PATIENT)
    return "/home/pi/first", cli.run(*arguments, cwd=tmp_path_factory.mktemp("first")).json["results"][0]


@pytest.fixture
def old(rig, installed, prefix):
    """The test's prefix starts as a copy of that one. Returns the name of its release."""
    rig.root(f"cp -a {installed[0]} {prefix}")
    yield installed[1]["release"]
    rig.root(f"rm -rf {prefix}")


@pytest.fixture
def variant(bundle, tmp_path_factory):
    return lambda *change, **board: Variant(bundle, Path(tmp_path_factory.mktemp("variant")), *change, **board)


@pytest.fixture
def install_python(rig, rpi4, emulator, tmp_path):
    """Gives the board Debian's Python, which the emulator has unpacked, until the test ends."""

    def install():
        board_python(emulator, rpi4, "the test")
        rig.put(shutil.copytree(python_folder(rpi4), tmp_path / "python", symlinks=True, ignore=_UNUSED), "/opt/python")
        libraries = "/opt/python/usr/lib/aarch64-linux-gnu:/opt/python/lib/aarch64-linux-gnu"
        start = f'LD_LIBRARY_PATH={libraries} exec /opt/python/usr/bin/python3.11 "$@"'
        rig.root(f"printf '#!/bin/sh\\n%s\\n' '{start}' >/usr/bin/python3; chmod 755 /usr/bin/python3")

    yield install
    rig.root("rm -rf /opt/python /usr/bin/python3")


@pytest.fixture
def install_numpy(rig, rpi4, emulator, tmp_path):
    def install():
        _, (numpy,) = python_with_numpy(rpi4, emulator)
        rig.put(shutil.copytree(numpy, tmp_path / "numpy", ignore=_UNUSED), "/opt/python/usr/lib/python3/dist-packages")

    return install
