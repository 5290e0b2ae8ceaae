"""The changes that CMake and Ninja would miss, which would make a build differ from a clean one."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nnship import paths

_LISTING, _NOTES = "inputs.txt", "inputs.json"
# Run in the build folder, it lists every source, header and CMake file, among other things.
LIST_INPUTS = f"{{ ninja -t deps; ninja -t targets rule; ninja -t query build.ninja; }} >{_LISTING} 2>/dev/null"


def inputs_of(build: Path) -> set[str]:
    """The paths of the files that the last build read, among other things."""
    listing = build / _LISTING
    lines = listing.read_text(errors="surrogateescape").splitlines() if listing.is_file() else []
    return {os.path.normpath(build / line.lstrip(" |")) for line in set(lines)}


def note_inputs(build: Path, folders: Sequence[Path]) -> None:
    """Notes how the listed files below `folders` are now."""
    names = inputs_of(build)
    tops, cache = tuple(os.path.join(folder, "") for folder in folders), os.path.join(paths.cache(), "")
    own = [name for name in names if name.startswith(tops) and not name.startswith(cache)]
    (build / _NOTES).write_text(json.dumps({name: _state(name) for name in own}))


def has_backdated_change(build: Path) -> bool:
    """Whether a changed file is no newer than the last build, as after `mv` or `cp -p`. Ninja would miss it."""
    changed = _changed(build)
    return bool(changed) and min(changed.values()) <= (build / _NOTES).stat().st_mtime_ns


def has_changed_cmake_file(build: Path) -> bool:
    """Whether a CMake file has changed. CMake's cache would keep an `option`'s old value, or a path found before."""
    return any(name.endswith(("/CMakeLists.txt", ".cmake")) for name in _changed(build))


def _changed(build: Path) -> dict[str, int]:
    """Each noted file that has changed, with its time."""
    try:
        before = json.loads((build / _NOTES).read_text())
    except (OSError, ValueError):
        return {}
    return {name: now[0] for name, then in before.items() if (now := _state(name)) and now != then}


def _state(name: str) -> list[int] | None:
    with suppress(OSError):
        status = os.stat(name)
        if os.path.isfile(name):
            return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    return None
