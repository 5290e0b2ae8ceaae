from dataclasses import replace

import pytest

from nnship import paths, versions
from nnship.boards.catalog import load_profile
from nnship.errors import InputError
from nnship.plan.plan import make_plan


@pytest.mark.parametrize("minor", range(17, 42))
@pytest.mark.parametrize("libstdcxx", ["3.4.19", "3.4.28", "3.4.33"])
def test_every_glibc_has_an_arm64_toolchain_under_both_ceilings(rpi4, minor, libstdcxx):
    plan = make_plan(replace(rpi4, glibc=f"2.{minor}", libstdcxx=libstdcxx))
    assert versions.at_most(plan.toolchain.glibc, f"2.{minor}")
    shipped = "cxx-library" in [package.name for package in plan.packages]
    assert shipped != versions.at_most(plan.toolchain.libstdcxx, libstdcxx) or minor < 31


@pytest.mark.parametrize(
    ("glibc", "libstdcxx", "chosen"),
    [
        ("2.27", "3.4.25", "conda-arm64"),
        ("2.36", "3.4.25", "conda-arm64"),
        ("2.35", "3.4.30", "debian11-arm64"),
        ("2.36", "3.4.29", "debian11-arm64"),
        ("2.40", "3.4.33", "debian12-arm64"),
        ("2.41", "3.4.30", "debian12-arm64"),
        ("2.41", "3.4.33", "debian13-arm64"),
    ],
)
def test_the_boards_own_libstdcxx_is_used_where_it_can_be(rpi4, glibc, libstdcxx, chosen):
    assert make_plan(replace(rpi4, glibc=glibc, libstdcxx=libstdcxx)).toolchain.name == chosen


def test_show_says_why_the_others_were_passed_over(nnship):
    toolchain = nnship("show", "--board", "rpi4", "--glibc", "2.41", "--json").json["toolchain"]
    assert "not debian13-arm64, since it needs GLIBCXX 3.4.33" in toolchain["reason"]
    toolchain = nnship("show", "--board", "rpi4", "--glibc", "2.28", "--json").json["toolchain"]
    assert "goes into the bundle; not debian11-arm64, since it needs glibc 2.31" in toolchain["reason"]
    assert "--glibc" in nnship("show", "--board", "rpi4", "--glibc", "two", code=2).err


@pytest.mark.parametrize(
    ("name", "changes", "why"),
    [
        ("rpi4", {"glibc": "2.16"}, "conda-arm64, since it needs glibc 2.17"),
        ("rpi4-32", {"glibc": "2.28"}, "debian11-armhf, since it needs glibc 2.31"),
        ("jetson-nano", {"toolchain": "debian12-arm64"}, "debian12-arm64 builds: it needs glibc 2.36"),
    ],
)
def test_a_board_that_could_not_load_the_result_is_refused(name, changes, why):
    with pytest.raises(InputError, match=f"could not load what.*{why}"):
        make_plan(replace(load_profile(name), **changes))


def test_the_working_directory_adds_toolchains(rpi4, tmp_path, monkeypatch):
    shipped = (paths.DATA / "toolchains/debian12-arm64.yaml").read_text()
    (tmp_path / "toolchains").mkdir()
    (tmp_path / "toolchains/older.yaml").write_text(shipped.replace("2.36", "2.33").replace("bookworm", "Bullseye"))
    monkeypatch.chdir(tmp_path)
    assert make_plan(replace(rpi4, glibc="2.33")).toolchain.name == "older"
    assert make_plan(rpi4).toolchain.suite == "bookworm"
