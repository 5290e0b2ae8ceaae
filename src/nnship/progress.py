"""How the stages say what they are doing. Only the commands decide how that looks."""

from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Ignores everything; a front end overrides what it shows."""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        yield

    @contextmanager
    def spinner(self, title: str) -> Iterator[None]:
        """A step that is usually over at once. A terminal shows it while it lasts, and a log leaves it out."""
        yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leaves the terminal alone, so that the user can be asked something."""
        yield

    def count(self, title: str, done: int, total: int, seconds_left: float | None = None) -> None:
        pass

    def note(self, text: str) -> None:
        pass


SILENT = Progress()
