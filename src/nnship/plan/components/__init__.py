"""The Component seam: what a bundle can hold beyond Arm NN and the runner.

A component is a recipe in recipes/, an entry in the `offered(board)` of a module here, and a smoke run in
workflows/smoke_runs.
"""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.plan.components.component import Component
from nnship.plan.components.nnapi import NNAPI, NNAPI_CLIENT, NNAPI_RUNNER, QUALIFIER

__all__ = ["NNAPI", "NNAPI_CLIENT", "NNAPI_RUNNER", "QUALIFIER", "Component", "components_of", "with_component"]


@cache
def _modules() -> list[ModuleType]:
    found = [importlib.import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}.")]
    return [module for module in found if hasattr(module, "offered")]


def components_of(board: Profile) -> list[Component]:
    """In build order: those that the profile names or implies, and those that they need."""
    known = {each.name: each for module in _modules() for each in module.offered(board)}
    ordered: dict[str, Component] = {}

    def add(name: str) -> None:
        if name not in known:
            raise InputError(f"{board.name} cannot have the component {name}", "take it out of `components`")
        for needed in known[name].needs:
            add(needed)
        ordered.setdefault(name, known[name])

    for name in sorted({*board.components, *(each.name for each in known.values() if each.implied)}):
        add(name)
    return list(ordered.values())


def with_component(board: Profile, component: Component) -> Profile:
    if component.name in (each.name for each in components_of(board)):
        return board
    return board.adjusted(components=[component.name])
