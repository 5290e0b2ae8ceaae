"""What workflows/payload once held."""

from collections.abc import Collection
from pathlib import Path

from nnship.bundle.application import Payload
from nnship.files import files_below
from nnship.workflows.payload import debian_share


def debian_files(installed: Path, packages: Path, present: Collection[str]) -> Payload:
    return debian_share(files_below(installed), packages, present).files
