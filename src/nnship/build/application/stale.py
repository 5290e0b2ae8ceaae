"""Ninja takes a file for unchanged unless it is newer than the last build, but `mv` and `cp -p` bring old times."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

# Run in the build folder, it prints every source, header and CMake file, among other things.
LIST_INPUTS = "ninja -t deps; ninja -t targets rule; ninja -t query build.ninja"


def note_inputs(listing: Path, folders: Sequence[Path], notes: Path) -> None:
    """Notes how the listed files below `folders` are now."""
    lines = listing.read_text(errors="surrogateescape").splitlines() if listing.is_file() else []
    names = {os.path.normpath(listing.parent / line.lstrip(" |")) for line in set(lines)}
    tops = tuple(os.path.join(folder, "") for folder in folders)
    notes.write_text(json.dumps({name: _state(name) for name in names if name.startswith(tops)}))


def changed_unseen(notes: Path) -> bool:
    """Whether a file has changed in a way that Ninja would miss."""
    try:
        built, before = notes.stat().st_mtime_ns, json.loads(notes.read_text())
    except (OSError, ValueError):
        return notes.exists()
    return any((now := _state(name)) and now != then and now[0] <= built for name, then in before.items())


def _state(name: str) -> list[int] | None:
    with suppress(OSError):
        status = os.stat(name)
        if os.path.isfile(name):
            return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    return None
