"""A maintained compiler on the C and C++ libraries of a Debian that has ended."""

import pytest
from support import roots

from nnship import paths, versions
from nnship.audit.elf import read_elf
from nnship.boards.catalog import load_profile
from nnship.build.cross import cmake_toolchain
from nnship.debian.mirror import ENDED
from nnship.devices.emulator import Emulator
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command
from nnship.errors import InputError
from nnship.plan.toolchains import choose_toolchain, load_toolchains
from nnship.progress import SILENT

# With the compiler's own libraries, the wait needs GLIBCXX 3.4.30, the throw 3.4.29, and stat and threads glibc 2.33.
LIBRARY = """
#include <arm_neon.h>
#include <sys/stat.h>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <random>
#include <sstream>
#include <vector>
std::string describe(int count) {
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<float> values;
    auto filling = std::async(std::launch::async, [&] {
        std::lock_guard lock(mutex);
        values.resize(4 * count, 1.5f);
        changed.notify_one();
    });
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !values.empty(); });
    struct stat status;
    std::ostringstream text;
    text << __GNUC__ << ' ' << _GLIBCXX_RELEASE << ' ' << __GLIBC_MINOR__ << ' ' << stat(".", &status) << ' '
         << vgetq_lane_f32(vmulq_n_f32(vld1q_f32(values.data()), 2), 3) << std::filesystem::path("a.b").extension();
    std::random_device()();
    throw std::runtime_error(text.str());
}
"""
PROGRAM = """
#include <cstdio>
#include <stdexcept>
std::string describe(int);
extern "C" double root(double);
int main(int count, char**) {
    try { describe(count); } catch (const std::exception& error) { std::printf("%s %g", error.what(), root(27)); }
}
"""
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(program C CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)
add_library(library SHARED library.cpp root.c)
target_link_libraries(library Threads::Threads -Wl,--no-undefined)
add_executable(program main.cpp)
target_link_libraries(program library)
"""
FULL = pytest.mark.full


def build_and_run(board, wanted, folder):
    engine = choose_engine(choose_toolchain(board), wanted)
    engine.prepare(SILENT)
    files = {"library.cpp": LIBRARY, "main.cpp": PROGRAM, "CMakeLists.txt": PROJECT}
    files["root.c"] = "#include <math.h>\ndouble root(double x) { return cbrt(x); }"
    for name, text in {**files, "cross": cmake_toolchain(engine.toolchain)}.items():
        (folder / name).write_text(text)
    script = "cmake -G Ninja . -DCMAKE_TOOLCHAIN_FILE=cross && ninja -j1"
    flags = {"CXXFLAGS": "-mfpu=neon" if board.abi == "armhf" else ""}
    built = engine.run(Command(["sh", "-c", script], folder, environment=flags))
    assert built.code == 0, built.output
    return Emulator(board).run([str(folder / "program")], 60).stdout


def test_no_shipped_toolchain_runs_programs_of_a_debian_that_has_ended():
    assert [each.name for each in load_toolchains().values() if each.suite in ENDED] == []


@pytest.mark.parametrize("name", ["odroid-n2plus", pytest.param("generic-armhf", marks=FULL)])
def test_a_program_needs_no_more_than_debian_11_has(name, each_engine, tmp_path):
    assert build_and_run(load_profile(name), each_engine.name, tmp_path) == '12 10 31 0 3".b" 3'
    needs = {need.version for file in ("program", "liblibrary.so") for need in read_elf(tmp_path / file).requirements}
    for prefix, ceiling in (("GLIBC_", "2.31"), ("GLIBCXX_", "3.4.28")):
        found = [need.removeprefix(prefix) for need in needs if need.startswith(prefix)]
        assert found and all(versions.at_most(version, ceiling) for version in found), found
    assert str(paths.cache()).encode() not in (tmp_path / "liblibrary.so").read_bytes()


@FULL
def test_a_users_sysroot_gives_the_c_library_and_debian_11_the_cxx_library(rpi4, each_engine, tmp_path):
    board = rpi4.adjusted(toolchain="debian11-arm64", sysroot=str(roots.debian_sysroot()))
    assert build_and_run(board, each_engine.name, tmp_path) == '12 10 36 0 3".b" 3'


@pytest.mark.parametrize(
    ("shipped", "old", "new", "message"),
    [
        ("debian11-arm64", "target_suite: bullseye", "", "'target_suite' is missing"),
        ("debian11-arm64", "target_packages:", "#", "'target_packages' is missing"),
        ("conda-arm64", "gcc:", "target_suite: bullseye\ntarget_packages: [a]\ngcc:", "Debian's compilers only"),
    ],
)
def test_a_toolchain_file_with_half_a_target_is_refused(shipped, old, new, message, tmp_path, monkeypatch):
    (tmp_path / "toolchains").mkdir()
    text = (paths.DATA / f"toolchains/{shipped}.yaml").read_text()
    (tmp_path / "toolchains/mine.yaml").write_text(text.replace(old, new))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_toolchains()
