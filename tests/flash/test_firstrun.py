"""firstrun.sh, taken from a flashed card and run by Debian's own shell and tools, in a Debian root."""

import configparser
import json
import os
import shutil
import subprocess

import pytest
import yaml
from support import debian_systems
from support.os_images import CMDLINE
from support.rig import contents_of

from nnship.devices.ssh.host_keys import fingerprint

SSID = "a'b\"\n$(touch /x)`id`;\\"


class Root:
    def __init__(self, folder):
        self.path = folder
        subprocess.run(["cp", "-a", debian_systems.native_root(), folder], check=True)

    def run(self, script):
        """With no network, and a host name of its own. Its one device lasts as long as its mount namespace."""
        (self.path / "dev/null").touch()
        enter = 'mount --bind /dev/null "$0/dev/null" && exec chroot "$0" sh -ec "$1"'
        argv = ["unshare", "--mount", "--net", "--uts", "--ipc", "sh", "-c", enter, self.path, script]
        done = subprocess.run(argv, capture_output=True, text=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
        assert done.returncode == 0, done
        return done.stdout

    def first_boot(self, boot):
        """Runs what cmdline.txt names. Returns the script's log."""
        shutil.copytree(boot, self.path / "boot/firmware", dirs_exist_ok=True)
        words = dict(word.partition("=")[::2] for word in (boot / "cmdline.txt").read_text().split())
        (self.path / words["systemd.run"].lstrip("/")).chmod(0o755)  # as every file on FAT is
        self.run(words["systemd.run"])
        return self.text("boot/firmware/nnship-first-boot.log")

    def text(self, name):
        return (self.path / name).read_text()


@pytest.fixture
def root(tools, tmp_path):
    if os.geteuid() or subprocess.run(["unshare", "--mount", "--net", "true"]).returncode:
        pytest.skip("entering a Debian root that has several accounts needs root")
    return Root(tmp_path / "root")


def test_it_sets_the_board_up_installs_the_bundle_and_removes_itself(
    flash, pi_os, bundle, root, read_boot, tmp_path, monkeypatch, own_key
):
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", "password")
    key = f"{own_key} it's `id` $HOME"
    (tmp_path / "keys").write_text(key)
    arguments = ("--hostname", "gate", "--user", "ada", "--ssh-key", "keys", "--wifi", SSID, "--country", "de")
    arguments += ("--board", "rpi4", "--prefix", "my 'apps'/$nn", "--json")
    card = flash("--image", pi_os, "--to", "card.img", *arguments, bundle=True).json["cards"][0]
    root.run("echo pi:raspberry | chpasswd -c SHA512")

    assert root.first_boot(read_boot("card.img")).endswith("first boot has ended\n")
    assert (root.text("etc/hostname"), root.text("etc/hosts")) == ("gate\n", "127.0.0.1\tlocalhost\n127.0.1.1\tgate\n")
    assert root.run("getent passwd 1000; getent passwd pi || true") == "ada:x:1000:1000::/home/ada:/bin/bash\n"
    assert "ada:*:" in root.text("etc/shadow") and "video" in root.run(
        "id -nG ada; visudo -cf /etc/sudoers.d/010_nnship"
    )
    assert root.text("home/ada/.ssh/authorized_keys") == f"{key}\n"
    private = "/home/ada/.ssh /home/ada/.ssh/authorized_keys /etc/ssh/ssh_host_ed25519_key /etc/wpa_supplicant/*"
    assert root.run(f"stat -c '%U %a' {private}").splitlines() == ["ada 700", "ada 600", "root 600", "root 600"]
    assert fingerprint(root.run("ssh-keygen -y -f /etc/ssh/ssh_host_ed25519_key").split()[1]) == card["host_key"]
    served = root.run("systemctl is-enabled ssh; /usr/sbin/sshd -T").splitlines()
    assert {"enabled", "passwordauthentication no", "hostkey /etc/ssh/ssh_host_ed25519_key"} <= set(served)
    assert f"ssid={SSID.encode().hex()}\n" in root.text("etc/wpa_supplicant/wpa_supplicant.conf")
    assert not (root.path / "x").exists()

    [release] = (root.path / "home/ada/my 'apps'/$nn/releases").iterdir()
    assert contents_of(bundle.root).items() <= contents_of(release).items()
    assert {path.lstat().st_uid for path in (root.path / "home/ada").rglob("*")} == {1000}
    assert json.loads((release / ".nnship/release.json").read_text())["bundle_sha256"] == bundle.sha256
    assert root.run('cd /home/ada/my*/*/releases/0-*; . ./env.sh; test -x "$NNSHIP_RELEASE/bin/nnship-runner"') == ""

    assert root.text("boot/firmware/cmdline.txt") == f"{CMDLINE} cfg80211.ieee80211_regdom=DE\n"
    left = {path.name for path in (root.path / "boot/firmware").iterdir()}
    assert left == {"cmdline.txt", "config.txt", "issue.txt", "kernel8.img", "nnship-first-boot.log"}


def test_it_makes_an_account_suits_network_manager_and_outlives_a_failed_step(
    flash, pi_os, bundle, root, read_boot, monkeypatch
):
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", "password")
    subprocess.run(["tar", "-cf", "flat.tar", "-C", bundle.root, "."], check=True)
    arguments = ("--bundle", "flat.tar", "--user", "staff", "--wifi", "IEEE", "--country", "US")
    flash("--image", pi_os, "--to", "card.img", *arguments, bundle=True)
    boot = read_boot("card.img")
    assert b"bundle/manifest.json" in subprocess.check_output(["tar", "-tzf", boot / "nnship/bundle.tar.gz"]).split()
    os.truncate(boot / "nnship/bundle.tar.gz", 100_000)
    unit = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
    (root.path / "etc/systemd/system/NetworkManager.service").write_text(unit)
    root.run("userdel pi; systemctl enable NetworkManager")

    assert root.first_boot(boot).endswith("these steps failed: install_bundle\n")
    assert root.text("var/lib/nnship/first-boot").split()[1:] == ["install_bundle"]
    assert root.run("ls /home/staff/nnship/releases; systemctl is-enabled ssh") == "enabled\n"
    assert "systemd." not in root.text("boot/firmware/cmdline.txt")
    connection = configparser.ConfigParser()
    connection.read_string(root.text("etc/NetworkManager/system-connections/nnship-wifi.nmconnection"))
    assert connection["wifi"]["ssid"] == "73;69;69;69;"
    # The test vector of IEEE 802.11i for this name and password.
    assert connection["wifi-security"]["psk"] == "f42c6fc52df0ebef9ebb4b90b38a5f902e83fe1b135a70e23aed762e9710a12e"


def test_wifi_is_set_up_under_the_radios_own_name(flash, pi_os, root, read_boot, monkeypatch):
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", "password")
    flash("--image", pi_os, "--to", "card.img", "--wifi", "IEEE", "--country", "US")
    root.run("mkdir -p /sys/class/net/eth0 /sys/class/net/wlP2p33s0/phy80211")  # as on a ROCK 5B
    root.run("printf '#!/bin/sh\\n' >/usr/bin/netplan; chmod +x /usr/bin/netplan")
    root.first_boot(read_boot("card.img"))
    radios = yaml.safe_load(root.text("etc/netplan/90-nnship-wifi.yaml"))["network"]["wifis"]
    assert {name: list(radio["access-points"]) for name, radio in radios.items()} == {"wlP2p33s0": ["IEEE"]}
