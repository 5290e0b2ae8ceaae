"""The places that a source archive can come from, tried in turn: a local folder, Debian's pool, upstream."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from nnship import archives
from nnship.debian import mirror
from nnship.engines.packages import find_mirror, scratch
from nnship.errors import BuildError
from nnship.files import sha256_file
from nnship.plan.sources import Source

SETTING = "NNSHIP_SOURCES"
_ATTEMPTS = 3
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
                return use(_archive_at(origin, sha256, folder))
        except (Unusable, *archives.DAMAGE) as failure:
            cause = failure if isinstance(failure, Unusable) else f"it cannot be unpacked ({failure})"
            failures.append(mirror.without_passwords(f"{origin}: {cause}"))
            if isinstance(origin, Path):
                break
    wanted = f"{Path(source.debian).name} (SHA-256 {source.sha256})" if source.debian else _browsers_name(source)
    raise BuildError(
        "\n  ".join([f"no good copy of {source.name} {source.version}:", *failures]),
        f"put {wanted} in a folder, and name that folder with --sources or {SETTING}",
    )


def _origins(source: Source, suite: str, local: Path | None) -> Iterator[tuple[Path | str, str | None]]:
    if local:
        for name, sha256 in ((Path(source.debian).name, source.sha256), (_browsers_name(source), None)):
            if (local / name).is_file():
                yield local / name, sha256
    if source.debian and (address := find_mirror(suite)):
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
        archive = _download(origin, folder / "download")
    if not archive.is_file():
        raise Unusable("no such file")
    if sha256 and (found := sha256_file(archive)) != sha256:
        raise Unusable(f"its SHA-256 is {found}")
    return archive


def _download(url: str, path: Path) -> Path:
    proxies = {} if "http_proxy" in os.environ else {name.lower(): at for name, at in mirror.apt_proxies().items()}
    cause = ""
    for _ in range(_ATTEMPTS):
        try:
            with requests.get(url, stream=True, timeout=(15, 120), proxies=proxies) as reply, path.open("wb") as file:
                if 400 <= reply.status_code < 500:
                    raise Unusable(f"HTTP {reply.status_code}")
                reply.raise_for_status()
                for chunk in reply.raw.stream(2**20, decode_content=False):
                    file.write(chunk)
                    if file.tell() > _MOST_BYTES:
                        raise Unusable("it is over 1 GB")
            return path
        except requests.HTTPError as error:
            cause = f"HTTP {error.response.status_code}"
        except requests.RequestException:
            cause = "no connection"
        except urllib3.exceptions.HTTPError:
            cause = "the download was cut short"
    raise Unusable(cause)
