import re

import pytest

from nnship import versions
from nnship.devices.emulator import Emulator


@pytest.fixture
def ran_on():
    """Where a board's bundle runs, as the emulator's C library itself says."""

    def ask(board):
        emulator = Emulator(board)
        banner = emulator.run([str(next(emulator.root.rglob("libc.so.6")))], 120).stdout
        glibc = re.search(r"version (\d+\.\d+)", banner)[1]
        assert versions.at_most(glibc, board.glibc)
        return f"{emulator.cpu.split(',')[0]}, glibc {glibc}"

    return ask
