"""Arm NN's serializer, ExecuteNetwork and PyArmNN. Each is compiled against the installed Arm NN."""

from dataclasses import replace

from nnship import versions
from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.plan.components.component import Component
from nnship.plan.components.onnx import ONNX
from nnship.plan.releases import choose_release
from nnship.plan.toolchains import choose_toolchain
from nnship.plan.wheels import require_python

SERIALIZE = "bin/nnship-serialize"
EXECUTE_NETWORK = "bin/ExecuteNetwork"
PYTHON_FOLDER = "lib/python"
OLDEST_PYTHON = "3.6"
FLATC = "23.5.26"  # Debian 13's. The header that it writes asserts that FlatBuffers has the same version.
_FIRST_WITHOUT_PYARMNN = "25.02"
_DEFAULT_OR_NOTHING = "use the default release, or leave the component out"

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
    parsers = tuple(name for name in (_SERIALIZER.name, ONNX.name) if name in board.components)
    if _SERIALIZER.name in board.components:
        _check_serializer(board)
    if "pyarmnn" in board.components:
        _check_pyarmnn(board)
    return [_SERIALIZER, *(replace(reader, needs=parsers) for reader in _READERS)]


def _check_serializer(board: Profile) -> None:
    if (wanted := choose_release(board.armnn, board.compute_library)["flatbuffers"]) != FLATC:
        raise InputError(
            f"{board.name}: the serializer needs flatc {wanted}, as that release's FlatBuffers is, "
            f"and nnship has only {FLATC}",
            _DEFAULT_OR_NOTHING,
        )


def _check_pyarmnn(board: Profile) -> None:
    armnn = choose_release(board.armnn, board.compute_library)["armnn"]
    if versions.at_most(_FIRST_WITHOUT_PYARMNN, armnn):
        raise InputError(
            f"{board.name}: PyArmNN is gone from Arm NN {_FIRST_WITHOUT_PYARMNN} on, and the profile has {armnn}",
            f"use the component delegate from Python; or {_DEFAULT_OR_NOTHING}",
        )
    if board.abi not in ("arm64", "amd64"):
        raise InputError(
            f"{board.name}: PyArmNN's smoke run needs numpy, which has no wheel for {board.abi}",
            "use a 64-bit Linux image, or leave the component out",
        )
    if choose_toolchain(board).ships_cxx_library:
        raise InputError(
            f"{board.name}: PyArmNN would need the bundle's libstdc++, but numpy loads the board's older one",
            "use an OS image with glibc 2.31 or later, or leave the component out",
        )
    if not versions.at_most(OLDEST_PYTHON, require_python(board, "PyArmNN")):
        raise InputError(
            f"{board.name}: PyArmNN needs Python {OLDEST_PYTHON} or later, and the profile has {board.python}",
            "use a newer OS image, or leave the component out",
        )
