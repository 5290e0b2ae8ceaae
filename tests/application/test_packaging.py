"""`build` for an application in Python: the archive, the .deb and the image."""

import gzip
import hashlib
import io
import json
import os
import secrets
import subprocess
import tarfile
from functools import partial
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from support import cli
from support.wheels import write_python_project, write_requirements, write_wheel

from nnship import archives
from nnship.bundle import manifest
from nnship.bundle.installed import SystemPackage
from nnship.bundle.oci import write_oci
from nnship.devices.debian_programs import host_program
from nnship.devices.emulator import Emulator
from nnship.engines import containers
from nnship.files import sha256_file
from nnship.progress import SILENT
from nnship.workflows.prove import prove

pytestmark = pytest.mark.usefixtures("bundle")
SETTINGS = {"name": "Door_Bell", "requirements": "requirements.txt", "service": "python3 -m main", "version": "1.2"}


def write(project, **changes):
    write_python_project(project, **SETTINGS | changes)
    write_requirements(project, "camera")
    write_wheel(project / "wheels", "camera", metadata="Classifier: License :: OSI Approved :: MIT License\n")
    return project


def build(project, *arguments):
    rows = cli.run("build", "--json", *arguments, cwd=project).json["bundles"]
    assert all(sha256_file(Path(row["path"])) == row["sha256"] for row in rows)
    return {row["format"]: row for row in rows}


@pytest.fixture(scope="module")
def built(bundle, tmp_path_factory):
    return build(write(tmp_path_factory.mktemp("project")), "--format", "tar,deb", "--format", "oci")


@pytest.fixture(scope="module")
def image(built, tmp_path_factory):
    """The image's settings, and its files as a container would see them. Every digest is checked on the way."""
    root = tmp_path_factory.mktemp("image")
    with tarfile.open(built["oci"]["path"]) as archive:

        def blob(described):
            data = archive.extractfile(f"blobs/{described['digest'].replace(':', '/')}").read()
            assert (f"sha256:{hashlib.sha256(data).hexdigest()}", len(data)) == (described["digest"], described["size"])
            return data

        described = json.loads(blob(json.load(archive.extractfile("index.json"))["manifests"][0]))
        settings = json.loads(blob(described["config"]))
        for layer, wanted in zip(described["layers"], settings["rootfs"]["diff_ids"], strict=True):
            data = gzip.decompress(blob(layer))
            assert f"sha256:{hashlib.sha256(data).hexdigest()}" == wanted
            with tarfile.open(fileobj=io.BytesIO(data)) as files:
                archives.extract(files, root)
    return settings, root


def test_the_archive_has_the_code_the_wheels_and_their_bill(built, tmp_path):
    # GNU's tools check the stream's length and checksum, which are joined from parts.
    subprocess.run(["tar", "-xzf", built["tar"]["path"], "-C", tmp_path], check=True)
    (root,) = tmp_path.iterdir()
    assert not list(manifest.differences(root))
    assert (root / "app/main.py").is_file() and (root / "lib/site-packages/camera/__init__.py").is_file()
    assert os.access(root / "bin/python", os.X_OK)
    text = Path(built["tar"]["sbom"]).read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    parts = {part["name"]: part for part in json.loads(text)["components"]}
    assert parts["camera"]["purl"] == "pkg:pypi/camera@1.0" and "armnn" in parts
    assert parts["camera"]["licenses"] == [{"license": {"name": "MIT License"}}]
    size = built["tar"]["application"]["size"]
    assert [part["kind"] for part in size] == ["runtime", "application", "wheel"]
    assert sum(part["bytes"] for part in size) == sum(it.get("size", 0) for it in manifest.entries(root).values())


def test_every_format_is_the_same_from_another_folder_time_and_umask(built, tmp_path):
    before = os.umask(0o077)
    try:
        project = write(tmp_path / "else where")
    finally:
        os.umask(before)
    command = ["sh", "-c", 'umask 027; exec "$@"', "sh", *cli.NNSHIP, "build", "--json", "--format", "tar,deb,oci"]
    again = json.loads(subprocess.run(command, cwd=project, capture_output=True, check=True).stdout)["bundles"]
    assert {row["format"]: row["sha256"] for row in again} == {kind: row["sha256"] for kind, row in built.items()}


def test_a_change_to_the_code_packs_as_a_clean_build_does(built, tmp_path):
    build(write(tmp_path, code="print('two')\n"))
    assert build(write(tmp_path))["tar"]["sha256"] == built["tar"]["sha256"]


