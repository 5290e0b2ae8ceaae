"""What every engine does, and the shell wrapper that they share."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from nnship.errors import BuildError
from nnship.plan.toolchains import Toolchain
from nnship.progress import Progress

# Stops the command when our end of its standard input closes, which even kill -9 does.
_SUPERVISOR = """
exec 3<&0 2>&1
"$@" </dev/null 3<&- &
job=$!
(read -r _ <&3; kill -TERM 0) >/dev/null 2>&1 &
watcher=$!
wait $job
code=$?
kill $watcher
printf '\\nnnship-exit %s\\n' $code
times
"""


@dataclass(frozen=True)
class Command:
    """A command line and the folders that it sees, at their host paths. It runs in `folder`, which is writable."""

    argv: Sequence[str]
    folder: Path
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    network: bool = False  # that of the machine on which it runs


@dataclass(frozen=True)
class Finished:
    code: int
    lines: list[str]
    cpu_seconds: float

    @property
    def output(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Capacity:
    cores: float
    memory: int


OnLine = Callable[[str], None]


class Engine(Protocol):
    """A way to run commands in a toolchain."""

    name: str
    toolchain: Toolchain

    def prepare(self, progress: Progress) -> None:
        """Installs the toolchain if it is missing."""

    def path(self, absolute: str) -> str:
        """Where a command finds one of the toolchain's own files."""

    def capacity(self) -> Capacity: ...

    def run(self, command: Command, on_line: OnLine | None = None) -> Finished:
        """Runs without a network unless the command asks for one, and with none of the user's environment."""

    def interact(self, command: Command) -> int:
        """Runs on the user's terminal."""


def supervised(argv: Sequence[str]) -> list[str]:
    return ["/bin/sh", "-c", _SUPERVISOR, "sh", *argv]


def collect(chunks: Iterable[bytes], on_line: OnLine | None = None) -> Finished:
    """Reads what a supervised command prints, to its end."""
    lines: list[str] = []
    stream = _lines(chunks)
    for line in stream:
        if ending := re.fullmatch(r"nnship-exit (\d+)", line):
            times = re.findall(r"(\d+)m([\d.]+)s", " ".join(stream))
            return Finished(int(ending[1]), lines, sum(int(m) * 60 + float(s) for m, s in times))
        if line:
            lines.append(line)
            if on_line:
                on_line(line)
    raise BuildError(
        "the toolchain was stopped from outside" + (f": {lines[-1]}" if lines else ""),
        "if memory ran out, lower --jobs; then run this again, which keeps what was compiled",
    )


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    pending = b""
    for chunk in chunks:
        *whole, pending = (pending + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in whole)
    yield pending.decode(errors="replace")
