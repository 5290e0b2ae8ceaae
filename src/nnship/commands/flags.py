"""Flags that several tasks share, merged with the environment and nnship.yaml."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nnship.boards.catalog import board_files, load_profile
from nnship.boards.profile import ANDROID, FIELDS, Profile
from nnship.build.remote import parse_remote
from nnship.config import schema
from nnship.errors import InputError
from nnship.workflows.build import BuildOptions
from nnship.workflows.project import Project

ALL = "all"


def boards(given: Sequence[str], project: Project, values: Mapping[str, Any] | None = None) -> list[Profile]:
    """`values` holds a task's flags by name; those of PROFILE adjust each board."""
    names = [name for each in given or project.boards for name in (board_files() if each.lower() == ALL else [each])]
    if not names:
        raise InputError("no board was named", "give --board NAME; `boards` lists the names")
    by_name: dict[str, Profile] = {}
    for board in map(load_profile, names):
        if by_name.setdefault(board.name, board) != board:
            raise InputError(f"two different profiles are named {board.name}", "rename one of the files")
    changes = adjustments(values or {})
    for board in by_name.values():
        if board.abi == ANDROID and changes.keys() & {"glibc", "libstdcxx"} and not wants_all(given, project):
            raise InputError(f"{board.name} is Android, which has no glibc or libstdc++", "leave that flag out")
    return [board.adjusted(**changes) for board in by_name.values()]


def wants_all(given: Sequence[str], project: Project) -> bool:
    return any(name.lower() == ALL for name in given or project.boards)


def adjustments(values: Mapping[str, Any]) -> dict[str, Any]:
    found = checked(values, {name: FIELDS[name] for name in ("glibc", "libstdcxx", "build_type")})
    if values.get("with_"):
        found["components"] = schema.flag_value("with", ",".join(values["with_"]), FIELDS["components"])
    return found


def one_board(given: Sequence[str], project: Project, values: Mapping[str, Any] | None = None) -> Profile:
    first, *others = boards(given, project, values)
    if others:
        raise InputError("this task takes one board", "give --board once")
    return first


def build_options(
    engine: str | None = None, jobs: str | None = None, sources: str | None = None, remote: str | None = None
) -> BuildOptions:
    engine, jobs, sources, remote = (
        value or os.environ.get(f"NNSHIP_{name}")
        for name, value in (("ENGINE", engine), ("JOBS", jobs), ("SOURCES", sources), ("REMOTE", remote))
    )
    folder = Path(sources).expanduser() if sources else None
    if folder and not folder.is_dir():
        raise InputError(f"--sources: there is no folder {folder}", "name the folder that holds the source archives")
    return BuildOptions(
        schema.flag_value(
            "engine", engine or "auto", schema.one_of(("auto", "docker", "host"), "engine", {"podman": "docker"})
        ),
        schema.flag_value("jobs", jobs, schema.integer(1, 1024)) if jobs else 0,
        folder,
        parse_remote(remote) if remote else None,
    )


def checked(values: Mapping[str, Any], table: Mapping[str, schema.Validator]) -> dict[str, Any]:
    """The flags in `table` that were given, held to the rules of the settings of the same names."""
    given = {name: values[name] for name in table if values.get(name) not in (None, False, (), [])}
    return {name: schema.flag_value(name.replace("_", "-"), value, table[name]) for name, value in given.items()}


def writable_folder(flag: str, name: str) -> Path:
    """Checked before the work, so that a typo costs no build."""
    folder = Path(name).expanduser()
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--{flag}: cannot write to {folder}", "name a folder that you can write to")
    return folder
