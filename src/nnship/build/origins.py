"""The places that a source archive can come from, tried in turn: a local folder, Debian's pools, upstream."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from nnship import archives
from nnship.cache import scratch
from nnship.debian import mirror
from nnship.engines.packages import find_mirror
from nnship.errors import BuildError
from nnship.fetch import gathered
from nnship.fetch.http import Downloader, DownloadError, debian_proxies
from nnship.files import sha256_file
from nnship.plan.sources import Source

SETTING = gathered.SETTING
_CONNECT_SECONDS = 15
_MOST_BYTES = 2**30
_Result = TypeVar("_Result")


class Unusable(Exception):
    """One origin failed; the next may not."""


def with_archive(source: Source, suite: str, local: Path | None, use: Callable[[Path], _Result]) -> _Result:
    """Gives `use` each origin's archive until it takes one. Nothing is downloaded if `local` has it."""
    failures = []
    for origin, sha256 in _origins(source, suite, local):
        try:
            with scratch() as folder:
                result = use(archive := _archive_at(origin, sha256, folder))
                gathered.keep(archive, Path(source.debian).name if sha256 else _browsers_name(source))
                return result
        except (Unusable, DownloadError, *archives.DAMAGE) as failure:
            cause = f"it cannot be unpacked ({failure})" if isinstance(failure, archives.DAMAGE) else failure
            failures.append(mirror.without_passwords(f"{origin}: {cause}"))
            if isinstance(origin, Path):
                break
    wanted = f"{Path(source.debian).name} (SHA-256 {source.sha256})" if source.debian else _browsers_name(source)
    raise BuildError(
        "\n  ".join([f"no good copy of {source.name} {source.version}:", *failures]),
        f"put {wanted} in a folder, and name that folder with --sources or {SETTING}",
    )


def ask_origins(source: Source, suite: str, local: Path | None) -> dict[str, str | None]:
    """Each origin in the order of trying, with why it would not serve, or None. Nothing is downloaded."""
    answers: dict[str, str | None] = {}
    for origin, sha256 in _origins(source, suite, local):
        cause = None
        try:
            if isinstance(origin, str):
                Downloader(_CONNECT_SECONDS, proxies=debian_proxies()).ask(origin)
            else:
                _archive_at(origin, sha256, origin.parent)
        except (Unusable, DownloadError) as failure:
            cause = mirror.without_passwords(str(failure))
        answers[mirror.without_passwords(str(origin))] = cause
        if isinstance(origin, Path):  # a build goes no further either
            break
    return answers


def _origins(source: Source, suite: str, local: Path | None) -> Iterator[tuple[Path | str, str | None]]:
    if local:
        for name, sha256 in ((Path(source.debian).name, source.sha256), (_browsers_name(source), None)):
            if (local / name).is_file():
                yield local / name, sha256
    if source.debian and (address := find_mirror(suite)):
        yield f"{address}/{source.debian}", source.sha256
    if source.debian and (address := os.environ.get(mirror.ARCHIVE_SETTING, "").strip().rstrip("/")):
        yield f"{address}/{source.debian}", source.sha256
    yield source.upstream, None
    if source.commit:  # the tag may have moved
        yield f"{source.upstream.partition('/refs/tags/')[0]}/{source.commit}.tar.gz", None


def _browsers_name(source: Source) -> str:
    """The name that a browser gives upstream's archive."""
    return f"{urlsplit(source.upstream).path.split('/')[2]}-{Path(source.upstream).name.lstrip('v')}"


def _archive_at(origin: Path | str, sha256: str | None, folder: Path) -> Path:
    if isinstance(origin, Path):
        archive = origin
    elif origin.startswith("file:"):
        archive = Path(unquote(urlsplit(origin).path))
    else:
        archive = folder / "download"
        Downloader(_CONNECT_SECONDS, _MOST_BYTES, debian_proxies()).save(origin, archive)
    if not archive.is_file():
        raise Unusable("no such file")
    if sha256 and (found := sha256_file(archive)) != sha256:
        raise Unusable(f"its SHA-256 is {found}")
    return archive
