"""A release as a container image: one archive in OCI's layout, with the index that an older `docker load` reads too.

Its base is made from Debian's packages, so it needs no registry and no container engine.
"""

import gzip
import hashlib
import json
import re
import shutil
import tarfile
from collections.abc import Iterable
from pathlib import Path

from nnship import versions
from nnship.boards.profile import Profile
from nnship.boards.systems import DEBIAN_SUITES
from nnship.bundle import manifest
from nnship.bundle.installed import SystemPackage, add_file
from nnship.bundle.launch import SERVICE_SCRIPT
from nnship.bundle.parts import parts_of
from nnship.bundle.sbom import Json
from nnship.cache import Area, cached_folder
from nnship.engines.debian_root import compile_python_library, unpack_root
from nnship.errors import InputError
from nnship.files import digest, files_below, sha256_file
from nnship.progress import Progress

_PACKAGES = ("base-files", "ca-certificates", "coreutils", "dash", "libstdc++6", "netbase", "tzdata", "zlib1g")
_LEFT_OUT = re.compile(r"^usr/share/(doc/(?![^/]+/copyright$)|man/|info/|locale/|lintian/)|/gconv/|/perl")
_FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
    "etc/group": "root:x:0:\nvideo:x:44:\nnogroup:x:65534:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
_MEDIA = "application/vnd.oci.image"


def base_suite(board: Profile, is_python: bool) -> str:
    """The Debian release that the board's programs run on, and that has its Python if they need one."""
    for suite, system in DEBIAN_SUITES.items():
        runs = versions.at_most(board.glibc, system.glibc) and versions.at_most(board.libstdcxx, system.libstdcxx)
        if runs and (not is_python or system.python == board.python):
            return suite
    raise InputError(
        f"an image is based on Debian, and no Debian has {board.name}'s glibc {board.glibc} with Python {board.python}",
        "give --os debian-12 or --os debian-13; a container does not use the board's own OS",
    )


def write_oci(package: SystemPackage, work: Path, path: Path, progress: Progress) -> None:
    """`work` is a folder to work in."""
    tree, layout = work / "tree", work / "layout"
    (blobs := layout / "blobs/sha256").mkdir(parents=True)
    package.lay_out(tree)
    # The last layer has whatever the others do not, so a new version of the code is a small download.
    release = tree / package.folder[1:]
    groups = [[release / name for name in names] for names in parts_of(manifest.read(package.root))[:-1]]
    groups.append(sorted(set(files_below(tree)).difference(*groups)))
    layers = [Path(shutil.copy(_base_layer(package, progress), work))]
    layers += [_layer(tree, files, work / f"layer-{number}") for number, files in enumerate(groups)]

    def blob(source: Path | Json, kind: str) -> Json:
        if not isinstance(source, Path):
            (work / "json").write_text(json.dumps(source))
        file = source if isinstance(source, Path) else work / "json"
        sha256, size = sha256_file(file), file.stat().st_size
        file.rename(blobs / sha256)
        return {"mediaType": f"{_MEDIA}.{kind}", "digest": f"sha256:{sha256}", "size": size}

    platform = dict(
        zip(("os", "architecture", "variant"), package.board.abi.spec.docker_platform.split("/"), strict=False)
    )
    rootfs = {"type": "layers", "diff_ids": [_unpacked_digest(layer) for layer in layers]}
    settings = {"created": "1970-01-01T00:00:00Z", **platform, "config": _run_settings(package), "rootfs": rootfs}
    config, stored = blob(settings, "config.v1+json"), [blob(layer, "layer.v1.tar+gzip") for layer in layers]
    described = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.manifest.v1+json", "config": config, "layers": stored}
    tag = image_tag(package)
    names = {"io.containerd.image.name": f"docker.io/library/{tag}", "org.opencontainers.image.ref.name": tag}
    image = blob(described, "manifest.v1+json") | {"platform": platform, "annotations": names}
    first, *others = (f"blobs/{each['digest'].replace(':', '/')}" for each in (config, *stored))
    documents = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": {"schemaVersion": 2, "mediaType": f"{_MEDIA}.index.v1+json", "manifests": [image]},
        "manifest.json": [{"Config": first, "RepoTags": [tag], "Layers": others}],
    }
    for name, content in documents.items():
        add_file(layout, name, json.dumps(content))
    with tarfile.open(path, "w", format=tarfile.PAX_FORMAT) as archive:
        _add_all(archive, layout, files_below(layout))


def image_tag(package: SystemPackage) -> str:
    return f"{package.name}:{re.sub(r'[^A-Za-z0-9.-]', '_', package.version)}"


def _run_settings(package: SystemPackage) -> Json:
    command = ["sh", f"{package.folder}/{SERVICE_SCRIPT}"] if package.is_service else ["nnship-runner", "info"]
    return {
        "Entrypoint": [package.launcher],
        "Cmd": command,
        "Env": ["PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8", "NNSHIP_DATA=/data"],
        "Volumes": {"/data": {}},
        "WorkingDir": package.folder,
        "Labels": {"org.opencontainers.image.title": package.name, "org.opencontainers.image.version": package.version},
    }


def _base_layer(package: SystemPackage, progress: Progress) -> Path:
    board, suite = package.board, base_suite(package.board, package.is_python)
    names = [*_PACKAGES, *(["python3"] if package.is_python else [])]

    def fill(folder: Path) -> None:
        with progress.step(f"Making the image's base from the packages of Debian {suite}"):
            status = unpack_root(root := folder / "root", suite, names, board.abi, _LEFT_OUT)
            if package.is_python:
                compile_python_library(root, suite, board.python)
            trusted = "".join(path.read_text() for path in sorted(root.glob("usr/share/ca-certificates/*/*.crt")))
            # Scanners read dpkg's status to learn what the image holds.
            for name, text in (
                _FILES | {"var/lib/dpkg/status": status, "etc/ssl/certs/ca-certificates.crt": trusted}
            ).items():
                add_file(root, name, text)
            _layer(root, root.rglob("*"), folder / "base")
            shutil.rmtree(root)

    key = digest([suite, names, _LEFT_OUT.pattern, _FILES])
    return cached_folder(Area.TOOLCHAINS.path(f"image-base-{board.abi}-{key}"), fill, progress) / "base"


def _layer(top: Path, paths: Iterable[Path], path: Path) -> Path:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        _add_all(archive, top, paths)
    return path


def _add_all(archive: tarfile.TarFile, top: Path, paths: Iterable[Path]) -> None:
    """Adds the paths and the folders that they are in, as root's and with no time."""

    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        entry.mode = 0o1777 if entry.name in ("tmp", "var/tmp") else 0o755 if entry.mode & 0o100 else 0o644
        return entry

    names = {each for path in paths for each in (path.relative_to(top), *path.relative_to(top).parents[:-1])}
    for name in sorted(names):
        archive.add(top / name, str(name), recursive=False, filter=anonymous)


def _unpacked_digest(layer: Path) -> str:
    with gzip.GzipFile(layer) as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
