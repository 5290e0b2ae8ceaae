"""Checks for the values of flags. Each runs before the task's work, so that a typo costs no build."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nnship.commands import lazy
from nnship.errors import InputError
from nnship.paths import expanded

Check = Callable[[Any], Any]
DAY = 86_400  # seconds


def integer(least: int, most: int) -> Check:
    return lambda text: lazy.schema.integer(least, most)(text)


def project_setting(name: str) -> Check:
    """The check of that setting in nnship.yaml."""
    return lambda value: lazy.project.SHARED_WITH_FLAGS[name](value)


def profile_setting(name: str) -> Check:
    """The check of that setting in a board's profile."""
    return lambda value: lazy.profile.FIELDS[name](value)


def optional_path(name: str) -> Path | None:
    return expanded(name) if name else None


def optional_folder(flag: str) -> Check:
    """The check of a flag that may name a folder to write to."""
    return lambda name: writable_folder(flag, name) if name else None


def writable_folder(flag: str, name: str) -> Path:
    """A folder that can be written to, or made."""
    folder = expanded(name)
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"--{flag}: cannot write to {folder}", "name a folder that you can write to")
    return folder


def existing_file(flag: str, name: str | None) -> Path | None:
    path = optional_path(name or "")
    if path and not path.exists():
        raise InputError(f"--{flag}: there is no file {name}", "check the path")
    return path


def report_paths(names: Sequence[str]) -> list[Path]:
    """Files that can be written, each in a known format."""
    from nnship.reports import writers

    reports = [expanded(name) for name in names]
    for path in reports:
        writers.format_of(path)
        writable_folder("report", str(path.parent))
        if path.is_dir():
            raise InputError(f"--report: {path} is a folder", "name a file")
    return reports
