"""Where each package's files come from: a pinned archive, an upstream tag, or the user's checkout and changes."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.files import digest, files_below, sha256_file, tree_sha256
from nnship.plan.lock import read_lock
from nnship.plan.releases import Release, releases
from nnship.plan.series import Patch, series_of
from nnship.plan.upstream import subset_named
from nnship.results.manifest import SourceIdentity

BUILT_IN_BACKEND = "backend.cmake"  # a backend's folder that has it becomes part of Arm NN's own build
_MARKS = {"armnn": "include/armnn/ArmNN.hpp", "compute-library": "SConstruct"}
# Where a checkout states its release. Arm NN's Version.hpp has only the ABI's version.
_STATED_RELEASE = {
    "armnn": ("docs/Doxyfile", rb"^PROJECT_NUMBER\s*=\s*\"?v?(\d+(?:\.\d+){1,3})\b"),
    "compute-library": ("SConscript", rb"^VERSION\s*=\s*[\"']v(\d+(?:\.\d+){1,3}(?:-[a-z]{1,20})?)[\"']"),
}
_MOST_BACKEND_FILES = 5000


@dataclass(frozen=True)
class Source:
    name: str
    version: str
    debian: str  # empty, as are the hashes, for a release that is only listed
    sha256: str
    upstream: str
    keep: tuple[str, ...]
    tree_sha256: str
    project: str = ""
    # From the lock file, for a listed release.
    commit: str = ""
    files_sha256: str = ""
    # The user's changes.
    checkout: str = ""
    patches: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    changes: str = ""  # the digest of those three
    # nnship's own patches to these files.
    series: tuple[Patch, ...] = ()
    without_series: str = ""  # why they are not applied

    @property
    def is_unlocked(self) -> bool:
        """Whether nothing says yet which files its tag means."""
        return not (self.tree_sha256 or self.commit or self.checkout)

    @property
    def unchanged(self) -> "Source":
        return replace(self, patches=(), backends=(), changes="", series=())

    @property
    def applied_series(self) -> tuple[Patch, ...]:
        """The patches that go on before the user's own."""
        return () if self.without_series else self.series

    @property
    def user_decides_series(self) -> bool:
        """Whether it takes the user's files to tell which of the series it has."""
        return bool(self.series if self.checkout else self.patches and self.applied_series)

    def keeps(self, file: str) -> bool:
        return any(f"{file}/".startswith(f"{kept}/") for kept in self.keep)

    @property
    def origin(self) -> str:
        tag = f"upstream's tag v{self.version}, " + (f"locked to {self.commit}" if self.commit else "only listed")
        base = f"the checkout {self.checkout}" if self.checkout else "pinned by SHA-256" if self.tree_sha256 else tag
        return ", with ".join([base, *(Path(path).name for path in (*self.patches, *self.backends))])

    def identity(self) -> SourceIdentity:
        """What changes the bytes. It holds no path of this machine."""
        identity: SourceIdentity = {"version": self.version, "tree_sha256": self.tree_sha256 or None}
        if self.commit:
            identity["commit"] = self.commit
        if self.checkout:
            identity["checkout"] = True
        if self.changes:
            identity["changes"] = self.changes
        if self.applied_series:
            identity["series"] = digest([patch.sha256 for patch in self.applied_series])
        return identity

    @property
    def key(self) -> str:
        if self.tree_sha256 and not self.changes and not self.applied_series:
            return self.tree_sha256
        return digest([self.identity(), self.files_sha256, self.keep])


def source_of(name: str, release: Release, board: Profile) -> Source:
    """The source that `name` stands for: a project in recipes/sources, or one of a project's subsets."""
    subset = subset_named(name)
    project, version = subset.project, subset.version or release[subset.project]
    upstream = f"{subset.repository}/archive/refs/tags/v{version}.tar.gz"
    source = Source(name, version, "", "", upstream, (*subset.keep, *(subset.keep_unpinned or ())), "", project)
    setting = project.replace("-", "_")
    if checkout := getattr(board, f"{setting}_source", ""):
        if not Path(checkout, _MARKS[project]).is_file():
            raise InputError(
                f"{board.name}: {checkout} is not a checkout of {project}: it has no {_MARKS[project]}",
                f"name the checkout's top folder in `{setting}_source`",
            )
        source = replace(source, checkout=checkout, version=_release_of(checkout, project) or version)
    elif pin := subset.pins.get(version):
        source = replace(source, keep=subset.keep, debian=pin.debian, sha256=pin.sha256, tree_sha256=pin.tree_sha256)
    elif subset.keep_unpinned is not None:
        if entry := read_lock(board).get(f"{project}/{version}"):
            source = replace(source, commit=entry["commit"], files_sha256=entry["files_sha256"])
    else:
        raise InputError(
            f"{board.name}: a component needs {name}, which is known only for {project} {', '.join(subset.pins)}",
            "use the default release, or leave that component out",
        )
    built_in = [folder for folder in board.extra_backends.values() if Path(folder, BUILT_IN_BACKEND).is_file()]
    patches = getattr(board, f"{setting}_patches", ())
    source = replace(source, patches=patches, backends=tuple(built_in) if name == "armnn" else ())
    series = tuple(patch for patch in series_of(project) if any(map(source.keeps, patch.files)))
    why = _why_without_series(source, release, board)
    return replace(source, changes=changes_digest(source), series=series, without_series=why)


def _release_of(checkout: str, project: str) -> str | None:
    name, pattern = _STATED_RELEASE[project]
    path = Path(checkout, name)
    found = re.search(pattern, path.read_bytes(), re.M) if path.is_file() else None
    return found[1].decode() if found else None


def _why_without_series(source: Source, release: Release, board: Profile) -> str:
    if source.checkout:
        return "a checkout is built as it is"
    if board.unpatched:
        return "unpatched upstream was asked for"
    return "" if release == releases()[0] else "they are written for the default release"


def changes_digest(source: Source) -> str:
    """The digest of the user's files as they are now, or "" if there are none."""
    parts = [
        source.checkout and tree_sha256(Path(source.checkout), kept_in_checkout(source)),
        [sha256_file(Path(patch)) for patch in source.patches],
        [(Path(folder).name, backend_digest(folder)) for folder in source.backends],
    ]
    return digest(parts) if any(parts) else ""


def kept_in_checkout(source: Source) -> list[str]:
    return _visible_files(Path(source.checkout), source.keep)


def backend_files(folder: str) -> list[str]:
    found = _visible_files(Path(folder), ("",))
    if len(found) > _MOST_BACKEND_FILES:
        raise InputError(
            f"the backend in {folder} has over {_MOST_BACKEND_FILES} files",
            "name the folder that holds only the backend's sources",
        )
    return found


def backend_digest(folder: str) -> str:
    return tree_sha256(Path(folder), backend_files(folder))


def _visible_files(root: Path, names: tuple[str, ...]) -> list[str]:
    """The files below `names`, less what git and editors leave about. Links are followed, as a build would."""
    found, pending, entered = [], [root / name for name in names], set()
    while pending:
        path = pending.pop()
        if any(part.startswith(".") or part.endswith("~") for part in path.relative_to(root).parts):
            continue
        if path.is_dir() and path.resolve() not in entered:
            entered.add(path.resolve())
            pending += files_below(path)
        elif path.is_file():
            found.append(str(path.relative_to(root)))
    return sorted(set(found))
