"""The table of upstream releases that belong together, and where their sources are."""

from dataclasses import dataclass

from nnship import paths
from nnship.config import document
from nnship.errors import InputError

Release = dict[str, str]  # each project's version


@dataclass(frozen=True)
class Source:
    name: str
    version: str
    debian: str
    sha256: str
    upstream: str
    keep: tuple[str, ...]
    tree_sha256: str


def choose_release(armnn: str = "", compute_library: str = "") -> Release:
    """The first row that has the versions asked for."""
    rows: list[Release] = document.read(paths.DATA / "recipes" / "releases.yaml").data["releases"]
    for row in rows:
        if armnn in ("", row["armnn"]) and compute_library in ("", row["compute-library"]):
            return row
    pairs = "; ".join(f"Arm NN {row['armnn']} with Compute Library {row['compute-library']}" for row in rows)
    asked = [
        f"{name} {version}" for name, version in (("Arm NN", armnn), ("Compute Library", compute_library)) if version
    ]
    raise InputError(
        f"{' with '.join(asked)} is not in the table of releases that build together",
        f"use one of these pairs: {pairs}",
    )


def source_of(name: str, release: Release) -> Source:
    """Reads recipes/sources/NAME.yaml. A project that the table lacks gives its own `version` there."""
    file = document.read(paths.DATA / "recipes" / "sources" / f"{name}.yaml").data
    version = file.get("version") or release[file.get("project", name)]
    upstream = f"{file['repository']}/archive/refs/tags/v{version}.tar.gz"
    return Source(name, version, upstream=upstream, keep=tuple(file["keep"]), **file["pins"][version])
