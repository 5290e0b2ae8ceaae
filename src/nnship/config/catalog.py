"""Named YAML files: the shipped ones, and those in a folder of the same name where the user works."""

from pathlib import Path

from nnship import paths
from nnship.errors import InputError

SUFFIXES = (".yaml", ".yml")


def folders(kind: str) -> list[Path]:
    """The user's folder first, since its files win."""
    return list(dict.fromkeys([(Path.cwd() / kind).resolve(), paths.DATA / kind]))


def named_files(*search: Path) -> dict[str, Path]:
    """YAML files by lower-case name. An earlier folder wins."""
    found: dict[str, Path] = {}
    for folder in reversed(search):
        here: dict[str, Path] = {}
        for path in sorted(folder.iterdir()) if folder.is_dir() else []:
            if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
                twin = here.setdefault(path.stem.lower(), path)
                if twin != path:
                    raise InputError(f"{twin} and {path} have the same name", "rename or remove one of them")
        found |= here
    return dict(sorted(found.items()))


def looks_like_a_path(name: str) -> bool:
    return "/" in name or name.lower().endswith(SUFFIXES)
