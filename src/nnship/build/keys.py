"""Cache keys that are quick to work out: they need neither Conan nor an engine."""

from functools import cache
from pathlib import Path

from nnship import paths
from nnship.files import digest, tree_sha256
from nnship.plan.plan import Plan


@cache
def driver_key() -> str:
    """Changes when our own build code may produce different bytes."""
    compiling = [f"build/{name}" for name in ("compile", "recipe.py", "native.py", "cross.py")]
    return digest(tree_sha256(paths.PACKAGE, (*compiling, "engines/equipped.py", "engines/launchers.py")))


@cache
def _recipes_key() -> str:
    return digest(tree_sha256(paths.DATA, ("conanfile.py", "recipes", "native", "LICENSE")))


def built_folder(plan: Plan) -> Path:
    return paths.cache("builds", digest([plan.build_key, driver_key(), _recipes_key()]))
