"""Images that are laid out after the vendors' own sources."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.os_images import MIB, PI_OS_12, make_image, make_plain_image, make_root, root_files, sha256, untouched

from nnship.flash.first_boot.root_files import Root

UNITS = "etc/systemd/system"
RESOLVED = {f"{UNITS}/dbus-org.freedesktop.resolve1.service": Path("/lib/systemd/system/systemd-resolved.service")}
BEFORE_TXT = """no_fail
update_generic_hostname rock-2
add_user radxa radxa
user_append_group radxa sudo
resize_root
disable_service ssh
disable_service ssh.socket
disable_service smbd
if headless enable_service ssh
"""


def debian(glibc="2.36", minor=30, python="3.11", bits=64):
    """What flash reads of a Debian root with a merged /usr."""
    machine, triplet = (183, "aarch64-linux-gnu") if bits == 64 else (40, "arm-linux-gnueabihf")
    return {
        "usr/bin/dash": (b"\x7fELF" + bytes([bits // 32, 1])).ljust(18, b"\0") + bytes([machine]).ljust(46, b"\0"),
        "usr/bin/sh": Path("dash"),
        "usr/bin/python3": Path(f"python{python}"),
        f"usr/lib/{triplet}/libc.so.6": f"\0GNU C Library (Debian) stable release version {glibc}.\n",
        f"usr/lib/{triplet}/libstdc++.so.6.0.{minor}": "",
        "usr/lib/os-release": 'PRETTY_NAME="Debian GNU/Linux"\n',
        "usr/lib/systemd/system/multi-user.target": "",
        "usr/sbin/sshd": "",
        "etc/os-release": Path("../usr/lib/os-release"),
        **{name: Path(f"usr/{name}") for name in ("bin", "lib")},
    }


@pytest.mark.parametrize("bmap", [False, True], ids=["raw", "with a block map"])
def test_one_ext4_partition_gets_the_settings_and_the_bundle(flash, tools, bundle, tmp_path, bmap):
    image = make_plain_image(tools, tmp_path / "os.img", make_root(tools, tmp_path, debian(), mib=24))
    if bmap:
        tools.run("bmaptool", "create", "-o", tmp_path / "os.img.bmap", image)
    with untouched(image):
        result = flash("--board", "rpi4", "--image", image, "--to", "card.img", "--json", bundle=True).json
    assert (result["image"]["first_boot"], bool(result["image"]["bmap"])) == ("root", bmap)
    root = root_files(tools, tmp_path / "card.img", 16, tmp_path / "root")
    assert sha256(root / "var/lib/nnship/card/nnship/bundle.tar.gz") == bundle.sha256
    script = root / "var/lib/nnship/card/first-boot.sh"
    assert result["cards"][0]["hostname"] in script.read_text() and script.stat().st_mode & 0o777 == 0o600
    link = os.readlink(root / UNITS / "multi-user.target.wants/nnship-first-boot.service")
    assert "first-boot.sh" in (root / link.lstrip("/")).read_text()


def test_the_root_is_looked_for_once(flash, tools, bundle, tmp_path, monkeypatch):
    make_plain_image(tools, tmp_path / "os.img", make_root(tools, tmp_path, debian(), mib=24))
    asked, has = [], Root.has
    monkeypatch.setattr(Root, "has", lambda root, path: asked.append(path) or has(root, path))
    flash("--board", "rpi4", "--image", "os.img", "--to", "{n}.img", "--cards", 2, bundle=True)
    assert asked.count("/etc") == 1


def test_radxas_own_first_boot_makes_no_account_and_leaves_ssh_on(flash, tools, read_boot, tmp_path):
    root = make_root(tools, tmp_path, debian())
    make_image(tools, tmp_path / "os.img", {"before.txt": BEFORE_TXT, "config.txt": ""}, "config", "gpt", 16, root)
    assert flash("--image", "os.img", "--to", "card.img", "--json").json["image"]["first_boot"] == "rsetup"
    lines = (read_boot("card.img") / "before.txt").read_text().splitlines()
    assert [line for line in lines if line[0] != "#"] == ["no_fail", "resize_root", "disable_service smbd"]
    assert (root_files(tools, tmp_path / "card.img", 17, tmp_path / "root") / "var/lib/nnship/card").is_dir()


def test_a_jetsons_wizard_and_a_seed_with_a_default_account_are_put_aside(flash, tools, tmp_path):
    wizard = {f"{UNITS}/default.target": Path("/lib/systemd/system/nv-oem-config.target")}
    seed = {"usr/bin/cloud-init": "", "var/lib/cloud/seed/nocloud-net/user-data": "password: ubuntu"}
    make_plain_image(tools, tmp_path / "os.img", make_root(tools, tmp_path, debian() | wizard | seed))
    flash("--image", "os.img", "--to", "card.img")
    root = root_files(tools, tmp_path / "card.img", 16, tmp_path / "root")
    assert not (root / UNITS / "default.target").is_symlink()
    assert "users: []" in (root / "var/lib/cloud/seed/nocloud-net/user-data").read_text()


def test_a_seed_partition_of_4_mib_in_fat32(flash, tools, bundle, tmp_path):
    """As ubuntu-rockchip makes it. The bundle does not fit there."""
    image = make_image(tools, tmp_path / "os.img", {}, "", "gpt", 4, make_root(tools, tmp_path, debian(), mib=24))
    tools.run("mkfs.fat", "-F", "32", "-n", "CIDATA", "--offset", 2048, image, 4096)
    result = flash("--board", "rpi4", "--image", image, "--to", "card.img", "--json", bundle=True).json
    (tmp_path / "seed.fat").write_bytes((tmp_path / "card.img").read_bytes()[MIB : 5 * MIB])
    assert b"/user-data" in tools.run("fsck.fat", "-n", "-l", tmp_path / "seed.fat")
    assert f"hostname: {result['cards'][0]['hostname']}".encode() in (tmp_path / "seed.fat").read_bytes()
    root = root_files(tools, tmp_path / "card.img", 5, tmp_path / "root")
    assert sha256(root / "var/lib/nnship/card/nnship/bundle.tar.gz") == bundle.sha256


@pytest.mark.parametrize(
    ("files", "flags", "told"),
    [
        (debian(bits=32), (), "is a 32-bit system"),
        (debian("2.31", 28, "3.9"), (), "build for it with --os debian-11"),
        (debian(), ("--wait",), "neither Avahi nor systemd-resolved"),
        (debian(), ("--first-boot", "root"), "for want of room"),
    ],
    ids=["32 bits", "Pi OS 11", "no mDNS", "a full root"],
)
def test_what_could_not_work_is_refused_unwritten(flash, tools, bundle, tmp_path, files, flags, told):
    make_image(tools, tmp_path / "os.img", PI_OS_12, root=make_root(tools, tmp_path, files))
    assert told in flash("--board", "rpi4", "--image", "os.img", "--to", "card.img", *flags, bundle=True, code=2).err
    assert not (tmp_path / "card.img").exists()


def test_an_image_with_systemd_resolved_is_waited_for_by_name(flash, tools, bundle, tmp_path):
    make_plain_image(tools, tmp_path / "os.img", make_root(tools, tmp_path, debian() | RESOLVED))
    (tmp_path / "home/config").write_text(
        f"IdentityFile {tmp_path}/home/key\nProxyCommand false\n"
    )  # nothing is sought
    flags = ("--hostname", "gate", "--wait", "--wait-timeout", 1)
    assert "gate did not come up" in flash("--board", "rpi4", "--image", "os.img", "--to", "a.img", *flags, code=4).err


def test_a_web_page_is_never_flashed(flash, tmp_path):
    (tmp_path / "os.img.xz").write_text("\n<!DOCTYPE html>\n<title>Déjà téléchargé</title>")
    assert "is a web page" in flash("--image", "os.img.xz", "--to", "a.img", "--first-boot", "none", code=2).err


@pytest.mark.parametrize(
    "text",
    [
        "\r\nAlgorithm  Hash  Path\r\n---------  ----  ----\r\nSHA256     {}    C:\\Users\\me\\Down...\r\n",
        "\r\nAlgorithm : SHA256\r\nHash      : {}\r\nPath      : C:\\Users\\me\\os.img\r\n",
    ],
    ids=["table", "list"],
)
def test_powershells_checksum(flash, small, tmp_path, text):
    (tmp_path / "sum.txt").write_text(text.format(sha256(small).upper()), "utf-16")
    result = flash("--image", small, "--sha256", "sum.txt", "--to", "a.img", "--json").json
    assert result["image"]["checksum"] == f"sha256:{sha256(small)}"


def test_a_dsa_line_among_the_keys_is_passed_over(flash, small, read_boot, tmp_path, own_key):
    old = "ssh-dss AAAAB3NzaC1kc3MAAAABAQAAAAEBAAAAAQEAAAABAQ== old@desk"
    (tmp_path / "authorized_keys").write_text(f"{old}\n{own_key}\n")
    flash("--image", small, "--to", "a.img", "--ssh-key", "authorized_keys")
    seed = (read_boot("a.img") / "user-data").read_text()
    assert own_key in seed and "ssh-dss" not in seed


def test_what_a_killed_run_left_is_cleared_by_the_next(flash, small, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    program = (
        "import os, pathlib; from nnship.files import replacing, temporary_directory\n"
        "with temporary_directory(), replacing(pathlib.Path('a.img')) as file: file.touch(); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(temporary)})
    assert len([*temporary.iterdir(), *tmp_path.glob(".*.partial")]) == 2
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    flash("--image", small, "--to", "a.img")
    assert [*temporary.iterdir(), *tmp_path.glob(".*.partial")] == []
