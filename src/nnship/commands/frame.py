"""What every task shares: --json, --verbose, --dry, and errors as messages and exit codes."""

import functools
import gc
import inspect
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, TypeVarTuple, cast

from invoke.context import Context
from invoke.parser.argument import Argument
from invoke.tasks import Task

from nnship import errors
from nnship.commands import console
from nnship.commands.declarations import Flag, FlagValues
from nnship.errors import NnshipError
from nnship.progress import Progress

if TYPE_CHECKING:
    from nnship.results.tasks import TaskJson

SCHEMA = 1
_MOST_ERROR_LINES = 22
OUTPUT = {
    "verbose": Flag("Show everything, though it takes more than a screen.", False),
    "json": Flag("Print one JSON object, which always holds everything.", False),
}

_Json = TypeVar("_Json", bound="TaskJson")
_Drawn = TypeVarTuple("_Drawn")


@dataclass
class Call(Generic[_Json]):
    """One run of one task. What it leaves in `result` is printed under --json, even after a failure."""

    json: bool
    dry: bool
    remainder: str  # what followed --
    progress: Progress
    result: _Json = field(default_factory=lambda: cast(_Json, {}))  # every field of a task's JSON may be absent
    exit_code: int = 0
    flags: FlagValues = field(default_factory=lambda: FlagValues({}, {}))

    def show(self, draw: Callable[[*_Drawn], None], *arguments: *_Drawn) -> None:
        """Draws output for people, unless --json was given."""
        if not self.json:
            draw(*arguments)

    def would(self, *steps: str) -> None:
        """Reports the steps that --dry leaves undone."""
        self.result["dry"] = True
        self.result["steps"] = list(steps)
        for step in steps:
            self.show(console.tell, f"would {step}")


def task(*sets: Mapping[str, Flag], **own: Flag) -> Callable[[Callable[..., None]], "FlagTask"]:
    """Makes an invoke task of `function(call)`, which finds its flags' checked values in `call.flags`.

    A function with more parameters, `function(call, **flags)`, gets the flags as text, and checks them itself.
    """
    flags = {name: flag for table in (*sets, own) for name, flag in table.items()}

    def decorate(function: Callable[..., None]) -> FlagTask:
        def run(call: "Call[TaskJson]", unchecked: Mapping[str, Any]) -> None:
            if len(inspect.signature(function).parameters) > 1:
                return function(call, **unchecked)
            call.flags = FlagValues(flags, unchecked)
            function(call)

        @functools.wraps(function)
        def body(context: Context, *, json: bool = False, verbose: bool = False, **given: Any) -> None:
            gc.freeze()  # what is imported stays, so the collector need not walk it again and again
            unchecked = {name: given.get(name, flag.default) for name, flag in flags.items()}
            remainder = getattr(context, "remainder", "")
            call: Call[TaskJson] = Call(json, context.config.run.dry, remainder, console.progress_for_terminal())
            with console.showing_warnings(call.progress), console.verbosity(verbose):
                outcome = _attempt(lambda: run(call, unchecked))
            _finish(call, *outcome, verbose)

        return FlagTask(body, flags | OUTPUT)

    return decorate


class FlagTask(Task[Any]):
    """An invoke task with declared flags. invoke passes their values as text, so that a bad one gets our exit 2."""

    def __init__(self, body: Callable[..., None], flags: Mapping[str, Flag]) -> None:
        self.flags = flags
        repeating = [name for name, flag in flags.items() if flag.repeats]
        super().__init__(body, name=body.__name__, positional=(), iterable=repeating, auto_shortflags=False)

    def argspec(self, body: Callable[..., Any]) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Signature(
            [
                inspect.Parameter(name, kind, default=None if flag.repeats else flag.default)
                for name, flag in self.flags.items()
            ]
        )

    def get_arguments(self, ignore_unknown_help: bool | None = None) -> list[Argument]:
        return [
            _FlagArgument(self.flags[name], **self.arg_opts(name, parameter.default, set()))
            for name, parameter in self.argspec(self.body).parameters.items()
        ]


class _FlagArgument(Argument):
    """An argument whose help is written only when it is shown, since naming a default may take a slow import."""

    def __init__(self, flag: Flag, **options: Any) -> None:
        super().__init__(**options)
        # A closure, since invoke deep-copies every argument and would copy the flag of a bound method.
        self._describe: Callable[[], str] = lambda: flag.describe()

    @property
    def help(self) -> str:
        return self._describe()

    @help.setter
    def help(self, text: str | None) -> None:
        self._describe = lambda: text or ""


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
        error = _explained(caught)
        if error.exit_code == 1 or os.environ.get("NNSHIP_TRACEBACK"):
            traceback.print_exc()
        return error, error.exit_code
    finally:
        signal.signal(signal.SIGTERM, previous)


def _explained(caught: Exception) -> NnshipError:
    if isinstance(caught, NnshipError):
        return caught
    if isinstance(caught, OSError):
        return errors.from_os_error(caught)
    if isinstance(caught, MemoryError):
        return errors.BuildError("this host ran out of memory", "close other programs, or add memory or swap")
    if isinstance(caught, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
        message = f"this locale's encoding, {sys.getfilesystemencoding()}, cannot hold {caught.object[:200]!a}"
        return errors.InputError(message, "export PYTHONUTF8=1, and run this again")
    return NnshipError(f"a fault in nnship: {caught!r}", "please report it, with the traceback above")


def _abridged(message: str) -> str:
    lines = message.split("\n")
    if len(lines) <= _MOST_ERROR_LINES:
        return message
    kept = (_MOST_ERROR_LINES - 1) // 2  # at each end, since a program's output ends with its error
    return "\n".join([*lines[:kept], f"({len(lines) - 2 * kept} more lines, which --verbose shows)", *lines[-kept:]])


def _finish(call: "Call[TaskJson]", error: NnshipError | None, code: int, verbose: bool) -> None:
    code = code or call.exit_code
    if error:
        console.fail(error.message if verbose else _abridged(error.message), error.hint)
        call.result["error"] = {"message": error.message, "hint": error.hint}
    if call.json:
        sys.stdout.write(json.dumps({"schema": SCHEMA, "ok": code == 0, **call.result}, default=str) + "\n")
    if code:
        sys.exit(code)
