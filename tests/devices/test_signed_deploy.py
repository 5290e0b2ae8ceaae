import subprocess
from pathlib import Path


def test_a_deploy_can_require_the_signature(on_board, nnship, bundle, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "allowed").write_text(f"release {(tmp_path / 'key.pub').read_text()}")
    (built,) = nnship("build", "--board", "rpi4", "--sign", "key", "--json").json["bundles"]
    deploy = ("deploy", "--bundle", built["path"], "--require-signature", "allowed")
    whole = Path(built["path"]).read_bytes()
    Path(built["path"]).write_bytes(whole + bytes(512))  # still a good archive
    assert "is not a signature of this bundle" in on_board(*deploy, code=5)["error"]["message"]
    assert on_board("status")["results"][0]["release"] is None
    Path(built["path"]).write_bytes(whole)
    assert on_board(*deploy)["results"][0]["changed"]
