"""nnship's own patch series: its files, and how it meets the user's patches and checkouts."""

import difflib
import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.build.compile.units import parse_commands
from nnship.build.patch_status import lacking_note, patch_entries
from nnship.build.sources import fetch, source_folder
from nnship.bundle import manifest, sbom
from nnship.errors import InputError
from nnship.plan import sources as planned_sources
from nnship.plan.plan import make_plan
from nnship.plan.series import read_patch, series_of, split_header
from nnship.progress import SILENT
from nnship.qualify.sweep.catalog import operators_named
from nnship.workflows.build import require_buildable

PROJECTS = ("armnn", "compute-library")
CODE = "".join(f"line {number}\n" for number in range(40))
PARSER, CORE, DELEGATE = "src/armnnTfLiteParser/parser.cpp", "src/armnn/core.cpp", "delegate/classic/delegate.cpp"
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="users' patches need git")


def source(board, name="armnn"):
    return next(each for each in make_plan(board).sources if each.name == name)


def diff(name, before, after, context):
    return "".join(
        difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}", n=context)
    )


def lacking(source):
    return [entry["name"] for entry in patch_entries(source) if not entry["applied"]]


@pytest.fixture
def small_series(rpi4, tmp_path, empty_cache, monkeypatch):
    """A series of five patches, and a small tree in the place of the pinned one. Gives the patches' folder."""
    upstream, folder = source_folder(source(rpi4).unchanged), tmp_path / "series"
    folder.mkdir()
    texts = dict.fromkeys((PARSER, CORE, DELEGATE, "include/armnn/ArmNN.hpp"), CODE)
    for name in texts:
        (upstream / name).parent.mkdir(parents=True, exist_ok=True)
        (upstream / name).write_text(CODE)
    for number, name, line in ((1, PARSER, 5), (2, PARSER, 20), (3, PARSER, 35), (4, CORE, 20), (5, DELEGATE, 20)):
        before, texts[name] = texts[name], texts[name].replace(f"line {line}\n", f"mended\nby {number}\n")
        (folder / f"{number}.patch").write_text(f"Subject: Mend {number}\n\n{diff(name, before, texts[name], 1)}")
    monkeypatch.setattr(
        planned_sources,
        "series_of",
        lambda project: tuple(map(read_patch, sorted(folder.iterdir()))) if project == "armnn" else (),
    )
    return folder


def test_each_patch_has_its_header():
    files = sorted((paths.DATA / "recipes/patches").glob("*/*"))
    assert files == [patch.path for project in PROJECTS for patch in series_of(project)]
    for path in files:
        fields, changes = split_header(path.read_bytes())
        assert re.fullmatch(r"\d{3}(-[a-z0-9]+)+\.patch", path.name)
        assert list(fields) == ["Subject", "Symptom", "Cause", "Test"], path.name
        assert changes and b"\nindex " not in changes, path.name
        if fields["Test"].startswith("sweep "):
            assert operators_named(fields["Test"].removeprefix("sweep ").split(", "))
        else:
            file, test = fields["Test"].split("::")
            assert f"def {test}(" in (paths.DATA / file).read_text(), path.name


@needs_git
@pytest.mark.parametrize("project", PROJECTS)
def test_the_series_changes_the_pinned_source_as_git_would(project, bundle, rpi4, tmp_path):
    patched = source(rpi4, project)
    ours, upstream = fetch(patched, "bookworm", SILENT), fetch(patched.unchanged, "bookworm", SILENT)
    files = {file for patch in series_of(project) for file in patch.files}
    for file in (file for file in files if (upstream / file).exists()):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(upstream / file, tmp_path / file)
    for patch in series_of(project):
        subprocess.run(["git", "apply", "--whitespace=nowarn", patch.path], cwd=tmp_path, check=True)
    assert [file for file in files if (tmp_path / file).read_bytes() != (ours / file).read_bytes()] == []
    listed = manifest.read(bundle.root)["patches"].get(project, [])
    assert [each["name"] for each in listed if each["applied"]] == [patch.name for patch in series_of(project)]


