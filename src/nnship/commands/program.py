"""The task collection, and the `nnship` program over it."""

import pkgutil
from importlib import import_module

from invoke.collection import Collection
from invoke.program import Program
from invoke.tasks import Task

from nnship import __version__
from nnship.commands import tasks

_modules = [import_module(f"{tasks.__name__}.{module.name}") for module in pkgutil.iter_modules(tasks.__path__)]
namespace = Collection(*(value for module in _modules for value in vars(module).values() if isinstance(value, Task)))


def main() -> None:
    Program(name="nnship", binary="nnship", binary_names=["nnship"], namespace=namespace, version=__version__).run()
