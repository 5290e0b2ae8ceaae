"""What a short profile can change, each built from source, audited and run."""

import difflib
import secrets
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import models, roots

from nnship import archives
from nnship.audit.elf import read_elf
from nnship.boards.catalog import load_profile
from nnship.engines.engine import Command
from nnship.plan.plan import make_plan
from nnship.workflows.build import ensure_bundle

pytestmark = pytest.mark.full
MESSAGE = "Invoked Optimize with no backends specified"
LINE = "This Arm NN has the user's own line"
# Stands where the dynamic backend has its entry points.
REGISTRATION = """
#include <armnn/BackendRegistry.hpp>
static armnn::BackendRegistry::StaticRegistryInitializer registration{
    armnn::BackendRegistryInstance(), "SampleDynamic",
    [] { return armnn::IBackendInternalUniquePtr(new sdb::SampleDynamicBackend); }};
"""
BACKEND_CMAKE = """
file(GLOB sampleSources ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_library(sampleBackend OBJECT ${sampleSources})
foreach(folder src/armnn src/armnnUtils src/backends src/profiling profiling/common/include profiling/client/include)
    target_include_directories(sampleBackend PRIVATE ${PROJECT_SOURCE_DIR}/${folder})
endforeach()
list(APPEND armnnLibraries sampleBackend)
"""


@pytest.fixture
def shown(ran_on, record):
    def show(name, board, notes, of="rpi4"):
        record.variant(name, of, make_plan(board), built(board), ran_on(board), notes)

    return show


@pytest.fixture
def profile(tmp_path):
    def write(name, text):
        path = tmp_path / f"{name}.yaml"
        path.write_text(f"schema: 1\n{text}\n")
        return load_profile(str(path))

    return write


def built(board):
    return ensure_bundle(make_plan(board))


def test_sysroot(profile, shown):
    sysroot = roots.debian_sysroot()
    assert (sysroot / "usr/lib/aarch64-linux-gnu/libm.so").readlink().is_absolute()
    board = profile("vendor", f"extends: rpi4\ntoolchain: debian11-arm64\nsysroot: {sysroot}")
    # Debian 11's own C library has no such version.
    assert "GLIBC_2.34" in {need.version for need in read_elf(built(board).root / "bin/nnship-runner").requirements}
    shown("a sysroot", board, "debian11-arm64 linked against a Debian 12 root that has absolute links")


def test_checkout(profile, shown, rpi4, tmp_path):
    edited = roots.armnn_checkout(rpi4, tmp_path / "armnn") / "src/armnn/Network.cpp"
    board = profile("checkout", "extends: rpi4\narmnn_source: armnn")
    built(board)
    line = f"{LINE}, {secrets.token_hex(4)}"  # new to the cache
    edited.write_text(edited.read_text().replace(MESSAGE, line))
    bundle = built(board)
    assert line.encode() in (bundle.root / "lib/libarmnn.so").read_bytes()
    assert sum(each.compiler_runs for each in bundle.built.compiled) == 1
    shown("a local checkout", board, "a changed line of Arm NN reached the bundle, with one compiler run")


def test_patch(profile, shown, rpi4, tmp_path):
    name = "src/armnn/Network.cpp"
    before = (roots.armnn_source(rpi4) / name).read_text()
    after = before.replace(MESSAGE, LINE)
    lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}")
    (tmp_path / "mine.patch").write_text("".join(lines))
    board = profile("patched", "extends: rpi4\narmnn_patches: [mine.patch]")
    assert LINE.encode() in (built(board).root / "lib/libarmnn.so").read_bytes()
    shown("a patch", board, "a patch to Arm NN reached the bundle")


@pytest.mark.parametrize("built_in", [False, True], ids=["dynamic", "built-in"])
def test_out_of_tree_backend(built_in, profile, shown, rpi4, nnship, engine, emulator, tmp_path):
    folder = shutil.copytree(roots.armnn_source(rpi4) / "src/dynamic/sample", tmp_path / "sample")
    if built_in:
        (folder / "backend.cmake").write_text(BACKEND_CMAKE)
        with (folder / "SampleDynamicBackend.cpp").open("a") as file:
            file.write(REGISTRATION)
    board = profile("npu", "extends: rpi4\nextra_backends: {SampleDynamic: sample}")
    root = built(board).root
    assert (root / "lib/armnn-backends").exists() != built_in
    checked = nnship("check", "--board", board.path, "--model", models.save(models.addition(), tmp_path), "--json").json
    assert "SampleDynamic" in str(checked["layers"][0]["refusals"])
    program = Path(__file__).with_name("addition.cpp")
    flags = ["-std=c++17", "-w", f"-I{root}/include", f"-L{root}/lib", "-larmnn", f"-Wl,-rpath,{root}/lib"]
    argv = [engine.toolchain.tool("g++"), str(program), *flags, "-o", "addition"]
    compiled = engine.run(Command(argv, tmp_path, readable=[root, program.parent]))
    assert compiled.code == 0, compiled.output
    backends = "" if built_in else f"{root}/lib/armnn-backends"
    ran = emulator.run([str(tmp_path / "addition"), "SampleDynamic", backends], 120)
    assert ran.stdout.split() == ["42"], ran
    how = "linked into Arm NN through a backend.cmake" if built_in else "loaded as a dynamic backend"
    shown(f"a {'built-in' if built_in else 'dynamic'} backend", board, f"Arm NN's sample backend, {how}, ran a layer")


def test_sve(profile, shown, nnship):
    board = profile("graviton3-sve", "extends: graviton3\nsve: true")
    timed = nnship("bench", "--board", board.path, "--runs", 2, "--warmup", 0, "--json").json["results"]
    assert "sve_" in str([result["layers"] for result in timed])
    shown("SVE", board, "SVE kernels ran, with 256-bit vectors", of="graviton3")


def test_glibc_2_41(profile, shown):
    board = profile("trixie", "extends: rpi4\nglibc: 2.41\nlibstdcxx: 3.4.33")
    assert b"GCC: (Debian 14." in (built(board).root / "manifest.json").read_bytes()
    shown("glibc 2.41", board, "built with debian13-arm64")


def test_debug(rpi4, shown, tmp_path):
    board = replace(rpi4, name="debug", build_type="debug")
    bundle = built(board)
    archives.extract_file(bundle.debug_path, tmp_path)
    assert b".debug_info" in next(tmp_path.rglob("libarmnn.so.*.debug")).read_bytes()
    assert b"__assert_fail" in (bundle.root / "lib/libarmnn.so").read_bytes()
    shown("a debug build", board, "assertions are on, and the symbols are in their own archive")
