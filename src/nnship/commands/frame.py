"""What every task shares: --json, --dry, and errors as messages and exit codes."""

import functools
import inspect
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from invoke.context import Context
from invoke.tasks import Task

from nnship import errors
from nnship.commands import console
from nnship.errors import NnshipError
from nnship.progress import Progress

SCHEMA = 1


@dataclass
class Call:
    """One run of one task. What it leaves in `result` is printed under --json, even after a failure."""

    json: bool
    dry: bool
    remainder: str  # what followed --
    progress: Progress
    result: dict[str, Any] = field(default_factory=dict)
    exit_code: int = 0

    def show(self, draw: Callable[..., None], *arguments: Any) -> None:
        """Output for people, which --json leaves out."""
        if not self.json:
            draw(*arguments)

    def would(self, *steps: str) -> None:
        self.result |= {"dry": True, "steps": list(steps)}
        self.show(console.say, "\n".join(f"would {step}" for step in steps))


@dataclass(frozen=True)
class Flag:
    help: str
    default: object = None  # () lets the flag repeat; False or True makes it a switch


def task(*sets: Mapping[str, Flag], **own: Flag) -> Callable[[Callable[..., None]], Task[Any]]:
    """Makes an invoke task of `function(call, **flags)`. Values arrive as text, so that a bad one gets exit 2."""
    flags = {
        name: flag
        for table in (*sets, own, {"json": Flag("Print one JSON object.", False)})
        for name, flag in table.items()
    }
    repeating = [name for name, flag in flags.items() if flag.default == ()]

    def decorate(function: Callable[..., None]) -> Task[Any]:
        @functools.wraps(function)
        def body(context: Context, **given: Any) -> None:
            values = {name: given.get(name, flag.default) for name, flag in flags.items()}
            remainder = getattr(context, "remainder", "")
            call = Call(values.pop("json"), context.config.run.dry, remainder, console.progress_for_terminal())
            _finish(call, *_attempt(lambda: function(call, **values)))

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [
            inspect.Parameter(name, kind, default=None if name in repeating else flag.default)
            for name, flag in flags.items()
        ]
        body.__signature__ = inspect.Signature([inspect.Parameter("context", kind), *parameters])  # type: ignore[attr-defined]
        helps = {name: flag.help for name, flag in flags.items()}
        return Task(body, name=function.__name__, help=helps, iterable=repeating, auto_shortflags=False)

    return decorate


def _attempt(work: Callable[[], None]) -> tuple[NnshipError | None, int]:
    # A CI system's cancel gets the same clean-up as Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        work()
        return None, 0
    except KeyboardInterrupt:
        return NnshipError("interrupted", "run the same command again; finished work is kept"), errors.INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except Exception as caught:
        error = errors.from_os_error(caught) if isinstance(caught, OSError) else caught
        if not isinstance(error, NnshipError):
            error = NnshipError(f"a fault in nnship: {caught!r}", "please report it, with the traceback above")
        if error.exit_code == 1 or os.environ.get("NNSHIP_TRACEBACK"):
            traceback.print_exc()
        return error, error.exit_code
    finally:
        signal.signal(signal.SIGTERM, previous)


def _finish(call: Call, error: NnshipError | None, code: int) -> None:
    code = code or call.exit_code
    if error:
        sys.stdout.flush()
        console.warn(f"error: {error.message}\nhint: {error.hint}")
        call.result["error"] = {"message": error.message, "hint": error.hint}
    if call.json:
        sys.stdout.write(json.dumps({"schema": SCHEMA, "ok": code == 0, **call.result}, default=str) + "\n")
    if code:
        sys.exit(code)
