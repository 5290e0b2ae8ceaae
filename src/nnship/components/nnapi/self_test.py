"""A small network through the NNAPI runtime."""

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.errors import CheckError
from nnship.qualify.catalog import small_network
from nnship.qualify.trials import CPU_DEVICE, Trials


def self_test(board: Profile, device: Device, root: str) -> list[str]:
    """Proves the runtime, and that each plug-in loads, which is all that can be known without its operations."""
    trials = Trials(device, root)
    coverage = trials.cover([small_network()])
    names = [each["name"] for each in coverage.devices if each["name"] != CPU_DEVICE]
    # Only these start on any board.
    expected = [backend for backend in board.backends if backend in ("CpuAcc", "CpuRef")]
    problems = coverage.problems or [
        f"it has no device for {each}" for each in expected if f"armnn-{each}" not in names
    ]
    if not problems and sum(not name.startswith("armnn-") for name in names) < len(board.plugins):
        raise CheckError(
            "\n  ".join([f"a plug-in does not load on {device.name}:", *dict.fromkeys(trials.log.splitlines())]),
            "correct the plug-in; docs/plugins.md says what it must provide",
        )
    return ["the NNAPI runtime fails", *problems] if problems else []
