"""Writes the archives. The same files always give the same bytes."""

import gzip
import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path

from nnship.bundle import manifest, sbom
from nnship.files import files_below, replacing
from nnship.plan.plan import Plan


def pack_bundle(plan: Plan, files: Path, archive: Path) -> None:
    listed = manifest.make(plan, files)
    materials = _encoded(sbom.make(plan, files, listed["files"]))
    sha256 = hashlib.sha256(materials).hexdigest()
    listed["files"][manifest.SBOM] = {"sha256": sha256, "size": len(materials), "executable": False}
    pack(files, f"nnship-{plan.board.name}", archive, {manifest.NAME: _encoded(listed), manifest.SBOM: materials})


def _encoded(value: object) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode()


def pack(folder: Path, top: str, archive: Path, extra: Mapping[str, bytes] | None = None) -> None:
    with (
        replacing(archive) as partial,
        partial.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as tar,
    ):
        for name, data in (extra or {}).items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
        for path in files_below(folder):
            tar.add(path, f"{top}/{path.relative_to(folder)}", filter=_anonymous)


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry
