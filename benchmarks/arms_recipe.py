"""Arm's own build, with the settings of build-tool/scripts in the Arm NN source, in nnship's toolchain.

It differs from those scripts only where that makes it shorter or lets it run: no unit tests, no flatc for the host,
Ninja in place of Make, no warnings, and the one library that Compute Library 24.11 has in place of two.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import requests

from nnship import archives
from nnship.build.sources import fetch
from nnship.engines.engine import Command, Engine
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
    seconds: float


def build(plan: Plan, engine: Engine, work: Path, jobs: int) -> Iterator[Cost]:
    """Yields each project's cost as it finishes. Downloads are not timed."""
    sources, toolchain = {source.name: source for source in plan.sources}, engine.toolchain
    flatbuffers, library, armnn = (
        _whole_source(sources[name], toolchain.suite, work) for name in ("flatbuffers", "compute-library", "armnn")
    )
    tensorflow = fetch(sources["tensorflow"], toolchain.suite, SILENT)

    def timed(folder: Path, *commands: list[str]) -> Cost:
        start, compiles, cpu_seconds = time.monotonic(), 0, 0.0
        for argv in commands:
            finished = engine.run(Command(argv, folder, [work], [tensorflow]))
            if finished.code:
                sys.exit(finished.output[-3000:])
            compiles += sum(" -c " in line for line in finished.lines)
            cpu_seconds += finished.cpu_seconds
        return Cost(folder.name, compiles, cpu_seconds, time.monotonic() - start)

    def cmake(*definitions: str) -> list[list[str]]:
        compilers = f"CMAKE_C_COMPILER={toolchain.tool('gcc')}", f"CMAKE_CXX_COMPILER={toolchain.tool('g++')}"
        configure = ["cmake", "-G", "Ninja", "-B", "build", *(f"-D{each}" for each in (*compilers, *definitions))]
        return [configure, ["ninja", "-v", "-C", "build", "-j", str(jobs)]]

    yield timed(flatbuffers, *cmake(*FLATBUFFERS.split()))
    yield timed(library, ["python3", engine.path("/usr/bin/scons"), *SCONS.split(), "-j", str(jobs)])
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
    yield timed(armnn, *cmake(*ARMNN.split(), *(f"{name}={path}" for name, path in places.items())))


def _whole_source(source: Source, suite: str, folder: Path) -> Path:
    """Arm's recipe builds parts that nnship does not unpack."""
    archive = folder / "archive"
    archive.write_bytes(requests.get(f"{find_mirror(suite)}/{source.debian}", timeout=300).content)
    if sha256_file(archive) != source.sha256:
        sys.exit(f"{source.debian} does not have its pinned hash")
    archives.extract_file(archive, folder / source.name, lambda name: name.partition("/")[2])
    return folder / source.name
