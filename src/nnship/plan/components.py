"""The Component seam: what a bundle can hold beyond Arm NN and the runner.

A component is a recipe in recipes/, the files that it must leave, and a smoke run in workflows/prove.py.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.files import files_below, tree_sha256

QUALIFIER = "bin/nnship-qualify"
NNAPI_RUNNER = "bin/nnship-nnapi-runner"
PLUGIN_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_MOST_PLUGIN_FILES = 2000


@dataclass(frozen=True)
class Component:
    name: str  # also its recipe's
    files: tuple[str, ...]
    sources: tuple[str, ...] = ()  # from the table of releases
    needs: tuple[str, ...] = ()


NNAPI = Component("nnapi", ("lib/libneuralnetworks.so", "include/android/NeuralNetworks.h", QUALIFIER))
NNAPI_CLIENT = Component("nnapi-client", (NNAPI_RUNNER,), ("tensorflow-lite",), (NNAPI.name,))
NNAPI_PLUGINS = Component("nnapi-plugins", (), needs=(NNAPI.name,))


def components_of(board: Profile) -> list[Component]:
    """In build order: those that the profile names or implies, and those that they need."""
    plugins = replace(NNAPI_PLUGINS, files=tuple(f"lib/nnapi-plugins/{name}.so" for name in board.plugin_names))
    known = (NNAPI, NNAPI_CLIENT, plugins)
    wanted = {*board.components, *[plugins.name] * bool(board.plugins)}
    wanted |= {name for component in known if component.name in wanted for name in component.needs}
    return [component for component in known if component.name in wanted]


def with_component(board: Profile, component: Component) -> Profile:
    if component.name in (each.name for each in components_of(board)):
        return board
    return replace(board, components=(*board.components, component.name))


def plugin_digest(board: Profile, source: str) -> str:
    """Of a source file, or of all the files in a folder."""
    path = Path(source)
    files = files_below(path) if path.is_dir() else [path]
    if len(files) > _MOST_PLUGIN_FILES or not any(file.suffix in PLUGIN_SUFFIXES and file.is_file() for file in files):
        raise InputError(
            f"{board.name}: the plug-in {source} must be a C or C++ file, "
            f"or a folder of at most {_MOST_PLUGIN_FILES} files that holds one",
            "correct `plugins` in the profile; docs/plugins.md shows how to write one",
        )
    return tree_sha256(path) if path.is_dir() else tree_sha256(path.parent, [path.name])
