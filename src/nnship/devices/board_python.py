"""The board's Python: its own `python3`, or on the emulator Debian's, unpacked in the cache."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nnship import paths, versions
from nnship.boards.profile import Profile
from nnship.devices.device import Device, Outcome
from nnship.devices.emulator import Emulator
from nnship.errors import DeviceError, InputError
from nnship.files import cached_folder
from nnship.plan.wheels import require_python
from nnship.progress import SILENT, Progress

# The Debian release that has each Python, and its glibc.
_SUITES = {"3.9": ("bullseye", "2.31"), "3.11": ("bookworm", "2.36"), "3.13": ("trixie", "2.41")}
_TRIPLETS = {"arm64": "aarch64-linux-gnu", "armhf": "arm-linux-gnueabihf", "amd64": "x86_64-linux-gnu"}
_ASK_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"
_ASK_SECONDS = 120
# Device.run passes no environment, so the folders go in as an argument.
_WITH_FOLDERS = (
    "import json, runpy, sys; sys.path[:0] = json.loads(sys.argv[1]); del sys.argv[:2]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@dataclass(frozen=True)
class BoardPython:
    device: Device
    start: tuple[str, ...]  # the command line that stands for `python3`

    def command(self, script: str, arguments: Sequence[str] = (), folders: Sequence[str] = ()) -> list[str]:
        """`script` and `folders` are on the device. The folders come first in `sys.path`."""
        return [*self.start, "-c", _WITH_FOLDERS, json.dumps(list(folders)), script, *arguments]

    def run(self, script: str, arguments: Sequence[str], folders: Sequence[str], timeout: float) -> Outcome:
        return self.device.run(self.command(script, arguments, folders), timeout)


def board_python(device: Device, board: Profile, purpose: str, progress: Progress = SILENT) -> BoardPython:
    """`purpose` names what needs it, for the error when the device has none."""
    version = require_python(board, purpose)
    if isinstance(device, Emulator):
        return BoardPython(device, _debians_python(board, purpose, progress))
    for program in ("python3", f"python{version}"):
        asked = device.run([program, "-c", _ASK_VERSION], _ASK_SECONDS)
        if asked.stdout.strip() == version:
            # -B: a release is never written to.
            return BoardPython(device, (program, "-I", "-B"))
        if program == "python3":
            found = f"Python {asked.stdout.strip()[:20]}" if asked.code == 0 else "no python3"
    raise DeviceError(
        f"{purpose} needs Python {version} on the board, and {device.name} has {found}",
        f"install python3 there, or correct `python` in the profile {board.name}",
    )


def can_emulate_python(board: Profile) -> bool:
    return board.python in _SUITES


def python_folder(board: Profile) -> Path:
    return paths.cache("emulator", f"python-{board.python}-{board.abi}")


def _debians_python(board: Profile, purpose: str, progress: Progress) -> tuple[str, ...]:
    if not can_emulate_python(board):
        raise InputError(
            f"{purpose} needs Python {board.python}, and the emulator has only {', '.join(_SUITES)}",
            "run it on the board, with --device",
        )
    suite, glibc = _SUITES[board.python]
    if not versions.at_most(board.glibc, glibc):
        progress.note(f"The emulator's Python {board.python} runs on glibc {glibc}, older than {board.name}'s")

    def install(folder: Path) -> None:
        from nnship.debian import debs
        from nnship.engines.packages import downloaded

        with (
            progress.step(f"Installing Python {board.python} for the emulator"),
            downloaded(suite, [f"python{board.python}", "libstdc++6"], board.abi) as files,
        ):
            debs.unpack(files, folder, lambda name: "/gconv/" not in name and "/perl" not in name)

    root = cached_folder(python_folder(board), install, progress)
    folders = [root / top / _TRIPLETS[board.abi] for top in ("lib", "usr/lib")]
    # Its own loader and C library, which need not be the ones that the board's toolchain has.
    loader = next(path for folder in folders for path in folder.glob("ld-linux*"))
    program = root / "usr/bin" / f"python{board.python}"
    # Compiling numpy's modules again on every start would take most of an emulated run.
    keep_bytecode = f"pycache_prefix={root / 'bytecode'}"
    return (str(loader), "--library-path", ":".join(map(str, folders)), str(program), "-I", "-X", keep_bytecode)
