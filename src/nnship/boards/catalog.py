"""Finding a profile by name or path, and resolving what it extends."""

import os
from pathlib import Path
from typing import Any

from nnship.boards.cpus import CORES
from nnship.boards.profile import FIELDS, REQUIRED, Profile, plugin_name
from nnship.config import catalog, document, schema
from nnship.config.document import Document, fold
from nnship.errors import InputError, nearest

FOLDER = "board_profiles"
MOST_PARENTS = 16


def board_files() -> dict[str, Path]:
    """Every board by name. Files that start with _ are only there to be extended."""
    files = catalog.named_files(*catalog.folders(FOLDER))
    return {name: path for name, path in files.items() if not name.startswith("_")}


def load_profile(board: str) -> Profile:
    """`board` is a name, or the path of a YAML file."""
    path = _find(board.strip())
    chain: list[tuple[Document, dict[str, Any]]] = []
    following: Path | None = path
    while following:
        current = document.read(following)
        chain.append((current, schema.validate(current, FIELDS, required=["schema"])))
        if "plugins" in chain[-1][1]:
            chain[-1][1]["plugins"] = _plugins(current, chain[-1][1]["plugins"])
        parent = chain[-1][1].get("extends")
        following = _parent(current, parent, [seen.path.resolve() for seen, _ in chain]) if parent else None
    settings = {name: value for _, valid in reversed(chain) for name, value in valid.items()}
    documents = [current for current, _ in chain]
    if "extends" not in map(fold, documents[-1].data):
        _check_whole(settings, documents)
    document.refuse_problems(documents, "correct the profile; docs/profiles.md lists every setting")
    settings.pop("schema")
    settings.pop("extends", None)
    return Profile(name=path.stem.lower(), path=path, **settings)


def _find(board: str) -> Path:
    if catalog.looks_like_a_path(board):
        return Path(board).expanduser()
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
        candidates = [folder / Path(name.replace("\\", "/")).expanduser()]
        problem = f"there is no file {candidates[0]}"
    else:
        shelves = [catalog.named_files(place) for place in (folder, *catalog.folders(FOLDER))]
        # A user's rpi4.yaml may extend the shipped rpi4.
        candidates = [shelf[name.lower()] for shelf in shelves if name.lower() in shelf]
        candidates = [path for path in candidates if path.resolve() != seen[-1]] or candidates
        problem = f"unknown profile '{name}'; {nearest(name, board_files())}"
    if candidates and candidates[0].is_file():
        if candidates[0].resolve() not in seen and len(seen) <= MOST_PARENTS:
            return candidates[0]
        problem = f"'{name}' leads in a circle, or through more than {MOST_PARENTS} profiles"
    child.complain(("extends",), f"extends: {problem}")
    return None


def _plugins(author: Document, given: tuple[str, ...]) -> tuple[str, ...]:
    """Paths are relative to the file that names them."""
    found: dict[str, str] = {}
    for index, entry in enumerate(given):
        path = os.path.abspath(author.path.resolve().parent / os.path.expanduser(entry.replace("\\", "/")))
        if not os.path.exists(path):
            author.complain(("plugins", index), f"plugins: there is no file or folder {path}")
        elif found.setdefault(plugin_name(path), path) != path:
            author.complain(("plugins", index), f"plugins: two are named {plugin_name(path)}; rename one")
    return tuple(found.values())


def _check_whole(settings: dict[str, Any], documents: list[Document]) -> None:
    def author(*names: str) -> tuple[Document, str]:
        return next((each, name) for each in documents for name in names if name in map(fold, each.data))

    given = {fold(name) for each in documents for name in each.data}
    for name in REQUIRED:
        if name not in given:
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
        if "abi" in settings and (settings["abi"] == "amd64") != (CORES[core].isa == "x86-64"):
            where, name = author("abi", "cores")
            where.complain((name,), f"abi: {core} cannot run {settings['abi']} programs")
        elif settings.get("abi") == "arm64" and CORES[core].isa < "armv8":
            where, name = author("abi", "cores")
            where.complain((name,), f"abi: {core} is a 32-bit core, and cannot run arm64 programs")
