"""The smoke run that ends a build or a deploy: the backends register, and the built-in model is right."""

from functools import cache

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.errors import CheckError
from nnship.inference.builtin import builtin_models
from nnship.inference.exam import Exam, prepare
from nnship.inference.examine import examine
from nnship.inference.parser_route import ParserRoute
from nnship.inference.result import Settings
from nnship.inference.spec import ModelSpec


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
    for exam in _builtin_exams():
        if problems := examine(exam, route, Settings(board.backends)).problems:
            raise CheckError(
                "\n  ".join([f"{exam.model.name} fails on {device.name} with the bundle for {board.name}:", *problems]),
                "check that the profile describes the board; if it does, try `build --no-batch` and report the fault",
            )
