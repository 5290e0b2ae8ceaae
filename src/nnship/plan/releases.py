"""The table of upstream releases that belong together, and where their sources are."""

from dataclasses import dataclass

from nnship import paths
from nnship.config import document
from nnship.errors import InputError


@dataclass(frozen=True)
class Source:
    name: str
    version: str
    debian: str
    sha256: str
    upstream: str
    keep: tuple[str, ...]
    tree_sha256: str


def choose_release(armnn: str = "", compute_library: str = "") -> dict[str, Source]:
    """The sources of the first row that has the versions asked for."""
    table = document.read(paths.DATA / "recipes" / "releases.yaml").data
    for row in table["releases"]:
        if armnn in ("", row["armnn"]) and compute_library in ("", row["compute-library"]):
            pins = {name: table["sources"][f"{name}/{version}"] for name, version in row.items()}
            return {name: Source(name, row[name], **pin | {"keep": tuple(pin["keep"])}) for name, pin in pins.items()}
    pairs = "; ".join(
        f"Arm NN {row['armnn']} with Compute Library {row['compute-library']}" for row in table["releases"]
    )
    asked = [
        f"{name} {version}" for name, version in (("Arm NN", armnn), ("Compute Library", compute_library)) if version
    ]
    raise InputError(
        f"{' with '.join(asked)} is not in the table of releases that build together",
        f"use one of these pairs: {pairs}",
    )
