"""Getting upstream's sources into the cache, always against a pinned or locked hash."""

import hashlib
import shutil
from pathlib import Path

from nnship import archives
from nnship.build.edited import fill_edited
from nnship.build.origins import Unusable, with_archive
from nnship.cache import Area, cached_folder
from nnship.files import tree_sha256
from nnship.plan.sources import Source
from nnship.progress import Progress
from nnship.seals import seal_path

_EDITED_KEPT = 16


def source_folder(source: Source) -> Path:
    place = Area.SOURCES.path("edited") if source.changes else Area.SOURCES.path()
    return place / f"{source.name}-{source.version}-{source.key[:12]}"


def fetch(source: Source, suite: str, progress: Progress, local: Path | None = None) -> Path:
    """The unpacked source, with nnship's patches and the user's changes."""

    def fill(folder: Path) -> None:
        if source.changes or source.applied_series:
            return fill_edited(
                source, None if source.checkout else fetch(source.unchanged, suite, progress, local), folder
            )
        with progress.step(f"Fetching {source.name} {source.version}"):
            with_archive(source, suite, local, lambda archive: _unpack(archive, source, folder))

    folder = cached_folder(source_folder(source), fill, progress)
    if source.changes:
        folder.touch()
        # Each edit of a checkout leaves a copy.
        copies = sorted(folder.parent.glob("[!.]*"), key=lambda path: path.stat().st_mtime)
        for old in copies[:-_EDITED_KEPT]:
            shutil.rmtree(old)
            seal_path(old).unlink(missing_ok=True)
    return folder


def resolve_tag(source: Source, suite: str, progress: Progress, local: Path | None = None) -> dict[str, str]:
    """The lock file's entry for a listed release."""
    with progress.step(f"Finding the commit of {source.project} {source.version}"):
        return with_archive(source, suite, local, _lock_entry)


def _lock_entry(archive: Path) -> dict[str, str]:
    """The commit that git wrote into an archive, and a digest of its files, since compression may change."""
    lines = []
    with archives.open_tar(archive) as tar:
        for member in tar:
            if member.isfile() and (data := tar.extractfile(member)):
                lines.append(f"{hashlib.sha256(data.read()).hexdigest()}  {member.name.partition('/')[2]}\n")
        commit = tar.pax_headers.get("comment", "")
    if len(commit) != 40 or commit.strip("0123456789abcdef"):
        raise Unusable("it names no commit, so `git archive` did not make it")
    listing = "".join(sorted(lines)).encode(errors="surrogateescape")
    return {"commit": commit, "files_sha256": hashlib.sha256(listing).hexdigest()}


def _unpack(archive: Path, source: Source, folder: Path) -> None:
    def place(name: str) -> str | None:
        below_top = name.partition("/")[2]
        return below_top if source.keeps(below_top) else None

    if not source.tree_sha256:
        for name, found in _lock_entry(archive).items():
            if found != getattr(source, name):
                raise Unusable(f"its {name} is {found}, but the lock file has {getattr(source, name)}")
    # An earlier origin may have left files.
    shutil.rmtree(folder)
    archives.extract_file(archive, folder, place)
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        if source.tree_sha256 or not link.resolve().is_relative_to(folder):
            raise Unusable("it holds symbolic links, which the pinned source does not")
    if source.tree_sha256 and (found := tree_sha256(folder)) != source.tree_sha256:
        raise Unusable(f"its files have the digest {found}, not {source.tree_sha256}")
