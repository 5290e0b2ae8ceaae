"""Where the shipped data and the caches are."""

import os
from pathlib import Path

from nnship.errors import InputError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data folders inside the package; a checkout keeps them at its root.
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]


def cache(*parts: str) -> Path:
    """A path in the cache, whose folders `nnship.cache.Area` lists. Nothing is created."""
    root = os.environ.get("NNSHIP_CACHE")
    if not root:
        import platformdirs

        root = platformdirs.user_cache_dir("nnship")
    return expanded(root).resolve().joinpath(*parts)


def expanded(name: str | Path) -> Path:
    """A path as a user wrote it, with ~ or ~NAME replaced by that home folder."""
    try:
        return Path(name).expanduser() if str(name).startswith("~") else Path(name)  # Path drops a leading ./
    except RuntimeError:
        home = Path(name).parts[0]
        raise InputError(
            f"{name}: this host has no home folder {home}", f"give the full path, or ./{home} for a file of that name"
        ) from None


def user_name() -> str:
    """The name of whoever runs nnship. A container's user may have none."""
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid{os.getuid()}"
