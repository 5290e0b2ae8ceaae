"""The smoke run that ends a build or a deploy: the backends register, and the built-in model is right."""

from functools import cache
from importlib import import_module, util

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.errors import CheckError
from nnship.inference.builtin import builtin_models
from nnship.inference.exam import Exam, prepare
from nnship.inference.examine import examine, ignored_settings
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Settings
from nnship.inference.route import Route
from nnship.inference.spec import ModelSpec
from nnship.plan.components import components_of


@cache
def _builtin_exams() -> list[Exam]:
    return [prepare(ModelSpec(), model) for model in builtin_models()]


def prove(board: Profile, device: Device, root: str) -> list[str]:
    """Raises CheckError unless the bundle unpacked at `root` on the device works. Returns warnings."""
    route = ParserRoute(device, root)
    registered = route.backends()
    if missing := [backend for backend in board.backends if backend not in registered]:
        raise CheckError(
            f"the profile has {', '.join(missing)}, but the bundle registers {', '.join(registered) or 'no backend'}",
            "backends register themselves from libarmnn.so; a static link drops them unless it uses --whole-archive",
        )
    problems, warnings = _examine(board, route)
    _fail_on(problems, board, device)
    for component in components_of(board):
        module = f"nnship.workflows.smoke_runs.{component.name.replace('-', '_')}"
        if util.find_spec(module):
            _fail_on(import_module(module).smoke_run(board, device, root), board, device)
    return warnings


def examine_builtin(board: Profile, route: Route) -> list[str]:
    return _examine(board, route)[0]


def _examine(board: Profile, route: Route) -> tuple[list[str], list[str]]:
    settings, warnings = Settings(board.backends), []
    for exam in _builtin_exams():
        examined = examine(exam, route, settings)
        warnings = ignored_settings(examined.run, settings)
        if examined.problems:
            return [f"{exam.model.name} fails", *warnings, *examined.problems], warnings
    return [], warnings


def _fail_on(findings: list[str], board: Profile, device: Device) -> None:
    """The first finding says what failed, and the rest say how."""
    if findings:
        raise CheckError(
            "\n  ".join([f"{findings[0]} on {device.name} with the bundle for {board.name}:", *findings[1:]]),
            "check that the profile describes the board; if it does, try `build --no-batch` and report the fault",
        )
