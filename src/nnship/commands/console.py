"""The terminal: progress on standard error, results on standard output. Users' text is never markup."""

import logging
import math
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from nnship.commands import layout
from nnship.progress import Progress
from nnship.text import duration, printable

_SECONDS_BETWEEN_LINES = 15
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 60.0
_SECONDS_WORTH_A_LINE = 3  # a shorter step leaves nothing on a terminal

_verbose = ContextVar("verbose", default=False)


@contextmanager
def verbosity(verbose: bool) -> Iterator[None]:
    token = _verbose.set(verbose)
    try:
        yield
    finally:
        _verbose.reset(token)


def is_verbose() -> bool:
    """Whether views are to show everything."""
    return _verbose.get()


def width() -> int | None:
    """The terminal's columns. A pipe has no width, so that each statement in it is one line."""
    import shutil

    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def say(text: str = "") -> None:
    """Prints text that is already laid out. A statement that holds a user's text goes through `tell`."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(printable(text, keep="\n").encode(encoding, "backslashreplace").decode(encoding) + "\n")


def tell(text: str) -> None:
    say(layout.wrapped(text, width()))


def warn(text: str) -> None:
    sys.stderr.write(_message(text) + "\n")
    sys.stderr.flush()


def fail(message: str, hint: str) -> None:
    sys.stdout.flush()
    warn(f"error: {message}")
    warn(f"hint: {hint}")


def _message(text: str) -> str:
    """Later lines are indented, so that a name with a newline in it cannot pass for a message of its own.

    Nothing is wrapped, since a hint may hold a command to copy.
    """
    return re.sub(r"\n(?!  )", "\n  ", printable(text, keep="\n"))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()) -> None:
    """Prints columns of plain text. In a pipe, or with --verbose, nothing is cut."""
    for row in layout.columns(headings, rows, right, None if is_verbose() else width()):
        say(row)


@contextmanager
def showing_warnings(progress: Progress) -> Iterator[None]:
    """Shows the warnings that nnship logs, each once, however often a file is read."""
    shown = set()

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (text := record.getMessage()) not in shown:
                shown.add(text)
                progress.note(f"warning: {text}")

    logger, notes = logging.getLogger("nnship"), Notes()
    logger.addHandler(notes)
    try:
        yield
    finally:
        logger.removeHandler(notes)


def progress_for_terminal() -> Progress:
    return LiveProgress() if sys.stderr.isatty() else PlainProgress()


def _time_left(seconds: float | None) -> str:
    return "" if seconds is None or seconds < 1 else f", about {duration(seconds)} left"


class PlainProgress(Progress):
    """Progress for logs, a line at a time."""

    def __init__(self) -> None:
        self._last_line = 0.0  # when a count was last shown
        self._shown: dict[str, tuple[float, int]] = {}  # by title, since several boards count side by side

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        warn(f"{printable(title)} ...")
        start, ended = time.monotonic(), threading.Event()

        def show_signs_of_life() -> None:
            while not ended.wait(_SECONDS_BETWEEN_SIGNS_OF_LIFE):
                if time.monotonic() - self._last_line >= _SECONDS_BETWEEN_SIGNS_OF_LIFE:
                    warn(f"  {printable(title)}: {duration(time.monotonic() - start)} so far")

        threading.Thread(target=show_signs_of_life, name="signs of life", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        if (elapsed := time.monotonic() - start) >= 10:
            warn(f"  {printable(title)}: done in {duration(elapsed)}")

    def count(self, title: str, done: int, total: int, seconds_left: float | None = None) -> None:
        when, shown = self._shown.get(title, (-math.inf, None))
        if done != shown and (done == total or time.monotonic() - when >= _SECONDS_BETWEEN_LINES):
            self._last_line = time.monotonic()
            self._shown[title] = (self._last_line, done)
            warn(f"  {title}: {done}/{total}{_time_left(seconds_left)}")

    def note(self, text: str) -> None:
        warn(text)


class LiveProgress(Progress):
    """Progress for a terminal: a row for each step under way, in any thread. With no step there is no display."""

    def __init__(self) -> None:
        self._display: Any = None
        self._lock = threading.RLock()
        self._steps: dict[int, list[int]] = {}

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        start = time.monotonic()
        with self.spinner(title):
            yield
            if (elapsed := time.monotonic() - start) >= _SECONDS_WORTH_A_LINE:
                self.note(f"{printable(title)} ({duration(elapsed)})")

    @contextmanager
    def spinner(self, title: str) -> Iterator[None]:
        with self._lock:
            self._display = self._display or _start_display()
            mine = self._steps.setdefault(threading.get_ident(), [])
            mine.append(self._display.add_task(printable(title), total=None, detail=""))
        try:
            yield
        finally:
            with self._lock:
                self._display.remove_task(mine.pop())
                if not self._display.tasks:
                    self._display.stop()
                    self._display = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            if self._display:
                self._display.stop()
            try:
                yield
            finally:
                if self._display:
                    self._display.start()

    def count(self, title: str, done: int, total: int, seconds_left: float | None = None) -> None:
        with self._lock:
            for task in self._steps.get(threading.get_ident(), [])[-1:]:
                detail = f"{printable(title)} {done}/{total}{_time_left(seconds_left)}"
                self._display.update(task, completed=done, total=total + 0.01, detail=detail, refresh=True)

    def note(self, text: str) -> None:
        with self._lock:
            if self._display:
                self._display.console.print(_message(text), soft_wrap=True)
            else:
                warn(text)


def _start_display() -> Any:
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True)),
        progress.BarColumn(bar_width=12),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        expand=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    display.start()
    return display
