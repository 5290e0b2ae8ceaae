"""No NDK is to be had in a test, so a folder of its shape stands in: this proves the plan, not a build."""

import subprocess
from dataclasses import replace

import pytest

from nnship.boards.catalog import load_profile
from nnship.build.conan import profile_text
from nnship.build.cross import cmake_toolchain
from nnship.engines.launchers import ndk_launchers
from nnship.errors import InputError
from nnship.plan.choice import values
from nnship.plan.ndk import LLVM, SETTINGS
from nnship.plan.plan import make_plan


@pytest.fixture(autouse=True)
def no_ndk_of_the_hosts(monkeypatch):
    for name in SETTINGS:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def ndk(tmp_path):
    folder = tmp_path / "an ndk's $(folder)"
    (folder / LLVM / "sysroot/usr/lib/aarch64-linux-android/29").mkdir(parents=True)
    (folder / LLVM / "bin").mkdir()
    (folder / LLVM / "bin/clang++").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (folder / LLVM / "bin/clang++").chmod(0o755)
    (folder / LLVM / "AndroidVersion.txt").write_text("18.0.3\n")
    (folder / "source.properties").write_text("Pkg.Desc = Android NDK\nPkg.Revision = 27.2.12479018\n")
    return folder


def plan_with(ndk, **changes):
    return make_plan(replace(load_profile("android-arm64"), ndk=str(ndk), **changes))


def test_without_an_ndk_it_is_listed_and_planned_but_not_built(nnship, empty_cache):
    shown = nnship("show", "--board", "android-arm64", "--json").json
    assert (shown["evidence"], shown["emulator_cpu"]) == ("listed", None)
    error = nnship("build", "--board", "android-arm64", "--json", code=3).json["error"]
    assert "needs an NDK" in error["message"] and "ANDROID_NDK_HOME" in error["hint"]
    assert not empty_cache.exists()


def test_all_boards_on_the_emulator_leaves_it_out(nnship, empty_cache):
    ran = nnship("--dry", "smoke", "--board", "all")
    assert "Skipping android-arm64" in ran.err and "rpi4-32" in ran.out and "android" not in ran.out


def test_the_plan_is_for_bionic_and_16_kb_pages(ndk):
    plan = plan_with(ndk)
    packages = {package.name: values(package.options) for package in plan.packages}
    assert "-Wl,-z,max-page-size=16384" in values(plan.linker_flags)
    assert "os=android" in packages["compute-library"] and "cxx-library" in packages and "nnapi" not in packages
    assert {"os=Android", "os.api_level=29", "compiler.version=18"} <= set(profile_text(plan, {}).splitlines())
    assert str(ndk.parent) not in str(plan.build_inputs()) + str(plan.board.to_json())


def test_the_environment_names_the_ndk_and_its_revision_enters_the_key(ndk, monkeypatch):
    before = plan_with(ndk).build_key
    monkeypatch.setenv("ANDROID_NDK_HOME", str(ndk))
    assert make_plan(load_profile("android-arm64")).build_key == before
    (ndk / "source.properties").write_text("Pkg.Revision = 28.0.13004108\n")
    assert plan_with(ndk).build_key != before


def test_the_generated_files_start_the_ndks_clang_for_the_api_level(ndk):
    toolchain = plan_with(ndk).toolchain
    assert "set(CMAKE_SYSTEM_NAME Android)" in cmake_toolchain(toolchain)
    assert "set(CMAKE_CXX_COMPILER aarch64-linux-android-g++)" in cmake_toolchain(toolchain)
    launcher = ndk_launchers(toolchain)["aarch64-linux-android-g++"]
    printed = subprocess.check_output(["sh", "-c", launcher, "g++", "a b.cpp"], text=True)
    assert printed.splitlines() == ["--target=aarch64-linux-android29", "a b.cpp"]


def test_a_wrong_ndk_is_named(ndk):
    with pytest.raises(InputError, match="no libraries for API level 35"):
        plan_with(ndk, android_api=35)
    (ndk / "source.properties").write_text("Pkg.Revision = 21.4.7075529\n")
    with pytest.raises(InputError, match="too old"):
        plan_with(ndk)
    with pytest.raises(InputError, match="is not an Android NDK"):
        plan_with(ndk.parent)
