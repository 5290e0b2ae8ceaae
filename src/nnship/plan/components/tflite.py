"""Arm NN's TF Lite delegate, and the stock TF Lite runtime that hosts it or runs alone."""

from itertools import permutations

from nnship.boards.profile import Profile
from nnship.plan.choice import Choice
from nnship.plan.components.component import Component
from nnship.plan.wheels import wheel_for

DELEGATE_LIBRARY = "lib/libarmnnDelegate.so"
DELEGATE_CHECK = "bin/nnship-delegate-check"
DELEGATE_WATCHER = "lib/libnnshipWatcher.so"
LITERT_FOLDER = "lib/litert"  # for sys.path
LITERT_RUNNER = f"{LITERT_FOLDER}/nnship_runner/__main__.py"

DELEGATE = Component(
    "delegate", (DELEGATE_LIBRARY, DELEGATE_CHECK, DELEGATE_WATCHER), ("armnn-delegate", "tensorflow-lite")
)


def offered(board: Profile) -> list[Component]:
    if "litert" not in board.components:
        return [DELEGATE]
    # The delegate was written for tflite-runtime. Its successor is the fair baseline: there XNNPACK takes int8 too.
    runtimes = (wheel_for(board, *projects) for projects in permutations(("tflite-runtime", "ai-edge-litert")))
    wheels = dict.fromkeys((*runtimes, wheel_for(board, "numpy")))
    options = tuple(Choice(f"{wheel.file}={wheel.sha256}", f"it fits Python {board.python}") for wheel in wheels)
    return [DELEGATE, Component("litert", (LITERT_RUNNER,), ("zlib",), options=options)]