def test_a_diff_is_in_the_key_of_each_source_that_it_changes_and_a_header_in_none(small_series, rpi4):
    def keys():
        return {each.name: each.key for each in make_plan(rpi4.adjusted(["delegate", "onnx"])).sources}

    before, patch = keys(), small_series / "5.patch"
    patch.write_text(patch.read_text().replace("Mend 5", "Other words"))
    assert keys() == before
    patch.write_text(patch.read_text().replace("by 5", "by five"))
    assert {name for name, key in keys().items() if key != before[name]} == {"armnn", "armnn-delegate"}


def test_the_sbom_lists_what_was_applied(small_series, rpi4, tmp_path):
    def pedigree(board):
        parts = json.loads(json.dumps(sbom.make(make_plan(board), tmp_path, {})))["components"]
        return next(part for part in parts if part["name"] == "armnn").get("pedigree")

    assert [each["resolves"][0]["name"] for each in pedigree(rpi4)["patches"]] == [f"Mend {n}" for n in range(1, 6)]
    assert pedigree(replace(rpi4, unpatched=True)) is None


@pytest.mark.parametrize("settings", [{"unpatched": True}, {"armnn": "24.08"}, {"compute_library": "23.08"}])
def test_unpatched_and_listed_releases_lack_every_patch(small_series, rpi4, settings):
    plain = source(replace(rpi4, **settings))
    assert plain.key == plain.unchanged.key
    assert lacking_note(plain, patch_entries(plain)).startswith("armnn lacks all 5 of nnship's patches, since")


def test_the_flag_gives_upstream(nnship):
    shown = nnship("show", "--board", "rpi4", "--unpatched", "--json").json
    armnn = shown["packages"][2]["sources"][0]
    assert shown["board"]["unpatched"] and "series" not in armnn
    assert [each["applied"] for each in armnn["patches"]] == [False] * len(series_of("armnn"))


@needs_git
@pytest.mark.parametrize(
    ("line", "lacks"), [("line 12", []), ("line 20", ["2", "3"]), ("line 33", ["3"]), ("by 2", [])]
)
def test_a_users_patch_wins_and_costs_only_what_may_depend_on_its_lines(small_series, rpi4, tmp_path, line, lacks):
    base = source(rpi4) if line == "by 2" else source(rpi4).unchanged
    before = (fetch(base, "bookworm", SILENT) / PARSER).read_text()
    (tmp_path / "mine.patch").write_text(diff(PARSER, before, before.replace(line, "mine"), 3))
    mine = source(replace(rpi4, armnn_patches=(str(tmp_path / "mine.patch"),)))
    assert {entry["applied"] for entry in patch_entries(mine)} == {None}
    folder = fetch(mine, "bookworm", SILENT)
    text = "".join((folder / name).read_text() for name in (PARSER, CORE, DELEGATE))
    assert lacking(mine) == lacks and text.count("mine") == 1 and text.count("mended") == 5 - len(lacks)
    assert lacking_note(mine, patch_entries(mine)).endswith(", ".join(lacks))


@pytest.mark.parametrize("patched", [False, True])
def test_a_checkout_is_built_as_it_is_and_its_patches_are_recognised(small_series, rpi4, tmp_path, patched):
    original = fetch(source(replace(rpi4, unpatched=not patched)), "bookworm", SILENT)
    checkout = shutil.copytree(original, tmp_path / "checkout")
    (checkout / CORE).write_text("rewritten\n")
    mine = source(replace(rpi4, armnn_source=str(checkout)))
    assert (fetch(mine, "bookworm", SILENT) / PARSER).read_text() == (original / PARSER).read_text()
    assert lacking(mine) == (["4"] if patched else ["1", "2", "3", "4", "5"])


def test_a_later_release_gets_a_toolchain_with_its_cmake_or_is_refused(rpi4, users_debian_11):
    old = {"armnn": "24.08", "glibc": "2.31", "libstdcxx": "3.4.28"}
    assert make_plan(replace(rpi4, **old)).toolchain.name == "debian11-arm64"
    with pytest.raises(InputError, match=r"needs CMake 3\.22, and gcc10 has an older one"):
        require_buildable(make_plan(replace(load_profile("rpi4"), toolchain=users_debian_11.name, **old)))


def test_an_assembly_file_is_compiled():
    units, others = parse_commands(["gcc -c -o kernel.o kernel.S"])
    assert [unit.source for unit in units] == ["kernel.S"] and not others
