"""Which form an image takes, and what each card is given."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
import yaml
from support.os_images import CMDLINE, PI_OS_12, WITH_SEED, make_image, make_root, untouched
from support.rig import make_key

from nnship.devices.inventory import load_inventory
from nnship.devices.ssh import host_keys
from nnship.devices.ssh.config import Destination, resolve

CLOUD_INIT = {"usr/bin/cloud-init": "", "etc/fstab": "PARTUUID=1-01 /boot/firmware/ vfat defaults 0 0\n"}
CONFIG = "etc/cloud/cloud.cfg.d/99.cfg"
PLAIN = {"cmdline.txt": CMDLINE}
IMAGES = {
    "Pi OS 13": (PI_OS_12 | WITH_SEED, "bootfs", None, "cloud-init"),
    "Pi OS 12": (PI_OS_12, "bootfs", None, "firstrun"),
    "an empty seed": ({}, "cidata", None, "cloud-init"),
    "a label in the root": ({}, "BOOT", CLOUD_INIT | {CONFIG: "datasource: {NoCloud: {fs_label: boot}}"}, "cloud-init"),
    "a path in the root": ({}, "BOOT", CLOUD_INIT | {CONFIG: "  seedfrom: 'file:///boot/firmware'"}, "cloud-init"),
    "a rebuilt Pi OS": (PLAIN, "BOOT", {"etc/a": "", "usr/lib/raspberrypi-sys-mods/a": ""}, "firstrun"),
    "a cloud-init that would not look": ({}, "BOOT", CLOUD_INIT | {CONFIG: "# fs_label: BOOT"}, None),
    "a cloud-init for a cloud": ({}, "", CLOUD_INIT | {CONFIG: "datasource_list:\n - Azure\n - None\n"}, None),
    "a cloud-init that is off": ({}, "", CLOUD_INIT | {"etc/cloud/cloud-init.disabled": ""}, None),
    "any other Pi image": (PLAIN | {"config.txt": ""}, "boot", {"etc/a": ""}, None),
}


def user_data(boot):
    text = (boot / "user-data").read_text()
    assert text.startswith("#cloud-config\n")
    return yaml.safe_load(text)


@pytest.mark.parametrize("name", IMAGES)
def test_the_form_is_found_inside_or_the_image_is_refused(flash, tools, tmp_path, name):
    files, label, root, form = IMAGES[name]
    image = make_image(
        tools, tmp_path / "os.img", files, label, boot_mib=2, root=root and make_root(tools, tmp_path, root)
    )
    (tmp_path / "card.img").write_text("as it was")
    result = flash("--image", image, "--to", "card.img", "--yes", "--json", code=0 if form else 2).json
    if form:
        assert result["image"]["first_boot"] == form
    else:
        assert "--first-boot" in result["error"]["hint"] and (tmp_path / "card.img").read_text() == "as it was"


def test_a_packed_gpt_image_with_cloud_init_gets_the_label_that_it_looks_for(flash, tools, read_boot, tmp_path):
    make_image(tools, tmp_path / "os.img", {}, "", "gpt", boot_mib=2, root=make_root(tools, tmp_path, CLOUD_INIT))
    tools.run("zstd", "-q", "--rm", tmp_path / "os.img")
    flash("--image", "os.img.zst", "--to", "card.img")
    probe = ["blkid", "--probe", "--offset", "1048576", "-o", "value", "-s", "LABEL", tmp_path / "card.img"]
    assert subprocess.check_output(probe) == b"CIDATA\n"
    assert user_data(read_boot("card.img"))["hostname"].startswith("board-")


def test_a_stated_form_is_written_with_a_warning_unless_it_cannot_work(flash, tools, read_boot, tmp_path):
    make_image(tools, tmp_path / "pi.img", PLAIN, boot_mib=2)
    make_image(tools, tmp_path / "other.img", {}, boot_mib=2)
    (tmp_path / "flat.img").write_bytes(os.urandom(4096))
    assert "nothing in the image shows" in flash("--image", "pi.img", "--to", "a.img", "--first-boot", "firstrun").err
    assert " systemd.run=/boot/firstrun.sh " in (read_boot("a.img") / "cmdline.txt").read_text()
    assert "no cmdline.txt" in flash("--image", "other.img", "--to", "b.img", "--first-boot", "firstrun", code=2).err
    assert "no FAT partition" in flash("--image", "flat.img", "--to", "b.img", "--first-boot", "cloud-init", code=2).err
    assert not (tmp_path / "b.img").exists()


def test_cloud_init_gets_text_as_text_and_no_password(flash, small, read_boot, tmp_path, monkeypatch, own_key):
    ssid, password = "no: 'a\"\n- #b $(c)", 'it\'s a "secret"'
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", password)
    other = f"restrict,command=\"echo 'a b'\" {make_key(tmp_path / 'other').rpartition(' ')[0]} it's: #mine"
    (tmp_path / "team.keys").write_text(f"# the team\r\n{own_key}\r\n\r\n{other}\r\n")
    started = []
    run = subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda *a, **k: started.append((a[1], k.get("env"))) or run(*a, **k)
    )
    arguments = ("--hostname", "no", "--user", "ada", "--ssh-key", "team.keys", "--wifi", ssid, "--country", "no")
    with untouched(small):
        ran = flash("--image", small, "--to", "card.img", *arguments, "--wifi-hidden", "--json")
    seen = f"{ran.out}{ran.err}{started}"
    boot = read_boot("card.img")
    config, network = user_data(boot), yaml.safe_load((boot / "network-config").read_text())
    assert config["hostname"] == "no" and config["ssh_pwauth"] is False
    assert [(each["name"], each["lock_passwd"], each["ssh_authorized_keys"]) for each in config["users"]] == [
        ("ada", True, [own_key, other])
    ]
    point = network["wifis"]["wlan0"]["access-points"][ssid]
    assert point["hidden"] and len(point["password"]) == 64 and network["ethernets"]
    assert (boot / "cmdline.txt").read_text() == f"{CMDLINE} cfg80211.ieee80211_regdom=NO\n"
    private = config["ssh_keys"]["ed25519_private"].splitlines()[2]
    assert "mcopy" in seen and not [
        secret for secret in ("secret\\", password, point["password"], private) if secret in seen
    ]
    assert password.encode() not in (tmp_path / "card.img").read_bytes()
    assert (tmp_path / "card.img").stat().st_mode & 0o077 == 0


def test_each_card_has_its_own_name_and_key_and_each_key_is_trusted(flash, small, read_boot, tmp_path):
    arguments = ("--to", "pi-{n}.img", "--cards", 3, "--hostname", "rack-{n:02}", "--first-number", 9, "--json")
    cards = flash("--image", small, *arguments).json["cards"]
    assert [card["address"] for card in cards] == ["pi@rack-09.local", "pi@rack-10.local", "pi@rack-11.local"]
    instances = set()
    for card in cards:
        boot = read_boot(card["target"])
        instances.add(yaml.safe_load((boot / "meta-data").read_text())["instance-id"])
        (boot / "key").touch(0o600)
        (boot / "key").write_text(user_data(boot)["ssh_keys"]["ed25519_private"])
        key = subprocess.check_output(["ssh-keygen", "-y", "-f", boot / "key"], text=True).split()[1]
        host = resolve(Destination(f"{user_data(boot)['hostname']}.local"), tmp_path / "home/config")
        assert [known.key for known in host_keys.known_keys(host)] == [key]
        assert host_keys.fingerprint(key) == card["host_key"]
    assert len(instances) == len({card["host_key"] for card in cards}) == 3


def test_cards_in_one_reader_are_asked_for_and_none_is_written_twice(flash, small, loop, answers, read_boot, tmp_path):
    device, taken_out = loop(12), tmp_path / "first.img"

    def swap():
        taken_out.write_bytes(Path(device).read_bytes())
        with open(device, "r+b") as reader:
            reader.write(bytes(12 * 2**20))
        return "\n"

    asked = answers("\n", swap)
    flash("--image", small, "--to", device, "--cards", 2, "--hostname", "pi", "--yes", "--non-removable")
    assert asked[0].startswith("Put card 2 of 2 in") and asked[1].startswith("That is the card of pi-1.")
    assert [user_data(read_boot(card))["hostname"] for card in (taken_out, device)] == ["pi-1", "pi-2"]


def test_flashing_a_listed_board_again_keeps_its_name_and_renews_its_pin(flash, small, read_boot, tmp_path):
    inventory = tmp_path / "nnship-devices.yaml"
    inventory.write_text(
        f"schema: 1\ndevices:\n  gate_cam:\n    address: ada@127.0.0.1\n    host_key: SHA256:{'A' * 43}\n"
    )
    ran = flash("--image", small, "--to", "card.img", "--device", "gate_cam", "--json")
    [card] = ran.json["cards"]
    assert "gate_cam is in the inventory already" in ran.err
    assert (card["hostname"], card["user"], card["address"]) == ("gate-cam", "ada", "ada@127.0.0.1")
    assert load_inventory(inventory).select(["gate_cam"])[0].host_key == card["host_key"]


def test_a_bundle_that_cannot_work_on_the_card_is_refused_first(flash, tools, small, bundle, tmp_path):
    old = make_image(tools, tmp_path / "os.img", PI_OS_12 | {"kernel7l.img": "a 32-bit kernel"})
    for image, words in ((small, "give --no-bundle"), (old, "is a 32-bit system")):
        assert words in flash("--board", "rpi4", "--image", image, "--to", "card.img", bundle=True, code=2).err
    assert not (tmp_path / "card.img").exists()


def test_boards_that_never_come_are_exit_4_and_stay_out_of_the_inventory(flash, small, bundle, tmp_path, monkeypatch):
    monkeypatch.setattr("nnship.workflows.first_contact._SECONDS_BETWEEN_TRIES", 0.2)
    with socket.socket() as first, socket.socket() as second:
        arguments = ["--board", "rpi4", "--image", small, "--hostname", "cam", "--wait", "--wait-timeout", 1, "--json"]
        for number, deaf in enumerate((first, second)):
            deaf.bind(("127.0.0.1", 0))
            arguments += ["--to", f"{number}.img", "--device", f"127.0.0.1:{deaf.getsockname()[1]}"]
        result = flash(*arguments, code=4).json
    assert [(each["device"], "did not come up" in each["message"]) for each in result["failed"]] == [
        ("cam-1", True),
        ("cam-2", True),
    ]
    assert "--hostname cam-1 --device pi@127.0.0.1:" in result["error"]["hint"]
    assert len(result["cards"]) == 2 and not (tmp_path / "nnship-devices.yaml").exists()
