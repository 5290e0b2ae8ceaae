"""The files that an application in Python adds to its bundle: its code and its wheels."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.build.application.requirements import Requirements, read_requirements
from nnship.build.application.settings import RUNTIMES, Application
from nnship.build.application.wheels import SCRIPTS, SITE, UnpackedWheel, wheels_for
from nnship.bundle.application import SITE_PACKAGES, Payload
from nnship.bundle.layout import LITERT_FOLDER, LITERT_RUNNER
from nnship.errors import InputError
from nnship.plan.components import components_of
from nnship.plan.wheels import require_python
from nnship.progress import Progress
from nnship.workflows.payload import files_in, files_of

ALWAYS_PROVIDED = ("libz.so.1",)  # every Python needs it, so wheels do not carry it
# Hidden files, such as .env, often hold secrets. nnship's own files list the team's boards.
_NOT_CODE = (".*", "__pycache__", "*.pyc", "*.egg-info", "node_modules", "nnship.y*ml", "nnship.lock", "nnship-*")
# PYTHONPATH alone does not make Python read a folder's .pth files.
_SITE_CUSTOMIZE = b"import os, site\n\nsite.addsitedir(os.path.dirname(__file__))\n"


def code_files(application: Application) -> Payload:
    """The folder that `python` names, under the same paths. Environments and build outputs stay behind."""
    if application.python is None:
        return {}
    folder = application.folder / application.python
    if not folder.is_dir():
        raise InputError(f"`application.python`: there is no folder {folder}", "name the folder that holds the code")

    def is_left_out(path: Path) -> bool:
        is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()
        is_output = path in (application.folder / "dist", application.folder / "build")
        return is_environment or is_output or any(fnmatch(path.name, pattern) for pattern in _NOT_CODE)

    return dict(files_of(folder, str(application.python), "`application.python`", is_left_out))


def requirements_of(application: Application) -> Requirements:
    path = application.folder / application.requirements if application.requirements else None
    if path and not path.is_file():
        raise InputError(f"`application.requirements`: there is no file {path}", "put it there, or correct nnship.yaml")
    return read_requirements(path, RUNTIMES[application.runtime].requirements)


def resolved_wheels(application: Application, board: Profile, progress: Progress) -> list[UnpackedWheel]:
    """The application's wheels for the board. Nothing has been built yet, so a missing one costs no build."""
    if board.abi.is_android:
        raise InputError(f"{board.name} is Android, which has no Python", "take `application.python` out")
    require_python(board, application.name)
    has_litert = any(LITERT_RUNNER in component.files for component in components_of(board))
    if application.runtime == "litert" and "litert" in board.components and not has_litert:
        raise InputError(
            f"nnship pins no LiteRT for {board.name}'s Python {board.python}",
            "set `application.runtime: none`, add ai-edge-litert to the requirements, and `delegate` to `components`",
        )
    wheels = wheels_for(requirements_of(application), board, application.folder, progress)
    for numpy in (each for each in wheels if each.name == "numpy" and not each.version.startswith("1.")):
        if has_litert:
            progress.note(f"warning: with numpy {numpy.version}, import ai_edge_litert; tflite_runtime needs numpy 1")
    return wheels


def wheel_files(wheels: Sequence[UnpackedWheel]) -> Payload:
    """Where two wheels have a file of one name, as with namespace packages, the later one's is kept, as by pip."""
    found: dict[str, Path | bytes] = {}
    for wheel in wheels:
        for part, place in ((SITE, SITE_PACKAGES), (SCRIPTS, "bin")):
            found |= {f"{place}/{name}": path for name, path in files_in(wheel.folder / part).items()}
    if any(os.path.dirname(name) == SITE_PACKAGES and name.endswith(".pth") for name in found):
        found.setdefault(f"{SITE_PACKAGES}/sitecustomize.py", _SITE_CUSTOMIZE)
    return found | {"bin/python": b'#!/bin/sh\nexec python3 "$@"\n'}  # Debian has only python3


def python_path(application: Application) -> tuple[str, ...]:
    """The release's folders for PYTHONPATH. If the code's folder is itself a package, the one above it serves."""
    if not application.is_python:
        return ()
    code = application.python or Path()
    is_package = any((application.folder / code / name).is_file() for name in ("__init__.py", "__main__.py"))
    return (str(code.parent if is_package else code), SITE_PACKAGES, LITERT_FOLDER)
