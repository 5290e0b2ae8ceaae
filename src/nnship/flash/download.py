"""Images from a URL. They go to the cache first, so that they can be checked before a card is touched."""

import json
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit, urlunsplit

import requests
import urllib3

from nnship import paths
from nnship.errors import BuildError, InputError
from nnship.files import digest, locked, write_text
from nnship.flash.meter import Meter
from nnship.progress import Progress

CACHE = "sources/images"
_ATTEMPTS = 3  # in a row that bring nothing new
_SECONDS = (30, 120)  # to connect, and without a byte
_MOST_BESIDE = 20_000_000
_CUT_OFF = (requests.RequestException, urllib3.exceptions.HTTPError)


def shown(url: str) -> str:
    """Without the password or the token that it may hold."""
    parts = urlsplit(url)
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


def file_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name


def fetch(url: str, progress: Progress) -> tuple[Path, str]:
    """The file, and the URL that it finally came from. A download resumes, and is not repeated while it is current."""
    download = _Download(url, progress)
    with locked(f"images-{download.path.parent.name}", progress), progress.step(f"Downloading {shown(url)}"):
        failures = 0
        while failures < _ATTEMPTS:
            before = download.held
            try:
                return download.path, download.attempt()
            except _CUT_OFF as error:
                cause = _cause(error)
                failures = 0 if download.held > before and download.resumable else failures + 1
    raise BuildError(f"cannot download {shown(url)}: {cause}", "check the network, and run this again; it resumes")


def fetch_small(url: str, to: Path) -> bool:
    """Whether the server has it. Many answer a missing file with a page."""
    try:
        with requests.get(url, stream=True, timeout=_SECONDS) as reply:
            if 400 <= reply.status_code < 500:
                return False
            reply.raise_for_status()
            data = reply.raw.read(_MOST_BESIDE + 1, decode_content=True)
    except _CUT_OFF as error:
        raise BuildError(f"cannot download {shown(url)}: {_cause(error)}", "check the network, and try again") from None
    if len(data) > _MOST_BESIDE or data.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        return False
    to.write_bytes(data)
    return True


class _Download:
    def __init__(self, url: str, progress: Progress) -> None:
        self._url, self._progress = url, progress
        name = file_name(url)[-100:].strip(".").replace("\0", "") or "image"
        self.path = paths.cache(CACHE, digest(url), name)
        self._partial, self._stamp = (self.path.with_name(f".{name}.{ending}") for ending in ("partial", "json"))
        self.resumable = False

    @property
    def held(self) -> int:
        return self._partial.stat().st_size if self._partial.exists() else 0

    def attempt(self) -> str:
        known = json.loads(self._stamp.read_text()) if self._stamp.exists() else {}
        headers = {"Accept-Encoding": "identity"}
        if self.held and known.get("version"):
            headers |= {"Range": f"bytes={self.held}-", "If-Range": known["version"]}
        with requests.get(self._url, stream=True, timeout=_SECONDS, headers=headers) as reply:
            if reply.status_code == 416:
                self._partial.unlink(missing_ok=True)
            elif 400 <= reply.status_code < 500:
                raise InputError(f"cannot download {shown(self._url)}: HTTP {reply.status_code}", "check the address")
            reply.raise_for_status()
            length = reply.headers.get("Content-Length", "")
            total = int(length) if length.isdigit() else 0
            self.resumable = reply.status_code == 206
            if not self.resumable:
                version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
                if version and version == known.get("version") and self.path.exists():
                    return reply.url
                self.path.unlink(missing_ok=True)
                self._partial.unlink(missing_ok=True)
                write_text(self._stamp, json.dumps({"version": version}))
            meter = Meter(self._progress, total)
            with self._partial.open("ab") as file:
                for chunk in reply.raw.stream(2**18, decode_content=False):
                    file.write(chunk)
                    meter.advance(len(chunk))
            self._partial.replace(self.path)
            return reply.url


def _cause(error: Exception) -> str:
    """The libraries' own words repeat the URL, secrets and all."""
    if isinstance(error, requests.HTTPError):
        return f"HTTP {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted"
    return "no connection" if isinstance(error, requests.RequestException) else "the download was cut short"
