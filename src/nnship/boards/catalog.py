"""Finding a profile by name or path, and resolving what it extends."""

import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from nnship.abi import Abi
from nnship.boards.cpus import CORES
from nnship.boards.profile import (
    ANDROID,
    BACKENDS,
    FIELDS,
    PATHS,
    REQUIRED,
    REQUIRED_ON_ANDROID,
    Profile,
    in_backend_order,
    plugin_name,
)
from nnship.boards.systems import SYSTEMS
from nnship.config import catalog, document, schema
from nnship.config.document import Document, fold
from nnship.errors import InputError, nearest
from nnship.paths import expanded

FOLDER = "board_profiles"
MOST_PARENTS = 16


def board_files() -> dict[str, Path]:
    """Every board by name. Files that start with _ are only there to be extended."""
    files = catalog.named_files(*catalog.folders(FOLDER))
    return {name: path for name, path in files.items() if not name.startswith("_")}


def load_profile(board: str) -> Profile:
    """Reads a profile and all that it extends. `board` is a name, or the path of a YAML file."""
    path = _find(board.strip())
    chain: list[tuple[Document, dict[str, Any]]] = []
    following: Path | None = path
    while following:
        current = document.read(following)
        valid = schema.validate(current, FIELDS, required=["schema"])
        valid = _with_system(current, valid)
        chain.append((current, valid | {name: _anchored(current, name, valid[name]) for name in valid.keys() & PATHS}))
        parent = chain[-1][1].get("extends")
        following = _parent(current, parent, [seen.path.resolve() for seen, _ in chain]) if parent else None
    settings = {name: value for _, valid in reversed(chain) for name, value in valid.items()}
    documents = [current for current, _ in chain]
    if "extends" not in map(fold, documents[-1].data):
        _check_whole(settings, documents)
    _check_backends(chain, settings.get("extra_backends", {}))
    document.refuse_problems(documents, "correct the profile; docs/profiles.md lists every setting")
    settings.pop("schema")
    settings.pop("extends", None)
    profile = Profile(name=path.stem.lower(), path=path, **settings)
    if profile.abi == ANDROID:  # it may extend a Linux profile for its cores
        profile = replace(profile, glibc="", libstdcxx="", components=settings.get("components", ()))
    return replace(profile, backends=in_backend_order([*profile.backends, *profile.extra_backends]))


def _with_system(author: Document, settings: dict[str, Any]) -> dict[str, Any]:
    """A file's settings, over those of the system that its `os` names. Any other `os` is only a description."""
    name = settings.get("os", "")
    if name in SYSTEMS:
        return asdict(SYSTEMS[name]) | settings | {"os": SYSTEMS[name].os}
    if re.fullmatch(r"(pi-?os|debian|ubuntu)-[\d.]+", name) and "glibc" not in settings:
        author.complain(("os",), f"os: unknown system '{name}'; {nearest(name, SYSTEMS)}")
    return settings


def _find(board: str) -> Path:
    if catalog.looks_like_a_path(board):
        return expanded(board)
    boards = board_files()
    if board.lower() not in boards:
        raise InputError(
            f"unknown board '{board}'; {nearest(board, boards)}",
            "`boards` lists the profiles; --board also takes the path of a YAML file",
        )
    return boards[board.lower()]


def _parent(child: Document, name: str, seen: list[Path]) -> Path | None:
    folder = child.path.resolve().parent
    if catalog.looks_like_a_path(name):
        candidates = [folder / expanded(name.replace("\\", "/"))]
        problem = f"there is no file {candidates[0]}"
    else:
        shelves = [catalog.named_files(place) for place in (folder, *catalog.folders(FOLDER))]
        # A user's rpi4.yaml may extend the shipped rpi4.
        candidates = [shelf[name.lower()] for shelf in shelves if name.lower() in shelf]
        candidates = [path for path in candidates if path.resolve() != seen[-1]] or candidates
        problem = (
            ""
            if candidates and candidates[0].is_file()
            else f"unknown profile '{name}'; {nearest(name, board_files())}"
        )
    if candidates and candidates[0].is_file():
        if candidates[0].resolve() not in seen and len(seen) <= MOST_PARENTS:
            return candidates[0]
        problem = f"'{name}' leads in a circle, or through more than {MOST_PARENTS} profiles"
    child.complain(("extends",), f"extends: {problem}")
    return None


def _anchored(author: Document, name: str, given: Any) -> Any:
    """A setting with its paths made absolute. They are relative to the file that names them."""

    def resolve(entry: str, *place: str | int) -> str:
        path = os.path.abspath(author.path.resolve().parent / os.path.expanduser(entry.replace("\\", "/")))
        if not {"file": os.path.isfile, "folder": os.path.isdir}.get(PATHS[name], os.path.exists)(path):
            author.complain((name, *place), f"{name}: there is no {PATHS[name]} {path}")
        return path

    if isinstance(given, str):
        return resolve(given)
    if isinstance(given, dict):
        return {key: resolve(entry, key) for key, entry in given.items()}
    found = tuple(dict.fromkeys(resolve(entry, index) for index, entry in enumerate(given)))
    names = [plugin_name(path) for path in found] if name == "plugins" else []
    for index, twin in ((index, each) for index, each in enumerate(names) if each in names[:index]):
        author.complain((name, index), f"plugins: two are named {twin}; rename one")
    return found


def _check_backends(chain: list[tuple[Document, dict[str, Any]]], extra: dict[str, str]) -> None:
    known = [*extra, *BACKENDS]
    for author, valid in chain:
        written = next((value for key, value in author.data.items() if fold(key) == "backends"), None)
        for name in (name for name in valid.get("backends", ()) if name not in known):
            index = written.index(name) if isinstance(written, list) and name in written else 0
            author.complain(("backends", index), f"backends: unknown backend '{name}'; {nearest(name, known)}")
        for name in (name for name in valid.get("extra_backends", ()) if name in BACKENDS):
            author.complain(("extra_backends",), f"extra_backends: {name} is one of Arm NN's own; put it in `backends`")


def _check_whole(settings: dict[str, Any], documents: list[Document]) -> None:
    def author(*names: str) -> tuple[Document, str]:
        return next((each, name) for each in documents for name in names if name in map(fold, each.data))

    given = {fold(name) for each in documents for name in each.data}
    for name in REQUIRED_ON_ANDROID if settings.get("abi") == ANDROID else REQUIRED:
        if fold(name) not in given:
            documents[0].complain((), f"'{name}' is missing; set it, or extend a profile that does")
    for core in settings.get("cores", {}):
        lacking = [feature for feature in settings.get("features", ()) if feature not in CORES[core].features]
        if lacking:
            where, name = author("features", "cores")
            where.complain(
                (name,),
                f"features: {core} ({CORES[core].isa}) has no {', '.join(lacking)}, "
                "so such code would stop with an illegal instruction",
            )
        if "abi" in settings and (settings["abi"] == Abi.AMD64) != (CORES[core].isa == "x86-64"):
            where, name = author("abi", "cores")
            where.complain((name,), f"abi: {core} cannot run {settings['abi']} programs")
        elif settings.get("abi") in (Abi.ARM64, ANDROID) and CORES[core].isa < "armv8":
            where, name = author("abi", "cores")
            where.complain((name,), f"abi: {core} is a 32-bit core, and cannot run arm64 programs")
