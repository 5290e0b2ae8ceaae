"""Whatever is imported directly is declared in pyproject.toml, and whatever is declared is locked."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.cli import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PRODUCT = [Requirement(text) for text in PROJECT["dependencies"]]
BENCHMARKS = [path.stem for path in (ROOT / "benchmarks").glob("*.py")]
TESTS = PRODUCT + [Requirement(text) for text in PROJECT["optional-dependencies"]["test"]]


def imported_by(path):
    """Top-level names, from inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.fixture(scope="module")
def providers():
    return {module: set(map(canonicalize_name, names)) for module, names in packages_distributions().items()}


@pytest.mark.parametrize(
    ("folders", "requirements", "own"),
    [
        (["src", "recipes"], PRODUCT, {"nnship"}),
        (["tests", "benchmarks", "scripts"], TESTS, {"nnship", "support", "frozen", *BENCHMARKS}),
    ],
    ids=["product", "tests"],
)
def test_every_import_is_declared(providers, folders, requirements, own):
    declared = {canonicalize_name(each.name) for each in requirements}
    # The files in a folder named `programs` run in environments of their own.
    files = [path for folder in folders for path in (ROOT / folder).rglob("*.py") if path.parent.name != "programs"]
    outside = {name: path for path in files for name in imported_by(path) if name not in own | sys.stdlib_module_names}
    assert "numpy" in outside
    assert {name: path for name, path in outside.items() if not providers.get(name, set()) & declared} == {}


def test_the_lock_satisfies_every_requirement_and_names_no_host():
    lock = (ROOT / "requirements.lock").read_text()
    pins = re.findall(r"^([\w.-]+)==(\S+)", lock, re.M)
    for requirement in TESTS:
        versions = [version for name, version in pins if name == canonicalize_name(requirement.name)]
        assert versions and all(version in requirement.specifier for version in versions), requirement
    assert "://" not in lock