def test_a_wheel_that_would_not_load_fails_the_audit(nnship, bundle, tmp_path):
    write(tmp_path)
    write_wheel(
        tmp_path / "wheels", "camera", files={"camera/fast.so": (bundle.root / "bin/nnship-runner").read_bytes()}
    )
    assert "lib/site-packages/camera/fast.so: it needs libarmnn" in nnship("build", code=5).err


def test_the_deb_has_the_release_its_unit_and_what_it_depends_on(built, tmp_path):
    path, dpkg_deb = built["deb"]["path"], host_program("bookworm", "dpkg", "usr/bin/dpkg-deb", SILENT)
    assert Path(path).name == "nnship-rpi4-Door_Bell_1.2_arm64.deb"
    subprocess.run([*dpkg_deb, "--raw-extract", path, tmp_path / "deb"], check=True)
    control = (tmp_path / "deb/DEBIAN/control").read_text()
    assert control.startswith("Package: door-bell\nVersion: 1.2\nArchitecture: arm64\n")
    assert "libc6 (>= 2.36), libstdc++6 (>= 12), python3 (>= 3.11~), python3 (<< 3.12)" in control
    subprocess.run(["md5sum", "--quiet", "-c", "DEBIAN/md5sums"], cwd=tmp_path / "deb", check=True)
    assert "User=_door-bell" in (tmp_path / "deb/usr/lib/systemd/system/door-bell.service").read_text()
    added = {name for name, _ in manifest.differences(tmp_path / "deb/opt/door-bell")}
    assert added == {"env.sh", ".nnship/service.sh"}
    listed = subprocess.run([*dpkg_deb, "--contents", path], capture_output=True, text=True, check=True).stdout
    assert {line.split()[1] for line in listed.splitlines()} == {"root/root"}


def test_the_images_files_pass_the_smoke_test_on_its_own_libraries(image, rpi4):
    settings, root = image
    assert (settings["architecture"], settings["config"]["Entrypoint"]) == ("arm64", ["/usr/bin/door-bell-run"])
    emulator = Emulator(rpi4)
    emulator._qemu[-1] = str(root)  # the value of -L, where the loader and the C library are found
    prove(rpi4, emulator, str(root / "opt/door-bell"))
    python = ["env", f"PYTHONPATH={root}/opt/door-bell/lib/site-packages", str(root / "usr/bin/python3.11"), "-B", "-c"]
    assert emulator.run([*python, "import camera; print(camera.VERSION)"], 600).stdout == "1.0\n"


def test_docker_loads_the_image(tmp_path):
    if not (client := containers.connect()):
        pytest.skip("no container engine answers")
    version = f"1.{secrets.token_hex(6)}"
    row = build(write(tmp_path), "--format", "oci", "--package-version", version)["oci"]
    with open(row["path"], "rb") as file:
        (loaded,) = client.images.load(file)
    try:
        assert (loaded.attrs["Architecture"], len(loaded.attrs["RootFS"]["Layers"])) == ("arm64", 4)
        assert [tag.rpartition("/")[2] for tag in loaded.tags] == [f"door-bell:{version}"]
    finally:
        client.images.remove(loaded.id)


@pytest.mark.full
@pytest.mark.parametrize("transport", ["oci-archive", "docker-archive"])
def test_skopeo_copies_the_image(built, tmp_path, transport):
    skopeo = host_program("bookworm", "skopeo", "usr/bin/skopeo", SILENT)
    (policy := tmp_path / "policy.json").write_text('{"default": [{"type": "insecureAcceptAnything"}]}')
    run = partial(subprocess.run, check=True, capture_output=True)
    run([*skopeo, "--policy", policy, "copy", f"{transport}:{built['oci']['path']}", f"dir:{tmp_path}/copy"])
    assert json.loads(run([*skopeo, "inspect", f"dir:{tmp_path}/copy"]).stdout)["Architecture"] == "arm64"


@pytest.mark.full
def test_the_image_is_the_same_from_an_empty_cache(built, tmp_path, monkeypatch):
    archives.extract_file(Path(built["tar"]["path"]), tmp_path / "release")
    monkeypatch.setenv("NNSHIP_CACHE", str(tmp_path / "cache"))
    package = SystemPackage.of(next((tmp_path / "release").iterdir()), "1.2")
    write_oci(package, tmp_path / "work", tmp_path / "image", SILENT)
    assert sha256_file(tmp_path / "image") == built["oci"]["sha256"]


def test_a_format_that_cannot_be_is_refused_before_the_build(nnship, tmp_path):
    write(tmp_path)
    assert "--os debian-12" in nnship("build", "--format", "oci", "--os", "ubuntu-24.04", code=2).err
    assert "unknown format 'rpm'" in nnship("build", "--format", "rpm", code=2).err
    assert "expected a version" in nnship("build", "--format", "deb", "--package-version", "a/b", code=2).err
