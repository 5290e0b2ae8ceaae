"""Turns the recipes' events into a log, progress with time left, and a record of what was compiled."""

import time
from dataclasses import dataclass, field
from typing import TextIO

from nnship.build import events
from nnship.errors import BuildError
from nnship.progress import Progress

# Each package's share of a cold build's CPU time, in percent. Only the estimate of time left uses it.
_SHARES = {"compute-library": 51.0, "armnn": 39.0, "nnapi": 6.0, "nnapi-client": 6.0, "runner": 3.0}
_OTHER_SHARE = 1.0


@dataclass(frozen=True)
class Compiled:
    """What one package cost to compile."""

    package: str
    files: int
    compiler_runs: int
    fallbacks: int
    cpu_seconds: float
    critical_seconds: float = 0  # that it would take with a core for every compile
    fetched: int = 0  # objects from the shared cache


@dataclass
class Watcher:
    """The reader of Conan's output."""

    log: TextIO
    progress: Progress
    to_build: list[str] = field(default_factory=list)
    compiled: list[Compiled] = field(default_factory=list)
    error: BuildError | None = None
    _package: str = ""
    _paced_from: tuple[float, float] | None = None

    def read(self, line: str) -> None:
        event = events.parse(line)
        if event is None:
            self.log.write(f"{line}\n")
        elif event["kind"] == "begin":
            self._package = event["package"]
        elif event["kind"] == "note":
            self.log.write(f"{event['text']}\n")
            self.progress.note(event["text"])
        elif event["kind"] == "error":
            self.error = BuildError(f"{self._package} did not build: {event['message']}", event["hint"])
        elif event["kind"] == "count":
            self.progress.count(self._package, event["files_done"], event["files"], self._seconds_left(event))
        elif event["kind"] == "end":
            counts = event["files"], event["compiled"], event["fallbacks"]
            seconds = round(event["cpu_seconds"], 1), round(event["critical_seconds"], 1)
            self.compiled.append(Compiled(self._package, *counts, *seconds, event["fetched"]))
            self.log.write(f"{self._package} took {seconds[0]} CPU s, with a critical path of {seconds[1]} s\n")

    def _seconds_left(self, event: events.Event) -> float | None:
        shares = {name: _SHARES.get(name, _OTHER_SHARE) for name in self.to_build}
        done = sum(shares[each.package] for each in self.compiled)
        done += shares[self._package] * event["weight_done"] / max(event["weight"], 1)
        now = time.monotonic()
        # Objects from the cache arrive at once, and say nothing about the pace.
        if self._paced_from is None or now - self._paced_from[0] < 3:
            self._paced_from = (now, done)
        since, done_then = self._paced_from
        return (now - since) / (done - done_then) * (sum(shares.values()) - done) if done - done_then > 1 else None
