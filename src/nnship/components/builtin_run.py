"""The built-in model on a route, which is most of what a self-test does."""

from dataclasses import replace
from functools import cache

from nnship.boards.profile import Profile
from nnship.errors import CheckError
from nnship.evaluation.evaluate import evaluate, ignored_settings
from nnship.evaluation.spec import ModelSpec
from nnship.evaluation.vectors import TestVectors, make_vectors
from nnship.models.tflite.builtin import builtin_models
from nnship.routes.result import Settings
from nnship.routes.route import Route


class GpuFault(CheckError):
    """The built-in model crashes or hangs on GpuAcc."""


def run_builtin(board: Profile, route: Route) -> tuple[list[str], list[str]]:
    """What failed and how, and the warnings. Raises GpuFault if the GPU's driver is to blame."""
    settings, warnings = Settings(board.backends), []
    for vectors in _builtin_vectors():
        evaluation = evaluate(vectors, route, settings, diagnose=False)
        if evaluation.gpu_fault:
            raise GpuFault(evaluation.gpu_fault, "mend the driver, or take GpuAcc out of the profile's `backends`")
        if evaluation.problems:
            evaluation = evaluate(replace(vectors, spec=ModelSpec()), route, settings)
        warnings = ignored_settings(evaluation.run, settings)
        if evaluation.problems:
            return [f"{vectors.model.name} fails", *warnings, *evaluation.problems], warnings
    return [], warnings


def builtin_problems(board: Profile, route: Route) -> list[str]:
    return run_builtin(board, route)[0]


@cache
def _builtin_vectors() -> list[TestVectors]:
    """The model is shallow, so its tolerance is tight, and the operator check is only needed to name a fault."""
    return [make_vectors(ModelSpec(operator_check=False), model) for model in builtin_models()]
