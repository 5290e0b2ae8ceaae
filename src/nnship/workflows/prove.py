"""The smoke run that ends a build or a deploy: the backends register, and the built-in model is right."""

from collections.abc import Callable
from functools import cache

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.errors import CheckError
from nnship.inference.builtin import builtin_models
from nnship.inference.exam import Exam, prepare
from nnship.inference.examine import examine
from nnship.inference.nnapi.catalog import small_network
from nnship.inference.nnapi.trials import Trials
from nnship.inference.nnapi_route import NnapiRoute
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Settings
from nnship.inference.route import Route
from nnship.inference.spec import ModelSpec
from nnship.plan.components import NNAPI, NNAPI_CLIENT, components_of


@cache
def _builtin_exams() -> list[Exam]:
    return [prepare(ModelSpec(), model) for model in builtin_models()]


def prove(board: Profile, device: Device, root: str) -> None:
    """Raises CheckError unless the bundle unpacked at `root` on the device works."""
    route = ParserRoute(device, root)
    registered = route.backends()
    if missing := [backend for backend in board.backends if backend not in registered]:
        raise CheckError(
            f"the profile has {', '.join(missing)}, but the bundle registers {', '.join(registered) or 'no backend'}",
            "backends register themselves from libarmnn.so; a static link drops them unless it uses --whole-archive",
        )
    _fail_on(_examine_builtin(board, route), board, device)
    for component in components_of(board):
        if smoke_run := _SMOKE_RUNS.get(component.name):
            _fail_on(smoke_run(board, device, root), board, device)


def _examine_builtin(board: Profile, route: Route) -> list[str]:
    for exam in _builtin_exams():
        if problems := examine(exam, route, Settings(board.backends)).problems:
            return [f"{exam.model.name} fails", *problems]
    return []


def _prove_nnapi(board: Profile, device: Device, root: str) -> list[str]:
    """It also proves the plug-ins, as far as can be done without knowing their operations: each must load."""
    trials = Trials(device, root)
    coverage = trials.cover([small_network()])
    names = [each["name"] for each in coverage.devices]
    problems = coverage.problems or [
        f"it has no device for {backend}" for backend in board.backends if f"armnn-{backend}" not in names
    ]
    if not problems and sum(not name.startswith("armnn-") for name in names) < len(board.plugins):
        raise CheckError(
            "\n  ".join([f"a plug-in does not load on {device.name}:", *dict.fromkeys(trials.log.splitlines())]),
            "correct the plug-in; docs/plugins.md says what it must provide",
        )
    return ["the NNAPI runtime fails", *problems] if problems else []


_SMOKE_RUNS: dict[str, Callable[[Profile, Device, str], list[str]]] = {
    NNAPI.name: _prove_nnapi,
    NNAPI_CLIENT.name: lambda board, device, root: _examine_builtin(board, NnapiRoute(device, root)),
}


def _fail_on(findings: list[str], board: Profile, device: Device) -> None:
    """The first finding says what failed, and the rest say how."""
    if findings:
        raise CheckError(
            "\n  ".join([f"{findings[0]} on {device.name} with the bundle for {board.name}:", *findings[1:]]),
            "check that the profile describes the board; if it does, try `build --no-batch` and report the fault",
        )
