"""An application's files joining a bundle's."""

import json

import pytest

from nnship.bundle import manifest
from nnship.bundle.application import ShippedApplication, assemble, runtime_of
from nnship.bundle.parts import pack_release
from nnship.errors import InputError

SHIPPED = ShippedApplication("hello", "hello --check", "", 5, ("libz.so.1",))


@pytest.fixture
def small(tmp_path):
    (root := tmp_path / "small" / "lib").mkdir(parents=True)
    (root / "libarmnn.so.1").write_text("library")
    (root / "libarmnn.so").symlink_to("libarmnn.so.1")
    listed = {"kind": manifest.KIND, "schema": 1, "board": {}, "files": manifest.entries(root.parent)}
    (root.parent / manifest.NAME).write_text(json.dumps(listed))
    return root.parent


def test_one_manifest_covers_both(small, tmp_path):
    assemble(small, {"models/m": b"model"}, SHIPPED, tmp_path / "both")
    listed = manifest.read(tmp_path / "both")
    assert sorted(listed["files"]) == ["lib/libarmnn.so", "lib/libarmnn.so.1", "models/m"]
    assert not list(manifest.differences(tmp_path / "both")) and not list(manifest.differences(small))
    assert ShippedApplication.within(listed) == SHIPPED
    assert runtime_of(listed) == runtime_of(manifest.read(small))


@pytest.mark.parametrize("name", ["lib/libarmnn.so.1", "lib/libarmnn.so", "lib", "lib/libarmnn.so/x", "manifest.json"])
def test_no_file_of_the_bundle_can_be_replaced(small, tmp_path, name):
    with pytest.raises(InputError, match="the release already has"):
        assemble(small, {name: b"mine"}, SHIPPED, tmp_path / "both")
    assert not list(manifest.differences(small))


@pytest.mark.parametrize("described", ["hello", {"name": "hello"}, vars(SHIPPED) | {"timeout": "5"}])
def test_a_damaged_description_is_refused(described):
    with pytest.raises(InputError, match="damaged"):
        ShippedApplication.within({"application": described})


def test_a_damaged_part_from_the_cache_is_not_packed(small, tmp_path):
    assemble(small, {"models/m": b"model"}, SHIPPED, tmp_path / "both")
    pack_release(tmp_path / "both", tmp_path / "first.tar.gz", tmp_path / "kept")
    for part in (tmp_path / "kept").glob("?" * 16):
        part.write_bytes(part.read_bytes()[:20])
    pack_release(tmp_path / "both", tmp_path / "second.tar.gz", tmp_path / "kept")
    assert (tmp_path / "second.tar.gz").read_bytes() == (tmp_path / "first.tar.gz").read_bytes()
    assert len(list((tmp_path / "kept").glob("?" * 16))) == 2
