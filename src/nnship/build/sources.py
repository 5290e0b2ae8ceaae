"""Getting upstream's sources: from a local folder, Debian's pool or upstream, always against a pinned hash."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from nnship import archives, paths
from nnship.debian import mirror
from nnship.engines.packages import find_mirror
from nnship.errors import BuildError
from nnship.files import cached_folder, sha256_file, tree_sha256
from nnship.plan.releases import Source
from nnship.progress import Progress

SETTING = "NNSHIP_SOURCES"
_ATTEMPTS = 3
_MOST_BYTES = 2**30


class _Unusable(Exception):
    """One origin failed; the next may not."""


def source_folder(source: Source) -> Path:
    return paths.cache("sources", f"{source.name}-{source.version}-{source.tree_sha256[:12]}")


def fetch(source: Source, suite: str, progress: Progress, local: Path | None = None) -> Path:
    """The unpacked source. With `local`, nothing is downloaded unless that folder lacks it."""

    def fill(folder: Path) -> None:
        failures = []
        with progress.step(f"Fetching {source.name} {source.version}"):
            for origin, sha256 in _origins(source, suite, local):
                try:
                    return _fetch_from(origin, sha256, source, folder)
                except _Unusable as failure:
                    failures.append(mirror.without_passwords(f"{origin}: {failure}"))
                    shutil.rmtree(folder)
                    folder.mkdir()
                    if isinstance(origin, Path):
                        break
        raise BuildError(
            "\n  ".join([f"no good copy of {source.name} {source.version}:", *failures]),
            f"put {Path(source.debian).name} (SHA-256 {source.sha256}) in a folder, "
            f"and name that folder with --sources or {SETTING}",
        )

    return cached_folder(source_folder(source), fill, progress)


def _origins(source: Source, suite: str, local: Path | None) -> Iterator[tuple[Path | str, str | None]]:
    tag = Path(source.upstream).name
    repository = urlsplit(source.upstream).path.split("/")[2]
    if local:
        # The last name is the one that a browser gives upstream's archive.
        for name, sha256 in ((Path(source.debian).name, source.sha256), (f"{repository}-{tag.lstrip('v')}", None)):
            if (local / name).is_file():
                yield local / name, sha256
    if address := find_mirror(suite):
        yield f"{address}/{source.debian}", source.sha256
    yield source.upstream, None


def _fetch_from(origin: Path | str, sha256: str | None, source: Source, folder: Path) -> None:
    download = folder / ".download"
    if isinstance(origin, Path):
        archive = origin
    elif origin.startswith("file:"):
        archive = Path(unquote(urlsplit(origin).path))
    else:
        archive = _download(origin, download)
    if not archive.is_file():
        raise _Unusable("no such file")
    if sha256 and (found := sha256_file(archive)) != sha256:
        raise _Unusable(f"its SHA-256 is {found}")
    _unpack(archive, source, folder)
    download.unlink(missing_ok=True)
    if (found := tree_sha256(folder)) != source.tree_sha256:
        raise _Unusable(f"its files have the digest {found}, not {source.tree_sha256}")


def _download(url: str, path: Path) -> Path:
    proxies = {} if "http_proxy" in os.environ else {name.lower(): at for name, at in mirror.apt_proxies().items()}
    cause = ""
    for _ in range(_ATTEMPTS):
        try:
            with requests.get(url, stream=True, timeout=(15, 120), proxies=proxies) as reply, path.open("wb") as file:
                if 400 <= reply.status_code < 500:
                    raise _Unusable(f"HTTP {reply.status_code}")
                reply.raise_for_status()
                for chunk in reply.raw.stream(2**20, decode_content=False):
                    file.write(chunk)
                    if file.tell() > _MOST_BYTES:
                        raise _Unusable("it is over 1 GB")
            return path
        except requests.HTTPError as error:
            cause = f"HTTP {error.response.status_code}"
        except requests.RequestException:
            cause = "no connection"
        except urllib3.exceptions.HTTPError:
            cause = "the download was cut short"
    raise _Unusable(cause)


def _unpack(archive: Path, source: Source, folder: Path) -> None:
    prefixes = tuple(f"{kept}/" for kept in source.keep)

    def place(name: str) -> str | None:
        below_top = name.partition("/")[2]
        return below_top if f"{below_top}/".startswith(prefixes) else None

    try:
        archives.extract_file(archive, folder, place)
    except archives.DAMAGE as error:
        raise _Unusable(f"it cannot be unpacked ({error})") from None
    if any(path.is_symlink() for path in folder.rglob("*")):
        raise _Unusable("it holds symbolic links, which the pinned source does not")
