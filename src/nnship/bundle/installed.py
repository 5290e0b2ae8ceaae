"""A release as a system package lays it out, in /opt. A .deb and a container image share this."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from nnship import __version__
from nnship.boards.profile import Profile
from nnship.bundle import manifest
from nnship.bundle.application import ShippedApplication
from nnship.bundle.launch import SERVICE_SCRIPT, environment_script, service_script
from nnship.files import files_below, sha256_file


@dataclass(frozen=True)
class SystemPackage:
    root: Path  # the unpacked release
    name: str
    version: str
    board: Profile
    application: ShippedApplication | None

    @classmethod
    def of(cls, root: Path, version: str = "") -> "SystemPackage":
        """With no version, the name of the content stands for one."""
        listed = manifest.read(root)
        board, application = Profile.from_json(listed["board"]), ShippedApplication.within(listed)
        name = re.sub(r"[^a-z0-9]+", "-", (application.name if application else f"nnship-{board.name}").lower()).strip(
            "-"
        )
        version = version or f"{'0' if application else __version__}+{sha256_file(root / manifest.NAME)[:12]}"
        return cls(root, name if len(name) > 1 else f"{name}-application", version, board, application)

    @property
    def folder(self) -> str:
        return f"/opt/{self.name}"

    @property
    def data(self) -> str:
        return f"/var/opt/{self.name}"

    @property
    def launcher(self) -> str:
        """The program that runs any command inside the release, as `run` does."""
        return f"/usr/bin/{self.name}-run"

    @property
    def is_service(self) -> bool:
        return bool(self.application and self.application.service)

    @property
    def is_python(self) -> bool:
        return bool(self.application and self.application.python_path)

    def lay_out(self, top: Path) -> None:
        """Puts the files below `top`, with modes that no umask has a say in."""
        data = f'"${{NNSHIP_DATA:-{self.data}}}"'
        usage = f'[ $# != 0 ] || {{ echo "usage: {self.name}-run COMMAND..." >&2; exit 2; }}'
        texts = {
            f"{self.folder}/env.sh": environment_script(quote(self.folder), data, self.application),
            self.launcher: f'#!/bin/sh\n{usage}\n. {self.folder}/env.sh\ncd {self.folder} && exec "$@"\n',
        }
        if self.application and self.is_service:
            texts[f"{self.folder}/{SERVICE_SCRIPT}"] = service_script(self.application, data)
        shutil.copytree(self.root, top / self.folder[1:], symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        for name, text in texts.items():
            add_file(top, name, text, executable=name == self.launcher)
        for path in (path for path in files_below(top) if not path.is_symlink()):
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def add_file(top: Path, name: str, text: str, executable: bool = False) -> None:
    (path := top / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755 if executable else 0o644)
