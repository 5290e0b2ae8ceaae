"""Turns the flags for boards and builds, and nnship.yaml, into what the workflows take."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from nnship.boards.catalog import board_files, load_profile
from nnship.boards.profile import ANDROID, Profile
from nnship.boards.systems import SYSTEMS
from nnship.build.application.settings import Application
from nnship.commands.declarations import FlagValues
from nnship.commands.flag_sets import BUILD, LIBRARIES, VARIANT
from nnship.errors import InputError
from nnship.fetch import gathered
from nnship.plan.plan import Plan
from nnship.progress import Progress
from nnship.workflows.application import check_runtime
from nnship.workflows.boards import plan_each
from nnship.workflows.build import BuildOptions
from nnship.workflows.project import Project

if TYPE_CHECKING:
    from nnship.results.builds import SkippedBoard

ALL = "all"


def chosen_boards(flags: FlagValues, project: Project) -> list[Profile]:
    """The boards that --board names, or else the project's, as the other flags of PROFILE adjust them."""
    named = flags["board"] or project.boards
    names = [name for each in named for name in (board_files() if each.lower() == ALL else [each])]
    if not names:
        raise InputError("no board was named", "give --board NAME; `boards` lists the names")
    by_name: dict[str, Profile] = {}
    for board in map(load_profile, names):
        if by_name.setdefault(board.name, board) != board:
            raise InputError(f"two different profiles are named {board.name}", "rename one of the files")
    for board in by_name.values():
        if board.abi == ANDROID and flags.given_among(LIBRARIES) and not wants_all(named, project):
            raise InputError(f"{board.name} is Android, which has no glibc or libstdc++", "leave that flag out")
    return [_adjusted(board, flags, project) for board in by_name.values()]


def _adjusted(board: Profile, flags: FlagValues, project: Project) -> Profile:
    changes = profile_changes(flags)
    system = changes.pop("os", project.values.get("os"))
    of_system = asdict(SYSTEMS[system]) if system and board.abi != ANDROID else {}
    return board.adjusted(project.components).adjusted(**of_system | changes)


def chosen_board(flags: FlagValues, project: Project) -> Profile:
    first, *others = chosen_boards(flags, project)
    if others:
        raise InputError("this task takes one board", "give --board once")
    return first


def chosen_plans(flags: FlagValues, project: Project, progress: Progress) -> tuple[list[Plan], list["SkippedBoard"]]:
    """The plan for each chosen board, and the boards of `all` that this host cannot build."""
    boards, skips = chosen_boards(flags, project), wants_all(flags["board"], project)
    for board in () if skips else boards:
        check_runtime(project.application, board)
    return plan_each(boards, skips, progress, **variant(flags))


def wants_all(given: Sequence[str], project: Project) -> bool:
    """Whether `all` is among the boards. A board that cannot serve is then skipped, and is no error."""
    return any(name.lower() == ALL for name in given or project.boards)


def profile_changes(flags: FlagValues) -> dict[str, Any]:
    """The settings that flags replace."""
    changes = flags.given_among((*LIBRARIES, "build_type", "unpatched"))
    if "with_" in flags.given:
        changes["components"] = flags["with_"]
    return changes


def variant(flags: FlagValues) -> dict[str, bool]:
    """The arguments for `make_plan`."""
    return {name: flags[name] for name in VARIANT}


def build_options(flags: FlagValues) -> BuildOptions:
    if folder := flags.get("sources"):  # a recipe downloads too, in another process
        os.environ[gathered.SETTING] = str(folder.absolute())
    return BuildOptions(**{name: flags[name] for name in BUILD if name in flags})


def application(values: Mapping[str, Any], project: Project) -> Application | None:
    """The project's application, unless --no-application leaves it out."""
    return project.application if values.get("application", True) else None
