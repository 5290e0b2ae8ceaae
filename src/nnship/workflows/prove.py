"""The proof that ends a build or a deploy: the backends register, the built-in model is right, each component works."""

from dataclasses import replace
from pkgutil import resolve_name

from nnship.boards.components import COMPONENT_SPECS
from nnship.boards.profile import Profile
from nnship.components.armnn_backends.self_test import self_test as check_backends
from nnship.components.builtin_run import GpuFault, run_builtin
from nnship.devices.device import Device
from nnship.devices.environment import WithEnvironment
from nnship.errors import CheckError
from nnship.plan.components import components_of
from nnship.routes.parser import ParserRoute


def prove(board: Profile, device: Device, root: str) -> list[str]:
    """The warnings about the bundle unpacked at `root` on the device. Raises CheckError unless it works."""
    without_gpu = WithEnvironment(device, ARMNN_NO_OPENCL=1)
    check_backends(board, without_gpu if "GpuAcc" in board.backends else device, root)
    try:
        return _prove_runs(board, device, root)
    except GpuFault as fault:
        # The fault is the board's, and refusing the bundle would also keep it from running on the CPU.
        if not (others := tuple(name for name in board.backends if name != "GpuAcc")):
            raise
        return [fault.message, *_prove_runs(replace(board, backends=others), without_gpu, root)]


def _prove_runs(board: Profile, device: Device, root: str) -> list[str]:
    problems, warnings = run_builtin(board, ParserRoute(device, root))
    _fail_on(problems, board, device)
    for self_test in dict.fromkeys(COMPONENT_SPECS[each.name].self_test for each in components_of(board)):
        _fail_on(resolve_name(self_test)(board, device, root), board, device)
    return warnings


def _fail_on(findings: list[str], board: Profile, device: Device) -> None:
    """The first finding says what failed, and the rest say how."""
    if findings:
        raise CheckError(
            "\n  ".join([f"{findings[0]} on {device.name} with the bundle for {board.name}:", *findings[1:]]),
            "check that the profile describes the board; if it does, try `build --no-batch` and report the fault",
        )
