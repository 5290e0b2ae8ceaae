"""Every failure that nnship expects, and its exit code."""

import difflib
import errno
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, TypeVar

INTERRUPTED = 130
_Result = TypeVar("_Result")


class NnshipError(Exception):
    """A failure with a cause and a next step. Raised as it is, it is a fault of ours."""

    exit_code = 1

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InputError(NnshipError):
    """A profile, model, flag value or other input is wrong."""

    exit_code = 2


class BuildError(NnshipError):
    """The build or the host failed."""

    exit_code = 3


class DeviceError(NnshipError):
    """The device is unreachable, refuses us, or is not the board it should be."""

    exit_code = 4


class RouteMissing(DeviceError):
    """The device, or the release on it, lacks what a route needs."""


class CheckError(NnshipError):
    """A check said no: audit, smoke or regression."""

    exit_code = 5


class FleetError(NnshipError, Generic[_Result]):
    """Some of several devices failed. It carries what the others gave."""

    def __init__(
        self,
        failures: Mapping[str, NnshipError],
        count: int,
        results: Sequence[_Result],
        skipped: Sequence[str] = (),
    ) -> None:
        lines = [f"{name}: {' '.join(error.message.split())}" for name, error in failures.items()]
        super().__init__(
            "\n  ".join([f"{len(failures)} of {count} devices failed:", *lines]), next(iter(failures.values())).hint
        )
        self.failures = dict(failures)
        self.results = list(results)
        self.skipped = list(skipped)  # left alone, because a canary failed
        # The lowest code is the earliest stage: a board that is gone outranks one that gave a wrong answer.
        self.exit_code = min(error.exit_code for error in failures.values())


def disk_full(where: object) -> BuildError:
    return BuildError(
        f"the disk is full at {where}",
        "free some space there, and run this again; compiled work is kept. "
        "NNSHIP_CACHE moves the cache, and TMPDIR the temporary files",
    )


def is_for_want_of_space(error: OSError) -> bool:
    codes = (errno.ENOSPC, errno.EDQUOT)
    # shutil.copytree gathers its errors as text.
    return error.errno in codes or (error.errno is None and any(f"[Errno {code}]" in str(error) for code in codes))


def from_os_error(error: OSError) -> BuildError:
    if is_for_want_of_space(error):
        return disk_full(error.filename2 or error.filename or "the cache, the output or the temporary folder")
    place = f"{error.filename}: " if error.filename else ""
    return BuildError(
        f"{place}{error.strerror or error}", "check the path and its permissions; `doctor` checks the host"
    )


def nearest(word: str, choices: Iterable[str]) -> str:
    """A phrase that offers the closest valid name, or all of them when none is close."""
    names = list({choice.lower(): choice for choice in choices}.values())
    close = closest(word, names)
    return f"choose from: {', '.join(names)}" if close is None else f"did you mean '{close}'?"


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.lower(): choice for choice in choices}
    return next((by_folded[close] for close in difflib.get_close_matches(word.lower(), by_folded, n=1)), None)
