import copy
import shutil
from pathlib import Path

import pytest
from support.cli import ROOT

from nnship.boards.catalog import load_profile
from nnship.build.compile.driver import Driver
from nnship.build.compile.units import Unit
from nnship.devices.emulator import Emulator
from nnship.plan.plan import make_plan
from nnship.qualify.case_file import case_file
from nnship.qualify.catalog import operation_cases
from nnship.qualify.trials import Trials
from nnship.workflows.build import ensure_bundle

PROGRAMS = Path(__file__).with_name("programs")


class Workshop:
    """Compiles test programs against a bundle, with the board's own toolchain."""

    def __init__(self, engine, bundle_root, folder, flags=()):
        self.folder, self._flags, self._lib = folder, flags, bundle_root / "lib"
        self._driver = Driver(engine, folder, readable=[bundle_root], jobs=2)
        for source in (PROGRAMS, ROOT / "native/nnapi", ROOT / "native/qualify"):
            shutil.copytree(source, folder / source.name)
        for path in (ROOT / "native/runner").glob("json.*"):
            shutil.copy(path, folder / "qualify")
        (folder / "bundle").symlink_to(bundle_root)

    def make(self, name, *patterns, shared=False):
        tool, flags = self._driver.engine.toolchain.tool, (*self._flags, "-fPIC", "-Ibundle/include", "-Iqualify")
        sources = [path.relative_to(self.folder) for pattern in patterns for path in sorted(self.folder.glob(pattern))]
        commands = {".c": (tool("gcc"), "-std=c99", *flags), ".cpp": (tool("g++"), "-std=c++17", *flags)}
        units = [Unit(str(path), f"{path}.o", commands[path.suffix], path.parts[0]) for path in sources]
        objects = self._driver.compile(units, self.folder)
        # A library made here comes before the bundle's.
        places = ["-L.", f"-L{self._lib}", f"-Wl,-rpath,{self.folder}:{self._lib}"]
        libraries = ["-larmnn" if name == "libneuralnetworks.so" else "-lneuralnetworks"]
        link = [tool("g++"), *self._flags, *["-shared"] * shared, *objects, "-o", name, *places, *libraries]
        self._driver.link([link], self.folder, objects)
        return str(self.folder / name)


def _with_environment(emulator, **values):
    changed = copy.copy(emulator)
    changed.command = lambda argv: ["env", *(f"{name}={it}" for name, it in values.items()), *emulator.command(argv)]
    return changed


@pytest.fixture(scope="session")
def with_environment():
    """The same emulator, whose programs also get these variables."""
    return _with_environment


@pytest.fixture(scope="session")
def new_workshop(tmp_path_factory):
    return lambda engine, bundle, *flags: Workshop(engine, bundle.root, tmp_path_factory.mktemp("programs"), flags)


@pytest.fixture(scope="session")
def workshop(new_workshop, engine, bundle):
    return new_workshop(engine, bundle)


@pytest.fixture(scope="session")
def trials(emulator, bundle):
    return Trials(emulator, str(bundle.root))


@pytest.fixture(scope="session")
def all_cases():
    return list(operation_cases())


@pytest.fixture(scope="session")
def cases_file(all_cases, tmp_path_factory):
    path = tmp_path_factory.mktemp("cases") / "cases"
    path.write_bytes(case_file([case.packed() for case in all_cases]))
    return str(path)


@pytest.fixture(scope="session")
def host():
    """The desktop's profile, bundle and device."""
    board = load_profile("host")
    return board, ensure_bundle(make_plan(board)), Emulator(board)
