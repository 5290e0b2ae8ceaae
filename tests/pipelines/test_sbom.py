import hashlib
import json
from dataclasses import replace

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from nnship import paths
from nnship.boards.catalog import load_profile
from nnship.build import sources
from nnship.bundle import manifest, sbom
from nnship.config import document
from nnship.plan.plan import make_plan
from nnship.progress import SILENT

CONTENTS = document.read(sbom.CONTENTS).data


def valid(text):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    parts = json.loads(text)["components"]
    return {each["bom-ref"]: each for part in parts for each in (part, *part.get("components", ()))}


def test_the_bundles_sbom_is_valid_and_true(bundle):
    parts = valid((bundle.root / manifest.SBOM).read_text())
    assert (parts["armnn"]["purl"], parts["compute-library"]["version"]) == (
        "pkg:github/arm-software/armnn@v23.08",
        "24.11",
    )
    runner = hashlib.sha256((bundle.root / "bin/nnship-runner").read_bytes()).hexdigest()
    assert parts["file:bin/nnship-runner"]["hashes"][0]["content"] == runner
    library = (bundle.root / "lib/libarmnn.so").read_bytes()
    # Each of these shows in the library's symbols, so its scope can be checked.
    marks = {"armnn/fmt": b"3fmt2v7", "armnn/ghc-filesystem": b"3ghc10filesystem", "armnn/half": b"half_float"}
    marks |= {"armnn/cxxopts": b"cxxopts", "armnn/doctest": b"doctest", "armnn/stb": b"stbi_"}
    marks |= {"compute-library/opencl-headers": b"clGetPlatformIDs", "compute-library/libnpy": b"NUMPY"}
    assert {name: parts[name]["scope"] == "required" for name in marks} == {
        name: mark in library for name, mark in marks.items()
    }


def test_all_that_upstream_carries_is_listed_with_the_version_that_it_states(bundle, rpi4):
    for source in (each for each in make_plan(rpi4).sources if "vendored" in CONTENTS[each.project]):
        root, vendored = sources.fetch(source, "bookworm", SILENT), CONTENTS[source.project]["vendored"]
        (parent,) = {(root / name).parent for name in vendored}
        assert {str(path.relative_to(root)) for path in parent.iterdir() if path.is_dir()} == set(vendored)
        for name, each in vendored.items():
            assert "version" not in each or any(
                each["stated"] in path.read_text() for path in (root / name).glob("*.h*")
            )


def test_every_project_has_a_licence():
    files = {path.stem: document.read(path).data for path in (paths.DATA / "recipes/sources").glob("*.yaml")}
    assert {file.get("project", name) for name, file in files.items()} == set(CONTENTS)


def test_what_a_profile_adds_is_in_it(tmp_path):
    patch = tmp_path / "faster.patch"
    patch.write_text("")
    (tmp_path / "numpy-1.26.4.dist-info").mkdir()
    (tmp_path / "numpy-1.26.4.dist-info/METADATA").write_text("Name: numpy\nVersion: 1.26.4\n")
    board = replace(load_profile("rock5b"), glibc="2.27", armnn_patches=(str(patch),))
    text = json.dumps(sbom.make(make_plan(board), tmp_path, {}))
    parts = valid(text)
    assert parts["compute-library/opencl-headers"]["scope"] == "required" and "libstdc++" in parts
    assert parts["armnn"]["pedigree"]["notes"] == "Built with faster.patch" and str(tmp_path) not in text
    assert parts["python/numpy"]["purl"] == "pkg:pypi/numpy@1.26.4"
