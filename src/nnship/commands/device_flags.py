"""The flags that say where models run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nnship.commands.frame import Flag

if TYPE_CHECKING:
    from nnship.workflows.project import Project
    from nnship.workflows.targets import Where

DEVICE = {"device": Flag("Where to run: emulator (the default).", ())}


def where(values: Mapping[str, Any], project: "Project") -> "Where":
    from nnship.commands import flags
    from nnship.workflows.targets import Where

    devices = values.get("device") or project.values.get("devices") or ["emulator"]
    return Where(
        flags.boards(values["board"], project), list(dict.fromkeys(devices)), flags.build_options(values["engine"])
    )
