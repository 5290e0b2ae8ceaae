"""The modules that flags take their checks and defaults from. Each is imported when it is first used."""

# The imports below give the type checker the same modules.
# mypy: implicit-reexport
# ruff: noqa: F401

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

_MODULES = {
    "build": "nnship.workflows.build",
    "cards": "nnship.flash.cards",
    "detect": "nnship.flash.first_boot.detect",
    "first_boot": "nnship.flash.first_boot.settings",
    "fleet": "nnship.workflows.fleet",
    "formats": "nnship.models.table",
    "inventory": "nnship.devices.inventory",
    "judging": "nnship.conversion.judging",
    "link": "nnship.devices.link",
    "object_cache": "nnship.build.compile.object_cache",
    "profile": "nnship.boards.profile",
    "project": "nnship.workflows.project",
    "qualify": "nnship.workflows.qualify",
    "remote": "nnship.build.remote",
    "routes": "nnship.routes.table",
    "run": "nnship.routes.result",
    "schema": "nnship.config.schema",
    "spec": "nnship.evaluation.spec",
}

if TYPE_CHECKING:
    from nnship.boards import profile
    from nnship.build import remote
    from nnship.build.compile import object_cache
    from nnship.config import schema
    from nnship.conversion import judging
    from nnship.devices import inventory, link
    from nnship.evaluation import spec
    from nnship.flash import cards
    from nnship.flash.first_boot import detect
    from nnship.flash.first_boot import settings as first_boot
    from nnship.models import table as formats
    from nnship.routes import result as run
    from nnship.routes import table as routes
    from nnship.workflows import build, fleet, project, qualify
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(_MODULES[name])
