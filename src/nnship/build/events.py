"""The lines by which a recipe, inside Conan's process, reports to nnship."""

import json
import sys
from typing import TypedDict

_PREFIX = "nnship-event "


class Event(TypedDict, total=False):
    """One report. Its `kind` is begin, count, end, note or error, and decides which other fields it has."""

    kind: str
    package: str
    text: str
    message: str
    hint: str
    files: int
    files_done: int
    weight: float
    weight_done: float
    compiled: int
    fallbacks: int
    cpu_seconds: float
    critical_seconds: float
    fetched: int


def emit(kind: str, **fields: object) -> None:
    log(_PREFIX + json.dumps({"kind": kind, **fields}))


def log(line: str) -> None:
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def parse(line: str) -> Event | None:
    event: Event | None = json.loads(line.removeprefix(_PREFIX)) if line.startswith(_PREFIX) else None
    return event
