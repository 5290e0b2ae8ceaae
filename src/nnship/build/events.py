"""The lines by which a recipe, inside Conan's process, reports to nnship."""

import json
import sys
from typing import Any

_PREFIX = "nnship-event "


def emit(kind: str, **fields: object) -> None:
    log(_PREFIX + json.dumps({"kind": kind, **fields}))


def log(line: str) -> None:
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def parse(line: str) -> dict[str, Any] | None:
    return dict(json.loads(line.removeprefix(_PREFIX))) if line.startswith(_PREFIX) else None
