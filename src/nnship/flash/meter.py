"""Sizes and speeds, in the decimal units that cards are sold in."""

import time

from nnship.progress import Progress

_MB = 1_000_000
_SECONDS_BETWEEN_SPEEDS = 5  # a log gets a line whenever the speed shown changes


def size_text(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1000 * _MB else f"{count / _MB:.1f} MB"


class Meter:
    """Reports how much of `total` bytes is done, how fast, and how long the rest will take."""

    def __init__(self, progress: Progress, total: int) -> None:
        self._progress, self._total, self._done = progress, total, 0
        self._start = self._reported = self._speed_at = time.monotonic()
        self._speed = ""

    def advance(self, count: int) -> None:
        self._done += count
        now = time.monotonic()
        if not self._done or (now - self._reported < 0.5 and self._done != self._total):
            return
        self._reported, rate = now, self._done / max(now - self._start, 1e-6)
        if not self._speed or now - self._speed_at >= _SECONDS_BETWEEN_SPEEDS:
            self._speed, self._speed_at = f"{rate / _MB:.1f} MB/s", now
        total = max(self._total, self._done)
        self._progress.count(f"{self._speed}, MB", self._done // _MB, total // _MB, (total - self._done) / rate)
