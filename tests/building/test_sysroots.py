import os
import shutil
from dataclasses import replace

import pytest
from support import roots

from nnship.build.cross import cmake_toolchain
from nnship.devices.emulator import Emulator
from nnship.engines.choose import choose_engine
from nnship.engines.engine import Command
from nnship.engines.sysroot_copy import ensure_sysroot
from nnship.errors import InputError
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import SILENT

PROGRAM = """
#include <cmath>
#include <cstdio>
#include <string>
#include <zlib.h>
int main(int count, char**) { std::printf("%s %s %.0f", VENDOR, std::string(zlibVersion()).c_str(), std::cbrt(count)); }
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(program CXX)
find_package(ZLIB REQUIRED)
add_executable(program main.cpp)
target_link_libraries(program ZLIB::ZLIB)
"""


@pytest.fixture
def small(tmp_path, empty_cache):
    """Only what planning reads, laid out as a merged /usr."""
    root = tmp_path / "sdk/sysroots/cortexa53-poky-linux"
    for name, data in {
        "usr/include/features.h": b"#define\t__GLIBC_MINOR__\t35\n",
        "usr/lib/libc-2.35.so": b"\x7fELF".ljust(18, b"\0") + b"\xb7\0",
    }.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(data)
    (root / "lib").symlink_to("/usr/lib")
    (root / "usr/lib/libc.so.6").symlink_to("/lib/libc-2.35.so")
    return root


def test_a_yocto_sdk_that_has_moved_gives_its_target_sysroot(small, rpi4):
    script = "export SDKTARGETSYSROOT=/opt/poky/4.0/sysroots/cortexa53-poky-linux\n"
    (small.parents[1] / "environment-setup-cortexa53-poky-linux").write_text(script)
    toolchain = choose_toolchain(replace(rpi4, sysroot=str(small.parents[1])))
    assert (toolchain.sysroot, toolchain.glibc, toolchain.name) == (str(small), "2.35", "debian11-arm64")


def test_links_never_reach_the_hosts_files(small, rpi4):
    links = {"host.so": "/etc/passwd", "up.so": "../" * 30 + "etc/passwd", "loop.so": "/usr/lib/loop.so"}
    for name, target in links.items():
        (small / "usr/lib" / name).symlink_to(target)
    copy = ensure_sysroot(choose_toolchain(replace(rpi4, sysroot=str(small))), SILENT)
    assert sorted(os.listdir(copy / "lib")) == ["libc-2.35.so", "libc.so.6"]
    assert (copy / "lib/libc.so.6").resolve() == copy / "usr/lib/libc-2.35.so"


@pytest.mark.parametrize(
    ("changes", "removed", "message"),
    [
        ({"glibc": "2.31"}, None, "the sysroot has glibc 2.35, but rpi4 stops at 2.31"),
        ({"abi": "armhf"}, None, "has no armhf libc.so.6"),
        ({}, "usr/include", "has no headers of glibc"),
    ],
)
def test_a_sysroot_that_is_not_the_boards_is_refused(small, rpi4, changes, removed, message):
    if removed:
        shutil.rmtree(small / removed)
    with pytest.raises(InputError, match=message):
        choose_toolchain(replace(rpi4, sysroot=str(small), **changes))


@pytest.mark.real
@pytest.mark.parametrize("name", ["debian12-arm64", pytest.param("conda-arm64", marks=pytest.mark.full)])
def test_a_program_uses_the_sysroots_headers_and_libraries(name, each_engine, rpi4, tmp_path):
    root = shutil.copytree(roots.debian_sysroot(), tmp_path / "board's copy", symlinks=True)
    with (root / "usr/include/stdio.h").open("a") as header:
        header.write('#define VENDOR "vendor"\n')
    board = replace(rpi4, sysroot=str(root), toolchain=name)
    engine = choose_engine(choose_toolchain(board), each_engine.name)
    engine.prepare(SILENT)
    work = tmp_path / "work"
    work.mkdir()
    for file, text in {
        "main.cpp": PROGRAM,
        "CMakeLists.txt": PROJECT,
        "cross": cmake_toolchain(engine.toolchain),
    }.items():
        (work / file).write_text(text)
    built = engine.run(Command(["sh", "-c", "cmake -G Ninja . -DCMAKE_TOOLCHAIN_FILE=cross && ninja"], work))
    assert built.code == 0, built.output
    assert Emulator(board).run([str(work / "program")], 60).stdout == "vendor 1.2.13 1"
