"""The smoke run that ends a build or a deploy: the backends register, and the built-in model is right."""

from functools import cache
from importlib import import_module, util

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.errors import CheckError
from nnship.inference.builtin import builtin_models
from nnship.inference.exam import Exam, prepare
from nnship.inference.examine import examine
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Settings
from nnship.inference.route import Route
from nnship.inference.spec import ModelSpec
from nnship.plan.components import components_of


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
    _fail_on(examine_builtin(board, route), board, device)
    for component in components_of(board):
        module = f"nnship.workflows.smoke_runs.{component.name.replace('-', '_')}"
        if util.find_spec(module):
            _fail_on(import_module(module).smoke_run(board, device, root), board, device)


def examine_builtin(board: Profile, route: Route) -> list[str]:
    for exam in _builtin_exams():
        if problems := examine(exam, route, Settings(board.backends)).problems:
            return [f"{exam.model.name} fails", *problems]
    return []


def _fail_on(findings: list[str], board: Profile, device: Device) -> None:
    """The first finding says what failed, and the rest say how."""
    if findings:
        raise CheckError(
            "\n  ".join([f"{findings[0]} on {device.name} with the bundle for {board.name}:", *findings[1:]]),
            "check that the profile describes the board; if it does, try `build --no-batch` and report the fault",
        )
