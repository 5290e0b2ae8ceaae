"""Checkouts, patches and listed releases, on a small stand-in for Arm NN's tree."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from nnship.boards.catalog import load_profile
from nnship.build.sources import fetch
from nnship.errors import BuildError, InputError
from nnship.plan.plan import make_plan
from nnship.progress import SILENT
from nnship.workflows.locking import lock_sources

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="patches and archives need git")
CODE = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def checkout(tmp_path, empty_cache):
    folder = tmp_path / "my armnn"
    for name in ("include/armnn/ArmNN.hpp", "src/code.cpp", "tests/test.cpp"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(CODE)
    git(folder, "init", "-q")
    commit(folder)
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder)


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "change")
    return git(folder, "rev-parse", "HEAD").decode().strip()


def plan_of(folder, settings):
    (folder / "mine.yaml").write_text(f"schema: 1\nextends: rpi4\n{settings}\n")
    return make_plan(load_profile(str(folder / "mine.yaml")))


def armnn(plan):
    return next(source for source in plan.sources if source.name == "armnn")


def test_only_a_change_to_what_is_built_changes_the_key(checkout, tmp_path):
    before = plan_of(tmp_path, "armnn_source: my armnn")
    for name in ("tests/test.cpp", "src/.code.cpp.swp", "src/code.cpp~"):
        (checkout / name).write_text("changed")
    assert plan_of(tmp_path, "armnn_source: my armnn").build_key == before.build_key
    (checkout / "src/code.cpp").write_text("changed")
    after = plan_of(tmp_path, "armnn_source: my armnn")
    assert after.build_key != before.build_key
    assert (fetch(armnn(after), "bookworm", SILENT) / "src/code.cpp").read_text() == "changed"
    assert str(tmp_path) not in str([after.build_inputs(), after.board.to_json()])
    with pytest.raises(InputError, match="changed while they were being read"):
        fetch(armnn(before), "bookworm", SILENT)


def test_a_folder_that_is_no_checkout_is_refused(checkout, tmp_path):
    with pytest.raises(InputError, match="not a checkout of compute-library: it has no SConstruct"):
        plan_of(tmp_path, "compute_library_source: my armnn")
    with pytest.raises(InputError, match=r"mine.yaml:3: armnn_source: there is no folder"):
        plan_of(tmp_path, "armnn_source: elsewhere")


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")])
def test_a_patch_applies_to_a_copy_even_where_lines_have_moved(checkout, tmp_path, saved):
    for name in ("src/code.cpp", "tests/test.cpp", "src/new.cpp"):
        (checkout / name).write_text(CODE.replace("line 10", "patched"))
    commit(checkout)
    (tmp_path / "mine.patch").write_bytes(saved(git(checkout, "format-patch", "-1", "--stdout")))
    git(checkout, "reset", "-q", "--hard", "HEAD~")
    (checkout / "src/code.cpp").write_text(f"moved\n{CODE}")
    folder = fetch(armnn(plan_of(tmp_path, "armnn_source: my armnn\narmnn_patches: mine.patch")), "bookworm", SILENT)
    assert (folder / "src/code.cpp").read_text() == f"moved\n{CODE}".replace("line 10", "patched")
    assert (folder / "src/new.cpp").exists() and "patched" not in (checkout / "src/code.cpp").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--- a/src/code.cpp\n+++ b/src/code.cpp\n@@ -1 +1 @@\n-absent\n+new\n", "does not apply.*src/code.cpp"),
        ("--- a/tests/test.cpp\n+++ b/tests/test.cpp\n@@ -1 +1 @@\n-line 0\n+new\n", "changes no file"),
        ("--- /dev/null\n+++ b/src/../../outside\n@@ -0,0 +1 @@\n+new\n", "does not apply"),
        ("notes, and no patch\n", "does not apply"),
    ],
)
def test_a_patch_that_would_do_nothing_is_an_error(checkout, tmp_path, text, message):
    (tmp_path / "mine.patch").write_text(text)
    with pytest.raises(InputError, match=message):
        fetch(armnn(plan_of(tmp_path, "armnn_source: my armnn\narmnn_patches: mine.patch")), "bookworm", SILENT)
    assert not list(tmp_path.rglob("outside"))


def test_a_listed_release_has_no_hash_until_its_commit_is_locked(checkout, tmp_path, nnship):
    def publish_tag():
        for name in ("armnn-24.08", "ComputeLibrary-24.08", "tensorflow-2.15.0"):
            git(checkout, "archive", f"--prefix={name}/", "-o", tmp_path / f"{name}.tar.gz", "HEAD")
        return git(checkout, "rev-parse", "HEAD").decode().strip()

    first, listed = publish_tag(), plan_of(tmp_path, "armnn: 24.08")
    shown = nnship("show", "--board", "mine.yaml", "--json").json
    assert (shown["evidence"], shown["packages"][2]["sources"][0]["tree_sha256"]) == ("listed", None)

    locked = lock_sources(listed, tmp_path, SILENT)
    lock = (tmp_path / "nnship.lock").read_text()
    assert lock.count(f"commit: {first}") == 3 and locked.build_inputs()["sources"]["armnn"]["commit"] == first
    assert (fetch(armnn(locked), "bookworm", SILENT, tmp_path) / "src/code.cpp").read_text() == CODE

    (checkout / "src/code.cpp").write_text("the tag has moved")
    commit(checkout)
    moved = publish_tag()
    assert lock_sources(listed, tmp_path, SILENT).build_key == locked.build_key
    with pytest.raises(BuildError, match=f"its commit is {moved}, but the lock file has {first}"):
        fetch(replace(armnn(locked), name="uncached"), "bookworm", SILENT, tmp_path)
    assert (tmp_path / "nnship.lock").read_text() == lock


@pytest.mark.parametrize(
    ("project", "file", "text", "shown"),
    [
        ("armnn", "docs/Doxyfile", "# PROJECT_NUMBER = 1.0\r\nPROJECT_NUMBER         = 24.11\r\n", "24.11"),
        ("armnn", "docs/Doxyfile", "PROJECT_NUMBER =\nOTHER = 1.5\n", "23.08"),
        ("compute-library", "SConscript", 'VERSION = "v52.7.0"\nLIBRARY_VERSION_MAJOR = 52\n', "52.7.0"),
        ("compute-library", "SConscript", 'VERSION = "v0.0-unreleased"\n', "0.0-unreleased"),
    ],
)
def test_a_checkout_is_shown_as_the_release_that_it_states(checkout, nnship, tmp_path, project, file, text, shown):
    (checkout / "docs").mkdir()
    (checkout / "SConstruct").touch()
    (checkout / file).write_text(text)
    plan = plan_of(tmp_path, f"{project.replace('-', '_')}_source: my armnn")
    assert plan.build_inputs()["sources"][project]["version"] == shown
    packages = nnship("show", "--board", "mine.yaml", "--json").json["packages"]
    assert [each["version"] for each in packages if each["name"] == project] == [shown]
