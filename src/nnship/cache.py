"""The cache: its folders, the locks that guard them, and filling one so that it is whole or absent."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path

from nnship import paths
from nnship.files import naming_a_full_disk, temporary_directory
from nnship.progress import SILENT, Progress
from nnship.seals import quick_damage, seal_path, write_seal


class Area(StrEnum):
    """A folder at the top of the cache."""

    APPLICATIONS = "applications"
    BUNDLES = "bundles"
    BUILDS = "builds"
    CONAN = "conan"
    CONVERSIONS = "conversions"
    FINGERPRINTS = "fingerprints"
    LOGS = "logs"
    TMP = "tmp"
    OBJECTS = "objects"  # ccache's
    SOURCES = "sources"  # also wheels and OS images
    TOOLCHAINS = "toolchains"
    EMULATOR = "emulator"
    CONVERTERS = "converters"
    DEVICE_TOOLS = "device-tools"
    VIRTUAL_BOARD = "virtual-board"
    LOCKS = "locks"

    def path(self, *parts: str) -> Path:
        """A path in this area. Nothing is created."""
        return paths.cache(self, *parts)


# Making these again takes a download or a compiler.
_SLOW_TO_REMAKE = (Area.OBJECTS, Area.SOURCES, Area.TOOLCHAINS, Area.EMULATOR, Area.CONVERTERS, Area.DEVICE_TOOLS)
# A running process may depend on these.
_NEVER_CLEANED = (Area.VIRTUAL_BOARD, Area.LOCKS)

PACKAGE_CACHE_LOCK = "the package cache"
LOCK_FILE_LOCK = "the lock file"
# The starts of the names of the locks that are held while others are taken, outermost first.
_LOCK_ORDER = (Area.CONVERSIONS, Area.BUNDLES, Area.BUILDS, LOCK_FILE_LOCK, PACKAGE_CACHE_LOCK)


def folders_to_clean(everything: bool) -> list[Path]:
    """The areas that exist and may be removed. NNSHIP_CACHE may name a folder that also holds other things."""
    kept = _NEVER_CLEANED if everything else (*_NEVER_CLEANED, *_SLOW_TO_REMAKE)
    return [area.path() for area in Area if area not in kept and area.path().is_dir()]


@contextmanager
def locked(name: str, progress: Progress = SILENT) -> Iterator[None]:
    """Excludes other nnship processes that share the cache. The kernel frees the lock if we die."""
    import filelock

    Area.LOCKS.path().mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(Area.LOCKS.path(f"{name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        with progress.step(f"Waiting for another nnship to finish with {name}"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def all_locked(progress: Progress = SILENT) -> Iterator[None]:
    """Holds every lock. They are taken in the order that a build takes them, so the two cannot deadlock."""

    def rank(name: str) -> tuple[int, str]:
        return next((at for at, start in enumerate(_LOCK_ORDER) if name.startswith(start)), len(_LOCK_ORDER)), name

    with ExitStack() as held:
        for name in sorted((path.stem for path in Area.LOCKS.path().glob("*.lock")), key=rank):
            held.enter_context(locked(name, progress))
        yield


def cached_folder(
    folder: Path,
    fill: Callable[[Path], None],
    progress: Progress = SILENT,
    damage: Callable[[Path], str | None] = quick_damage,
) -> Path:
    """Returns `folder`, first letting `fill` make its contents elsewhere if it is missing, or `damage` finds any."""
    if folder.is_dir() and seal_path(folder).exists() and not damage(folder):
        return folder
    with locked(f"{folder.parent.name}-{folder.name}", progress):
        if folder.is_dir() and (found := damage(folder)):
            progress.note(f"warning: {folder} is damaged, and is made again: {found}")
            shutil.rmtree(folder)
        if folder.is_dir() and not seal_path(folder).exists():
            write_seal(folder, folder)
        if not folder.is_dir():
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                with naming_a_full_disk(folder.parent):
                    fill(partial)
                write_seal(folder, partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder in the cache, which a container engine can see, unlike some hosts' /tmp."""
    Area.TMP.path().mkdir(parents=True, exist_ok=True)
    with temporary_directory(Area.TMP.path()) as folder:
        yield Path(folder)
