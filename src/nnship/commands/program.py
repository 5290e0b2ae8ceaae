"""The task collection, and the `nnship` program over it."""

import os
import pkgutil
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from importlib import import_module

from invoke.collection import Collection
from invoke.exceptions import Exit, ParseError
from invoke.program import Program
from invoke.tasks import Task

from nnship import __version__, paths
from nnship.commands import console, manual, tasks
from nnship.commands.declarations import spelling
from nnship.commands.frame import FlagTask
from nnship.errors import closest

_modules = [import_module(f"{tasks.__name__}.{module.name}") for module in pkgutil.iter_modules(tasks.__path__)]
namespace = Collection(*(value for module in _modules for value in vars(module).values() if isinstance(value, Task)))

_WIDEST_HELP = 100


class _Program(Program):
    """invoke's program, with help by job and a next step for a command line that it rejects."""

    def print_help(self) -> None:
        console.say("nnship builds Arm NN for a board, ships it there, and checks the answers.\n")
        console.say(f"Usage: {self.binary} TASK [FLAGS]")
        for job, names in manual.tasks_by_job(namespace.tasks).items():
            _draw_group(job, ((name, manual.summary(namespace[name])) for name in names), 12)
        console.say(f"\nA first run, which needs no file and no board:\n  {self.binary} smoke --board rpi4")
        console.say(f"\n`{self.binary} TASK --help` lists a task's flags. --version prints nnship's version.")
        console.say(f"The manual starts at {paths.DATA / 'docs' / 'README.md'}")

    def print_task_help(self, name: str) -> None:
        task = self.collection[name]
        if not isinstance(task, FlagTask):
            return super().print_task_help(name)
        console.say(f"Usage: {self.binary} {name} [FLAGS]\n\n{textwrap.fill(manual.summary(task), _help_width())}")
        console.say(f"\nExample:\n  {self.binary} {manual.example(name)}")
        for title, rows in manual.flag_groups(task).items():
            _draw_group(title, rows, 29)

    def parse_tasks(self) -> None:
        try:
            super().parse_tasks()
            self._refuse_missing_values()
        except ParseError as error:
            console.fail(*self._explained(error))
            raise Exit(code=1) from None

    def _refuse_missing_values(self) -> None:
        """invoke passes over a repeating flag with no value, so `--model $UNSET` would judge the built-in model."""
        words = self.core.unparsed
        for context in self.tasks if len(self.tasks) == 1 and not self.args.help.value else ():
            for word, following in zip(words, [*words[1:], None], strict=True):
                takes_value = word in context.flags and context.flags[word].takes_value
                if takes_value and (following is None or following in context.flags):
                    raise ParseError(f"{word} needs a value", context)

    def _explained(self, error: ParseError) -> tuple[str, str]:
        """The message and the hint for what invoke's parser says."""
        task = error.context.name if error.context else None
        listing = (
            f"`{self.binary} {task} --help` lists its flags" if task else f"`{self.binary} --help` lists the tasks"
        )
        if found := re.match(r"Flag <\w+: ([\w-]+).* needed value", str(error)):
            return f"{spelling(found[1])} needs a value", listing
        if not (found := re.fullmatch(r"No idea what ['\"](.*)['\"] is!", str(error))):
            return str(error), listing
        word = found[1]
        if not task and word.startswith("-"):
            return f"{word} comes before any task", f"name the task first; {listing}"
        if not task:
            message, close = f"there is no task '{word}'", closest(word, self.collection.task_names)
        elif word.startswith("-"):
            flags = [*error.context.flags, *error.context.inverse_flags] if error.context else []
            message, close = f"`{task}` has no flag {word}", closest(word, flags)
        else:
            return f"'{word}' follows no flag", f"put a flag before each value; {listing}"
        return message, f"did you mean '{close}'? {listing}" if close else listing


def main(checkout: str | None = None) -> None:
    """Runs the command line. ./invoke names its `checkout`, whose tasks.py may add tasks."""
    if sys.getfilesystemencoding() == "ascii":  # in which no other letter can be in a path
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    if checkout:
        program = _Program(name="nnship", binary="./invoke", binary_names=["./invoke"], version=__version__)
        program.run(["./invoke", "--search-root", checkout, *sys.argv[1:]])
    else:
        _Program(
            name="nnship", binary="nnship", binary_names=["nnship"], namespace=namespace, version=__version__
        ).run()


def _draw_group(title: str, rows: Iterable[tuple[str, str]], indent: int) -> None:
    console.say(f"\n{title}:")
    for usage, text in rows:
        first = f"  {usage}  ".ljust(indent)
        console.say(
            textwrap.fill(
                text, _help_width(), initial_indent=first, subsequent_indent=" " * indent, break_on_hyphens=False
            )
        )


def _help_width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), _WIDEST_HELP)
