"""A bundle that also holds the user's application. Its manifest says which files those are, and how to check it."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any

from nnship.build.application.settings import NAME, SETTLE_SECONDS
from nnship.bundle import manifest
from nnship.bundle.layout import LITERT_FOLDER, PYTHON_FOLDER
from nnship.errors import InputError
from nnship.files import files_below
from nnship.results.applications import RunnableEntry
from nnship.results.manifest import Manifest, Runtime

Payload = Mapping[str, Path | bytes]  # by name in the bundle; a link stays a link
SITE_PACKAGES = "lib/site-packages"  # the application's wheels
LIBRARY_TREES = (SITE_PACKAGES, LITERT_FOLDER, PYTHON_FOLDER)  # many files, which seldom change
APPLICATION_SBOM = "application.cdx.json"  # beside the bundle's own, which is part of the runtime
_OPTIONAL = {"service": "", "settle": SETTLE_SECONDS, "python_path": ()}
_KINDS: dict[str, type | UnionType] = {
    "name": str,
    "health": str,
    "restart": str,
    "timeout": int,
    "provided": list | tuple,
    "service": str,
    "settle": int,
    "python_path": list | tuple,
}


@dataclass(frozen=True)
class ShippedApplication:
    """What a board must know of an application. The manifest holds it, and so does each release's record."""

    name: str
    health: str
    restart: str
    timeout: int
    provided: tuple[str, ...]
    service: str = ""
    settle: int = SETTLE_SECONDS
    python_path: tuple[str, ...] = ()  # folders of the release; only an application in Python has any

    @classmethod
    def within(cls, holder: Mapping[str, object]) -> "ShippedApplication | None":
        """The application of a manifest or a release's record, if it has one."""
        if (found := holder.get("application")) is None:
            return None
        fields: dict[str, Any] = _OPTIONAL | found if isinstance(found, dict) else {}
        is_whole = all(isinstance(fields.get(key), kind) for key, kind in _KINDS.items())
        # The name becomes that of a unit's file.
        if not (is_whole and re.fullmatch(NAME, fields["name"], re.ASCII)):
            raise InputError("the description of the bundle's application is damaged", "build the bundle again")
        fields |= {key: tuple(map(str, fields[key])) for key in ("provided", "python_path")}
        return cls(**{key: fields[key] for key in _KINDS})

    def to_json(self) -> RunnableEntry:
        entry = RunnableEntry(
            name=self.name, health=self.health, restart=self.restart, timeout=self.timeout, provided=self.provided
        )
        if self.service:
            entry["service"], entry["settle"] = self.service, self.settle
        if self.python_path:
            entry["python_path"] = self.python_path
        return entry


def assemble(bundle: Path, payload: Payload, shipped: ShippedApplication, root: Path) -> None:
    """Fills `root` with the files of the unpacked `bundle` and with `payload`, under one manifest."""
    listed = manifest.read(bundle)
    for path in files_below(bundle):
        if path != bundle / manifest.NAME:
            _share(path, root / path.relative_to(bundle))
    # Links go last, so that nothing is written through one.
    for name, source in sorted(payload.items(), key=lambda item: isinstance(item[1], Path) and item[1].is_symlink()):
        target = root / name
        in_the_way = (each for each in target.parents if each.is_relative_to(root) and not _is_folder_or_free(each))
        if taken := target if os.path.lexists(target) or name == manifest.NAME else next(in_the_way, None):
            raise InputError(
                f"{shipped.name} brings {name}, but the release already has {taken.relative_to(root)}",
                "give that file another name or folder",
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, bytes):
            target.write_bytes(source)
            target.chmod(0o755 if name.startswith("bin/") else 0o644)
        elif name.startswith(f"{SITE_PACKAGES}/"):  # from the cache, where nothing is edited in place
            _share(source, target)
        else:
            shutil.copy(source, target, follow_symlinks=False)
    listed["application"] = shipped.to_json()
    listed["application"]["files"] = sorted(payload)
    listed["files"] = manifest.entries(root)
    (root / manifest.NAME).write_text(json.dumps(listed, indent=1) + "\n")


def runtime_of(listed: Manifest) -> Runtime:
    """What a manifest says of all but the application."""
    application = listed.get("application")
    files = application.get("files") if application else None
    own = set(map(str, files)) if isinstance(files, list) else set()
    return {"board": listed["board"], "files": {name: it for name, it in listed["files"].items() if name not in own}}


def _share(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:  # a file system without hard links
        shutil.copy(source, target, follow_symlinks=False)


def _is_folder_or_free(path: Path) -> bool:
    return not path.is_symlink() and not path.is_file()
