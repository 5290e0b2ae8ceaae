import json
import shutil
import subprocess

import pytest

from nnship.bundle import signing
from nnship.errors import CheckError, InputError

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH's client tools")


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


@pytest.fixture
def key(tmp_path):
    """Its public half is in tmp_path/allowed."""
    made = make_key(tmp_path / "a key")
    (tmp_path / "allowed").write_text(f"# ours\nrelease {(tmp_path / 'a key.pub').read_text()}")
    return made


def test_only_an_allowed_keys_signature_of_these_bytes_passes(key, tmp_path):
    archive, allowed = tmp_path / "bundle.tar.gz", tmp_path / "allowed"
    archive.write_bytes(b"bundle")
    signature = signing.signature_of(archive)

    def refused(why):
        with pytest.raises(CheckError, match=why):
            signing.verify(archive, signature, allowed)

    refused("is not signed")
    signing.sign(archive, make_key(tmp_path / "stranger"))
    refused("is not by a key in")
    signature.unlink()
    subprocess.run(["ssh-keygen", "-q", "-Y", "sign", "-n", "git", "-f", key, archive], check=True)
    refused("is not a signature of this bundle")
    assert signing.verify(archive, signing.sign(archive, key), allowed) == "release"
    archive.write_bytes(b"bundle, changed")
    refused("is not a signature of this bundle")
    signature.write_text("")
    refused("is not by a key in")
    with pytest.raises(InputError, match="no file of allowed signers"):
        signing.verify(archive, signature, tmp_path / "absent")


def test_a_mistake_in_the_flags_costs_no_build_and_never_skips_the_check(nnship, empty_cache):
    for key in ("absent", ""):
        assert "is not an SSH key" in nnship("build", "--board", "rpi4", "--sign", key, code=2).err
    for flags in (["--board", "rpi4", "--require-signature", "a"], ["--bundle", "b", "--require-signature", ""]):
        assert "--require-signature needs" in nnship("deploy", *flags, code=2).err


def test_build_signs_and_summarises(key, bundle, nnship, tmp_path):
    (built,) = nnship("build", "--board", "rpi4", "--sign", key, "--report", "job.md", "--json").json["bundles"]
    with open(built["path"], "rb") as archive:
        argv = [
            "ssh-keygen",
            "-Y",
            "verify",
            "-n",
            "nnship",
            "-f",
            "allowed",
            "-I",
            "release",
            "-s",
            built["signature"],
        ]
        subprocess.run(argv, stdin=archive, cwd=tmp_path, check=True)
    assert f"| yes | `{bundle.sha256}` |" in (tmp_path / "job.md").read_text()
    assert json.loads((tmp_path / "dist/nnship-rpi4.cdx.json").read_text())["bomFormat"] == "CycloneDX"
