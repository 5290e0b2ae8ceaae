"""Damage to the cache is noticed and mended, and never reaches a bundle."""

import os
import shutil
from pathlib import Path

import pytest

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.build.keys import built_folder
from nnship.bundle.layout import RUNNER
from nnship.cache import PACKAGE_CACHE_LOCK, Area, cached_folder, locked
from nnship.plan.plan import make_plan
from nnship.progress import Progress
from nnship.seals import any_damage, quick_damage, seal_path


class Notes(Progress, list):
    note = list.append


def fill(folder):
    (folder / "bin").mkdir()
    (folder / "bin/tool").write_text("right")
    (folder / "bin/tool").chmod(0o755)
    (folder / "link").symlink_to("bin/tool")


def overwrite(path, keep_time=False):
    before = path.stat().st_mtime_ns
    path.write_text("wrong")
    os.utime(path, ns=(before, before if keep_time else before + 10**9))


def relink(folder):
    (folder / "link").unlink()
    (folder / "link").symlink_to("bin")


DAMAGE = {
    "deleted": (lambda folder: (folder / "bin/tool").unlink(), "bin/tool is missing"),
    "a folder deleted": (lambda folder: shutil.rmtree(folder / "bin"), "bin/tool is missing"),
    "cut short": (lambda folder: os.truncate(folder / "bin/tool", 2), "bin/tool has changed"),
    "overwritten": (lambda folder: overwrite(folder / "bin/tool"), "bin/tool has changed"),
    "not executable": (lambda folder: (folder / "bin/tool").chmod(0o644), "bin/tool has changed"),
    "another link": (relink, "link has changed"),
    "its seal cut short": (lambda folder: os.truncate(seal_path(folder), 9), "the list of its files cannot be read"),
}
SUBTLE = {
    "rotted": (lambda folder: overwrite(folder / "bin/tool", keep_time=True), "bin/tool has changed"),
    "added": (lambda folder: (folder / "stray").touch(), "stray was added"),
    "no seal": (lambda folder: seal_path(folder).unlink(), "the list of its files cannot be read"),
}


@pytest.mark.parametrize(
    ("check", "how"), [*((quick_damage, how) for how in DAMAGE), *((any_damage, how) for how in DAMAGE | SUBTLE)]
)
def test_a_damaged_folder_is_made_again_once(empty_cache, check, how):
    folder, notes = cached_folder(Area.EMULATOR.path("tool"), fill), Notes()
    spoil, words = (DAMAGE | SUBTLE)[how]
    spoil(folder)
    for _ in range(2):
        cached_folder(folder, fill, notes, check)
    assert notes == [f"warning: {folder} is damaged, and is made again: {words}"]
    assert (folder / "link").read_text() == "right" and sorted(os.listdir(folder)) == ["bin", "link"]


def test_new_times_and_added_files_do_a_tool_no_harm(empty_cache):
    folder = cached_folder(Area.EMULATOR.path("tool"), fill)
    os.utime(folder / "bin/tool", (0, 0))
    (folder / "bytecode").touch()
    assert cached_folder(folder, pytest.fail) == folder


def test_an_earlier_releases_folder_is_kept_and_watched_from_then_on(empty_cache):
    folder = Area.EMULATOR.path("tool")
    folder.mkdir(parents=True)
    fill(folder)
    cached_folder(folder, pytest.fail)
    (folder / "bin/tool").unlink()
    assert (cached_folder(folder, fill) / "bin/tool").exists()


@pytest.fixture
def own_cache(bundle, tmp_path):
    """A cache with a copy of the real build and of Conan's packages. The costly areas are the shared ones."""
    cache, built = tmp_path / "cache", built_folder(make_plan(load_profile("rpi4")))
    shutil.copytree(built, cache / "builds" / built.name, symlinks=True)
    shutil.copy(seal_path(built), cache / "builds")
    with locked(PACKAGE_CACHE_LOCK):
        shutil.copytree(Area.CONAN.path(), cache / "conan", symlinks=True)
    for name in ("objects", "sources", "emulator", "toolchains"):
        paths.cache(name).mkdir(exist_ok=True)
        (cache / name).symlink_to(paths.cache(name))
    return cache


def test_a_header_lost_from_the_build_and_a_runner_spoilt_in_conan_are_not_shipped(bundle, own_cache, nnship):
    (header,) = own_cache.glob("builds/*/files/include/armnn/ArmNN.hpp")
    header.unlink()
    runners = list(own_cache.glob("conan/p/**/p/bin/nnship-runner"))
    for runner in runners:
        os.truncate(runner, 100)
    ran = nnship("build", "--board", "rpi4", "--json", env={"NNSHIP_CACHE": own_cache})
    (built,) = ran.json["bundles"]
    assert runners and built["sha256"] == bundle.sha256
    assert "runner" in [each["package"] for each in built["compiled"]]
    assert "include/armnn/ArmNN.hpp is missing" in ran.err and "Conan's copy of" in ran.err


def test_an_emulator_that_was_cut_short_is_fetched_again(bundle, emulator, nnship, tmp_path):
    cache, qemu = tmp_path / "cache", Path(emulator.command([str(bundle.root / RUNNER)])[0])
    copy = cache / qemu.relative_to(paths.cache())
    folder = Area.EMULATOR.path(qemu.relative_to(Area.EMULATOR.path()).parts[0])
    for each in (folder, bundle.root.parent):
        shutil.copytree(each, cache / each.relative_to(paths.cache()), symlinks=True)
    shutil.copy(seal_path(folder), cache / "emulator")
    for runtime in (emulator.root, seal_path(emulator.root)):
        (cache / "emulator" / runtime.name).symlink_to(runtime)
    os.truncate(copy, 4096)
    ran = nnship("smoke", "--board", "rpi4", "--no-operator-check", env={"NNSHIP_CACHE": cache})
    assert f"{qemu.name} has changed" in ran.err and "PASS" in ran.out
