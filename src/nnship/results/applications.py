"""What is stored and printed of an application's service, logs, data and size."""

from collections.abc import Sequence
from typing import TypedDict

from nnship.results.manifest import ApplicationEntry


class RunnableEntry(ApplicationEntry, total=False):
    """An application in a manifest or a release's record, with the fields that only some have."""

    service: str
    settle: int
    python_path: Sequence[str]  # folders of the release, for an application in Python


class ServiceState(TypedDict):
    unit: str
    scope: str  # user or system
    state: str  # running, restarting, stopped, failed or not installed
    restarts: int  # since nnship last started it, or since the board's boot
    pid: int | None
    since: str | None  # by the board's clock
    starts_at_boot: bool


class LogLine(TypedDict):
    time: str  # ISO 8601, by the board's clock
    source: str  # program or systemd
    message: str


class SizePart(TypedDict):
    """A share of a release's size."""

    name: str
    kind: str  # runtime, application, models, wheel or library
    bytes: int
    through: str | None  # for a library: which of those that it loads accounts for the most
