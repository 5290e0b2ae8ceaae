"""Turns the flags of the model tasks, and nnship.yaml, into what the workflows take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnship.commands.declarations import FlagValues
from nnship.commands.device_flags import select_targets
from nnship.commands.flag_sets import TIMING
from nnship.evaluation.spec import BUILTIN, ModelSpec
from nnship.paths import expanded
from nnship.routes.result import Timing
from nnship.routes.table import routes_named
from nnship.workflows import project as projects
from nnship.workflows.project import Project, load_project
from nnship.workflows.targets import TargetSelection

_PROFILED_RUNS = 10


@dataclass(frozen=True)
class Request:
    """What a model task was asked to do."""

    where: TargetSelection
    specs: list[ModelSpec]
    settings: dict[str, Any]
    timing: Timing
    reports: list[Path]

    def describe(self, verb: str) -> list[str]:
        """The steps, for --dry."""
        boards, devices = ", ".join(board.name for board in self.where.boards), ", ".join(self.where.devices)
        models = ["the built-in model" if spec.path == BUILTIN else spec.path for spec in self.specs]
        via = f" via {', '.join(routes_named(self.settings))}" if "via" in self.settings else ""
        return [
            f"build what is missing for {boards or 'each device'}",
            *(f"{verb} {model}{via} on {devices}" for model in models),
        ]


def model_request(flags: FlagValues, devices: Sequence[str] = ()) -> Request:
    """The request, in which a flag wins over nnship.yaml, and that over a default. A task may lack any flag."""
    project = load_project()
    timing = {**FlagValues(TIMING, {}), **project.pick(projects.TIMING), **flags.given_among(TIMING)}
    return Request(
        select_targets(flags, project, devices),
        model_specs(flags, project),
        project.settings | flags.given_among(projects.SETTINGS),
        Timing(
            timing["warmup"], timing["runs"], min(timing["runs"], _PROFILED_RUNS), sustain=flags.get("sustain") or 0
        ),
        list(flags.get("report", ())),
    )


def model_specs(flags: FlagValues, project: Project) -> list[ModelSpec]:
    given = flags.given_among(projects.MODEL)
    listed = {entry["path"].resolve(): entry for entry in project.models}
    entries = (
        [{"folder": project.folder} | listed.get(path.resolve(), {}) | {"path": path} for path in flags["model"]]
        or project.models
        or [{}]
    )
    if "input" in given:
        # The project's expected outputs belong to the project's inputs.
        entries = [
            {name: value for name, value in entry.items() if name not in ("expected", "truth", "annotations")}
            for entry in entries
        ]
    for role in given.keys() & {"input", "expected"}:
        given[role] = tuple(_absolute(name) for name in given[role])
    return [ModelSpec(**project.pick(projects.JUDGING) | entry | given) for entry in entries]


def _absolute(entry: str) -> str:
    """A FILE or NAME=FILE from a flag, anchored to the working directory, wherever nnship.yaml is."""
    name, equals, rest = entry.partition("=")
    if equals and not expanded(entry).exists():
        return f"{name}={expanded(rest).absolute()}"
    return str(expanded(entry).absolute())
