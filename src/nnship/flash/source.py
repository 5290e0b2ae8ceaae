"""Finding an image, and the checksum and block map that are published beside it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from nnship.errors import InputError
from nnship.flash.bmap import BlockMap, read_bmap
from nnship.flash.checksums import Checksum, digest_in, listed
from nnship.paths import expanded
from nnship.progress import Progress

_PACKED = re.compile(r"\.(xz|gz|zst|zstd|zip)$", re.I)
_OWN_SUMS = (".sha256", ".sha256sum", ".sha512", ".sha")
_SHARED_SUMS = ("SHA256SUMS", "SHA512SUMS", "sha256sums")
_Beside = Callable[[str], Path | None]


@dataclass(frozen=True)
class ImageChoice:
    """An image and its checks, as the user gave them. Each place is a path or a URL."""

    place: str
    checksum: str | None = None  # a digest, or the place of a list of them
    bmap: str | None = None
    use_bmap: bool = True
    check_first: bool = False  # unpack it once before writing, to find damage that no checksum rules out


@dataclass(frozen=True)
class Source:
    path: Path
    checksum: Checksum | None
    bmap: BlockMap | None


def is_url(place: str) -> bool:
    return bool(re.match("https?://", place, re.I))


def locate(choice: ImageChoice, scratch: Path, progress: Progress) -> Source:
    """Finds the image, its checksum and its block map, and downloads those that are not files already."""
    given_sum = _given_checksum(choice.checksum, scratch) if choice.checksum else None
    bmap = _small_file("bmap", choice.bmap, scratch) if choice.bmap else None
    beside: _Beside
    if is_url(choice.place):
        from nnship.flash import download

        path, final = download.fetch(_checked_url("image", choice.place), progress)
        # A name such as `latest` redirects to the real one; a real one often redirects to a store with nothing beside.
        url = choice.place if "." in download.file_name(choice.place) else final
        name, beside = download.file_name(url), partial(_beside_url, url, scratch)
    else:
        path = local_file("image", choice.place)
        name, beside = path.name, partial(_beside_file, path)
    plain = _PACKED.sub("", name)
    names = list(dict.fromkeys([name, plain]))
    if choice.use_bmap and not bmap:
        stems = dict.fromkeys([*names, os.path.splitext(plain)[0]])
        bmap = next(filter(None, (beside(f"{stem}.bmap") for stem in stems)), None)
    if isinstance(given_sum, Path):
        given_sum = _required(given_sum, names)
    return Source(path, given_sum or _published_checksum(names, beside), read_bmap(bmap) if bmap else None)


def local_file(flag: str, place: str) -> Path:
    path = expanded(unquote(place.removeprefix("file://")) if place.startswith("file://") else place)
    if "://" in place and not place.startswith("file://"):
        raise InputError(f"--{flag}: cannot fetch {place.partition('://')[0]}:// addresses", "give a file, or https://")
    if not path.is_file():
        what = f"{path} is not a file" if path.exists() else f"there is no file {path}"
        raise InputError(f"--{flag}: {what}", "check the path")
    if not os.access(path, os.R_OK):
        raise InputError(f"--{flag}: you may not read {path}", "check its permissions")
    return path


def _checked_url(flag: str, url: str) -> str:
    try:
        if urlsplit(url).hostname and urlsplit(url).port != 0:
            return url
    except ValueError:
        pass
    raise InputError(f"--{flag}: the address has no valid host", "check the address")


def _given_checksum(text: str, scratch: Path) -> Checksum | Path:
    if rows := listed(text):
        return Checksum(rows[0][1], "--sha256")
    if is_url(text) or expanded(text).is_file():
        return _small_file("sha256", text, scratch)
    raise InputError("--sha256 is neither 64 hex digits nor a file of checksums", "copy the checksum again")


def _published_checksum(names: list[str], beside: _Beside) -> Checksum | None:
    if own := next(filter(None, (beside(name + ending) for name in names for ending in _OWN_SUMS)), None):
        return _required(own, names)
    for file in filter(None, map(beside, _SHARED_SUMS)):
        if digest := digest_in(file, names, dedicated=False):
            return Checksum(digest, file.name)
    return None


def _required(file: Path, names: list[str]) -> Checksum:
    if digest := digest_in(file, names, dedicated=True):
        return Checksum(digest, file.name)
    raise InputError(f"{file.name} has no SHA-256 or SHA-512 for {names[0]}", "give the checksum itself with --sha256")


def _small_file(flag: str, place: str, scratch: Path) -> Path:
    if not is_url(place):
        return local_file(flag, place)
    from nnship.flash import download

    if not download.fetch_small(_checked_url(flag, place), path := scratch / f"the-given.{flag}"):
        raise InputError(f"--{flag}: there is no such file at {download.shown(place)}", "check the address")
    return path


def _beside_file(image: Path, name: str) -> Path | None:
    return image.parent / name if os.path.isfile(image.parent / name) else None


def _beside_url(url: str, scratch: Path, name: str) -> Path | None:
    from nnship.flash import download

    parts = urlsplit(url)
    there = urlunsplit(parts._replace(path=f"{parts.path.rpartition('/')[0]}/{quote(name)}", fragment=""))
    return path if download.fetch_small(there, path := scratch / name[-200:]) else None
