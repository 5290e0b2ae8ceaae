"""Arm's own build, with the settings of build-tool/scripts in the Arm NN source, in nnship's toolchain.

It differs from those scripts only where that makes it shorter or lets it run: no unit tests, no flatc for the host,
Ninja in place of Make, no warnings, and the one library that Compute Library 24.11 has in place of two.
"""

import math
import random
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import requests

from nnship import archives
from nnship.build.compile.units import parse_commands
from nnship.build.sources import fetch
from nnship.engines.engine import Command, Engine, Finished
from nnship.engines.packages import find_mirror
from nnship.files import sha256_file
from nnship.plan.plan import Plan
from nnship.plan.sources import Source
from nnship.progress import SILENT

SCONS = """arch=arm64-v8a neon=1 opencl=0 Werror=0 embed_kernels=1 examples=0 validation_tests=0 benchmark_tests=0
    benchmark_examples=0 extra_cxx_flags=-fPIC"""
FLATBUFFERS = "CMAKE_CXX_FLAGS=-fPIC FLATBUFFERS_BUILD_FLATC=0 FLATBUFFERS_BUILD_TESTS=0"
ARMNN = """CMAKE_BUILD_TYPE=Release BUILD_TF_LITE_PARSER=1 ARMCOMPUTENEON=1 ARMCOMPUTECL=0 ARMNNREF=1
    BUILD_UNIT_TESTS=0 USE_CCACHE=0 CMAKE_CXX_FLAGS=-w"""


@dataclass(frozen=True)
class Cost:
    name: str
    compiles: int
    cpu_seconds: float
    seconds: float  # 0 for an estimate
    doubt: float = 0  # in CPU seconds


class Recipe:
    """Making one fetches its sources, which is not timed."""

    def __init__(self, plan: Plan, engine: Engine, work: Path) -> None:
        sources, toolchain = {source.name: source for source in plan.sources}, engine.toolchain
        flatbuffers, library, armnn = (
            _whole_source(sources[name], toolchain.suite, work) for name in ("flatbuffers", "compute-library", "armnn")
        )
        tensorflow = fetch(sources["tensorflow"], toolchain.suite, SILENT)
        places = {
            "ARMCOMPUTE_ROOT": library,
            "ARMCOMPUTE_LIBRARIES": library / "build/libarm_compute-static.a",
            "FLATBUFFERS_INCLUDE_PATH": flatbuffers / "include",
            "FLATBUFFERS_LIBRARY": flatbuffers / "build/libflatbuffers.a",
            "TENSORFLOW_ROOT": tensorflow,
            "TfLite_INCLUDE_DIR": tensorflow,
            "TfLite_Schema_INCLUDE_PATH": tensorflow / "tensorflow/lite/schema",
            "TF_LITE_SCHEMA_INCLUDE_PATH": tensorflow / "tensorflow/lite/schema",
        }
        compilers = f"CMAKE_C_COMPILER={toolchain.tool('gcc')}", f"CMAKE_CXX_COMPILER={toolchain.tool('g++')}"
        self._engine, self._folders = engine, ([work], [tensorflow])
        self._scons = library, ["python3", engine.path("/usr/bin/scons"), *SCONS.split()]
        self._cmake = {
            flatbuffers: [*compilers, *FLATBUFFERS.split()],
            armnn: [*compilers, *ARMNN.split(), *(f"{name}={path}" for name, path in places.items())],
        }

    def build(self, jobs: int) -> Cost:
        start, (library, scons) = time.monotonic(), self._scons
        steps = [self._run(library, [*scons, "-j", str(jobs)])]
        for folder in self._cmake:
            steps += [self._configure(folder), self._run(folder / "build", ["ninja", "-v", "-j", str(jobs)])]
        compiles = sum(" -c " in line for step in steps for line in step.lines)
        return Cost("Arm's recipe", compiles, sum(step.cpu_seconds for step in steps), time.monotonic() - start)

    def estimate(self, sample: int) -> Cost:
        """The CPU time of its compiles alone, from a seeded sample, with two standard errors as the doubt."""
        library, scons = self._scons
        self._run(library, [*scons, "build/src/core/arm_compute_version.embed"])
        planned = [(library, line) for line in self._run(library, [*scons, "--dry-run"]).lines]
        for folder in self._cmake:
            self._configure(folder)
            planned += [
                (folder / "build", line) for line in self._run(folder / "build", ["ninja", "-t", "commands"]).lines
            ]
        units = sorted(
            ((folder, unit) for folder, line in planned if " -c " in line for unit in parse_commands([line])[0]),
            key=str,
        )
        seconds = [
            self._run(folder, [*unit.command, "-c", unit.source, "-o", "sample.o"]).cpu_seconds
            for folder, unit in random.Random(0).sample(units, sample)
        ]
        doubt = 2 * statistics.stdev(seconds) / math.sqrt(sample)
        return Cost(
            f"Arm's recipe, from {sample}", len(units), len(units) * statistics.mean(seconds), 0, len(units) * doubt
        )

    def _configure(self, folder: Path) -> Finished:
        return self._run(
            folder, ["cmake", "-G", "Ninja", "-B", "build", *(f"-D{each}" for each in self._cmake[folder])]
        )

    def _run(self, folder: Path, argv: list[str]) -> Finished:
        finished = self._engine.run(Command(argv, folder, *self._folders))
        if finished.code:
            sys.exit(finished.output[-3000:])
        return finished


def _whole_source(source: Source, suite: str, folder: Path) -> Path:
    """Arm's recipe builds parts that nnship does not unpack."""
    archive = folder / "archive"
    archive.write_bytes(requests.get(f"{find_mirror(suite)}/{source.debian}", timeout=300).content)
    if sha256_file(archive) != source.sha256:
        sys.exit(f"{source.debian} does not have its pinned hash")
    archives.extract_file(archive, folder / source.name, lambda name: name.partition("/")[2])
    return folder / source.name
