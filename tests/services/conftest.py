"""These tests have the virtual board with systemd. Each boots a real system, so each is `full`."""

import pytest
from support.rig import PATIENT, Rig


@pytest.fixture(scope="module")
def board(tmp_path_factory, rpi4):
    folder = tmp_path_factory.mktemp("systemd")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NNSHIP_VIRTUAL_BOARD", str(folder))
        patch.delenv("NNSHIP_INVENTORY", raising=False)
        (rig := Rig(folder, rpi4)).power_on(systemd=True)
        yield rig
        rig.power_off()


@pytest.fixture
def on_board(nnship, board):
    """A task with --json on that board. Gives its one result, or its error."""

    def run(task, *arguments, device="virtual", code=0):
        printed = nnship(task, "--json", "--device", device, "--connect-timeout", PATIENT, *arguments, code=code).json
        return printed["error"] if code else printed["results"][0]

    return run


@pytest.fixture
def log(on_board):
    return lambda *more, **how: [line["message"] for line in on_board("logs", "--since", "1h", *more, **how)["lines"]]
