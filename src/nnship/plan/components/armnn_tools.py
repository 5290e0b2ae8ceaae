"""Arm NN's serializer, ExecuteNetwork and PyArmNN. Each is compiled against the installed Arm NN."""

from dataclasses import replace

from nnship import paths, versions
from nnship.boards.profile import Profile
from nnship.config import document
from nnship.errors import InputError
from nnship.plan.components.component import Component
from nnship.plan.releases import choose_release
from nnship.plan.wheels import require_python

SERIALIZE = "bin/nnship-serialize"
EXECUTE_NETWORK = "bin/ExecuteNetwork"
PYTHON_FOLDER = "lib/python"
OLDEST_PYTHON = "3.6"
_FIRST_WITHOUT_PYARMNN = "25.02"

_SERIALIZER = Component(
    "serializer",
    ("lib/libarmnnSerializer.so", "include/armnnDeserializer/IDeserializer.hpp", SERIALIZE),
    ("armnn-serializer",),
)
_READERS = (
    Component("execute-network", (EXECUTE_NETWORK,), ("armnn-execute-network",)),
    Component("pyarmnn", (f"{PYTHON_FOLDER}/pyarmnn/_generated/_pyarmnn.abi3.so",), ("armnn-python",)),
)


def offered(board: Profile) -> list[Component]:
    # They read each model format whose parser the bundle has.
    parsers = tuple(name for name in (_SERIALIZER.name,) if name in board.components)
    components = [_SERIALIZER, *(replace(reader, needs=parsers) for reader in _READERS)]
    for component in components:
        if component.name in board.components:
            _check_release(board, component)
    if "pyarmnn" in board.components:
        _check_python(board)
    return components


def _check_release(board: Profile, component: Component) -> None:
    armnn = choose_release(board.armnn, board.compute_library)["armnn"]
    pinned = document.read(paths.DATA / "recipes" / "sources" / f"{component.sources[0]}.yaml").data["pins"]
    if component.name == "pyarmnn" and versions.at_most(_FIRST_WITHOUT_PYARMNN, armnn):
        raise InputError(
            f"{board.name}: PyArmNN is gone from Arm NN {_FIRST_WITHOUT_PYARMNN} on, and the profile has {armnn}",
            f"use the component delegate from Python, or set `armnn: {next(iter(pinned))}`",
        )
    if armnn not in pinned:
        raise InputError(
            f"{board.name}: the component {component.name} has no pinned source for Arm NN {armnn}",
            f"set `armnn: {next(iter(pinned))}`, or leave the component out",
        )


def _check_python(board: Profile) -> None:
    if not versions.at_most(OLDEST_PYTHON, require_python(board, "PyArmNN")):
        raise InputError(
            f"{board.name}: PyArmNN needs Python {OLDEST_PYTHON} or later, and the profile has {board.python}",
            "use a newer OS image, or leave the component out",
        )
    if board.abi not in ("arm64", "amd64"):
        raise InputError(
            f"{board.name}: PyArmNN's smoke run needs numpy, which has no wheel for {board.abi}",
            "use a 64-bit OS image, or leave the component out",
        )
