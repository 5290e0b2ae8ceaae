"""A device whose clocks count events in place of time, so that every runtime's profiler reports events.

On the emulator a plug-in does that for instructions. On a board a library of the bundle does it for perf events.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from nnship.bundle.layout import RUNNER
from nnship.devices.device import Device, Outcome

EVENTS_A_MILLISECOND = 1000  # some profilers read whole microseconds
LIBRARY = "lib/libnnshipEventClock.so"
_ASK_SECONDS = 60


@dataclass
class PerfCounting:
    """A board, on which each program's clocks count one perf event."""

    board: Device
    root: str  # the unpacked bundle
    event: str

    def __post_init__(self) -> None:
        self.name, self.emulated = self.board.name, self.board.emulated

    def why_not(self) -> str | None:
        """Why the board cannot count the event, if it cannot."""
        if self.board.run(["test", "-f", f"{self.root}/{LIBRARY}"], _ASK_SECONDS).code:
            return "its release is older than this feature"
        if set(self.root) & set(" :"):
            return f"LD_PRELOAD cannot name a file in {self.root}"
        outcome = self.run([f"{self.root}/{RUNNER}", "info"], _ASK_SECONDS)
        said = "".join(outcome.stderr.strip().splitlines()[-1:])
        # A loader that cannot preload the library says so and goes on, and the clocks would then tell the time.
        return (said or f"exit code {outcome.code}") if outcome.code or LIBRARY in outcome.stderr else None

    def run(self, argv: Sequence[str], timeout: float) -> Outcome:
        return self.board.run(
            ["env", f"LD_PRELOAD={self.root}/{LIBRARY}", f"NNSHIP_EVENT={self.event}", *argv], timeout
        )

    def put(self, local: Path, remote: str) -> None:
        self.board.put(local, remote)

    def get(self, remote: str, names: Sequence[str], local: Path) -> None:
        self.board.get(remote, names, local)

    def scratch(self) -> AbstractContextManager[str]:
        return self.board.scratch()
