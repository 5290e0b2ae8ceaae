"""A cold build's CPU time against Arm's own recipe.

    .venv/bin/python benchmarks/build_time.py [SAMPLE]

Arm's recipe takes hours, so its cost is estimated: the mean of SAMPLE random compiles of each project,
times their count. Both sides use the same engine and compiler, in one run, with an empty cache.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

from nnship import archives, paths
from nnship.boards.catalog import load_profile
from nnship.build.compile.units import Unit, parse_commands
from nnship.build.sources import source_folder
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command, Engine, Finished
from nnship.engines.packages import find_mirror
from nnship.files import sha256_file
from nnship.plan.plan import make_plan
from nnship.plan.sources import Source

TARGET = 0.25
# The settings of build-tool/scripts/build-armnn.sh in the Arm NN source, with unit tests off.
SCONS = "arch=arm64-v8a neon=1 opencl=0 Werror=0 embed_kernels=1 examples=0 validation_tests=0 benchmark_tests=0"
SCONS += " benchmark_examples=0 extra_cxx_flags=-fPIC"
CMAKE = "CMAKE_BUILD_TYPE=Release BUILD_TF_LITE_PARSER=1 ARMCOMPUTENEON=1 ARMNNREF=1 BUILD_UNIT_TESTS=0 USE_CCACHE=0"


def build(folder: Path) -> tuple[dict, float]:
    start = time.monotonic()
    argv = [sys.executable, "-P", "-m", "nnship", "build", "--board", "rpi4", "--json"]
    printed = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed)["bundles"][0], time.monotonic() - start


def run(engine: Engine, folder: Path, *argv: str) -> Finished:
    finished = engine.run(Command(argv, folder, writable=[paths.cache()]))
    if finished.code:
        sys.exit(finished.output[-3000:])
    return finished


def whole_source(source: Source, suite: str, folder: Path) -> Path:
    """Arm's recipe builds parts that nnship does not unpack."""
    archive = folder / "archive"
    archive.write_bytes(requests.get(f"{find_mirror(suite)}/{source.debian}", timeout=300).content)
    if sha256_file(archive) != source.sha256:
        sys.exit(f"{source.debian} does not have its pinned hash")
    archives.extract_file(archive, folder / source.name, lambda name: name.partition("/")[2])
    return folder / source.name


def arms_recipe(engine: Engine, sources: dict[str, Source], work: Path) -> dict[Path, list[Unit]]:
    library, armnn = (
        whole_source(sources[name], engine.toolchain.suite, work) for name in ("compute-library", "armnn")
    )
    scons = ("python3", engine.path("/usr/bin/scons"), "-Q", *SCONS.split())
    run(engine, library, *scons, "build/src/core/arm_compute_version.embed")
    tensorflow = source_folder(sources["tensorflow"])
    definitions = [
        *CMAKE.split(),
        *("CMAKE_SYSTEM_NAME=Linux", "CMAKE_SYSTEM_PROCESSOR=aarch64", f"ARMCOMPUTE_ROOT={library}"),
        *(f"CMAKE_C_COMPILER={engine.toolchain.tool('gcc')}", f"CMAKE_CXX_COMPILER={engine.toolchain.tool('g++')}"),
        *("ARMCOMPUTE_LIBRARIES=arm_compute", "FLATBUFFERS_LIBRARY=flatbuffers", f"TENSORFLOW_ROOT={tensorflow}"),
        f"FLATBUFFERS_INCLUDE_PATH={source_folder(sources['flatbuffers'])}/include",
        f"TF_LITE_GENERATED_PATH={tensorflow}/tensorflow/lite/schema",
    ]
    run(engine, armnn, "cmake", "-G", "Ninja", "-B", "build", *(f"-D{each}" for each in definitions))
    planned = {
        library: run(engine, library, *scons, "--dry-run").lines,
        armnn / "build": run(engine, armnn / "build", "ninja", "-t", "commands").lines,
    }
    return {folder: parse_commands(line for line in lines if " -c " in line)[0] for folder, lines in planned.items()}


def main(sample: int) -> None:
    paths.cache("tmp").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.cache("tmp")) as temporary:
        os.environ["NNSHIP_CACHE"] = temporary
        work, plan = Path(temporary), make_plan(load_profile("rpi4"))
        cold, wall = build(work)
        ours = sum(package["cpu_seconds"] for package in cold["compiled"])
        print(f"cold build on {cold['engine']}: {ours:.0f} CPU s, {wall:.0f} s in all", *cold["compiled"], sep="\n  ")

        engine, theirs, variance = choose_engine(plan.toolchain), 0.0, 0.0
        for folder, units in arms_recipe(engine, {source.name: source for source in plan.sources}, work).items():
            picked = random.Random(0).sample(sorted(units, key=lambda unit: unit.object), sample)
            costs = [
                run(engine, folder, *unit.command, "-c", unit.source, "-o", "sample.o").cpu_seconds for unit in picked
            ]
            theirs += statistics.mean(costs) * len(units)
            variance += statistics.variance(costs) / sample * len(units) ** 2
            print(
                f"Arm's recipe, {folder.relative_to(work)}: {len(units)} compiles of {statistics.mean(costs):.2f} CPU s"
            )
    print(f"Arm's recipe: {theirs:.0f} CPU s, standard error {variance**0.5:.0f}")
    print(f"ratio {ours / theirs:.3f}; the target is at most {TARGET}")
    sys.exit(ours / theirs > TARGET)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
