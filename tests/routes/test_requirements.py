"""What the routes need of a profile, a device and the network, and what is said when it is missing."""

import ast
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from nnship import paths, versions
from nnship.audit.elf import read_elf
from nnship.devices.board_python import board_python
from nnship.devices.device import Outcome
from nnship.errors import BuildError, DeviceError, InputError
from nnship.fetch.wheels import unpacked_wheel
from nnship.plan.plan import make_plan
from nnship.plan.wheels import pinned_wheels, wheel_for
from nnship.routes.selection import open_route


class ThisHost:
    """As a board with a shell."""

    name = "desk"

    def __init__(self, path):
        self._path = path

    def run(self, argv, timeout):
        ran = subprocess.run(["env", f"PATH={self._path}", *argv], capture_output=True, text=True, timeout=timeout)
        return Outcome(ran.returncode, ran.stdout, ran.stderr)


@pytest.mark.parametrize(
    ("settings", "file"),
    [
        ({}, "tflite_runtime-2.14.0-cp311-cp311-manylinux_2_34_aarch64.whl"),
        ({"python": "3.10", "glibc": "2.31"}, "tflite_runtime-2.14.0-cp310-cp310-manylinux_2_34_aarch64.whl"),
        ({"python": "3.12"}, "ai_edge_litert-2.4.1-cp312-cp312-manylinux_2_27_aarch64.whl"),
    ],
)
def test_the_wheel_follows_the_profile(rpi4, settings, file):
    assert wheel_for(rpi4.adjusted(**settings), "tflite-runtime", "ai-edge-litert").file == file


@pytest.mark.parametrize(
    ("settings", "message", "hint"),
    [
        ({"python": "", "glibc": "2.31"}, "does not say which", "add `python: 3.11`"),
        ({"python": "3.6", "glibc": "2.31"}, "no pinned wheel of tflite-runtime", "Python 3.8 from glibc 2.27"),
        ({"glibc": "2.26"}, "glibc 2.26, Python 3.11", "Python 3.11 from glibc 2.27"),
        ({"abi": "armhf"}, "armhf", "64-bit"),
    ],
)
def test_a_board_without_a_wheel_is_refused_in_planning(rpi4, settings, message, hint):
    with pytest.raises(InputError, match=message) as raised:
        make_plan(rpi4.adjusted(["litert"], **settings))
    assert hint in raised.value.hint
    assert "delegate" in [package.name for package in make_plan(rpi4.adjusted(["delegate"], **settings)).packages]


@pytest.mark.full
@pytest.mark.parametrize("wheel", pinned_wheels(), ids=lambda wheel: wheel.file)
def test_a_wheels_needs_are_those_of_its_files(wheel):
    libraries = [
        path for path in unpacked_wheel(wheel).rglob("*.so*") if not re.search("vendors|Accelerator", str(path))
    ]
    needs = [need.version.partition("_") for path in libraries for need in read_elf(path).requirements]

    def newest(family):
        return max((version for name, _, version in needs if name == family), key=versions.parts, default="")

    assert newest("GLIBC") == wheel.glibc
    assert newest("GLIBCXX") == wheel.libstdcxx


def test_a_wheel_with_another_hash_is_not_unpacked(rpi4, empty_cache, tmp_path, monkeypatch):
    wheel = wheel_for(rpi4, "tflite-runtime")
    with zipfile.ZipFile(tmp_path / wheel.file, "w") as archive:
        folder = "tflite_runtime-2.14.0.dist-info"
        archive.writestr(f"{folder}/METADATA", "Metadata-Version: 2.1\nName: tflite-runtime\nVersion: 2.14.0\n")
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(BuildError, match="its SHA-256 is"):
        unpacked_wheel(wheel)
    assert list((empty_cache / "sources").iterdir()) == []


def test_a_boards_own_python_is_found_or_named_as_missing(rpi4, tmp_path):
    device, own = ThisHost(tmp_path), "{}.{}".format(*sys.version_info)
    with pytest.raises(DeviceError, match="desk has no python3"):
        board_python(device, rpi4, "--via litert")
    (tmp_path / "python3").symlink_to(sys.executable)
    with pytest.raises(DeviceError, match=f"needs Python 3.8 on the board, and desk has Python {own}"):
        board_python(device, rpi4.adjusted(python="3.8"), "--via litert")
    (tmp_path / "beside.py").write_text("WORD = 'found'")
    (tmp_path / "script.py").write_text("import sys, beside; print(beside.WORD, sys.argv[1:])")
    python = board_python(device, rpi4.adjusted(python=own), "--via litert")
    assert python.run(str(tmp_path / "script.py"), ["a $b"], [str(tmp_path)], 60).stdout == "found ['a $b']\n"
    assert not (tmp_path / "__pycache__").exists()


def test_a_live_release_without_the_component_is_named(rpi4, tmp_path):
    with pytest.raises(DeviceError, match="lacks litert") as raised:
        open_route("delegate", replace(rpi4, components=("delegate",)), ThisHost(tmp_path), "/nowhere")
    assert "deploy --with litert" in raised.value.hint


def test_the_boards_runner_is_python_3_8():
    sources = sorted((paths.DATA / "native/litert").glob("*.py"))
    assert [ast.parse(path.read_text(), feature_version=(3, 8)) for path in sources]


def test_an_unknown_route_is_named(nnship, empty_cache):
    assert "did you mean 'delegate'" in nnship("bench", "--board", "rpi4", "--via", "litert,delegat", code=2).err
