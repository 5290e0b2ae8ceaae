"""From an image to a board that passes its smoke test: Debian for arm64, booted from the card under qemu-system."""

import json
import subprocess
from contextlib import closing, contextmanager

import pytest
from support import cli, debian_systems, models
from support.os_images import PI_OS_12, WITH_SEED, make_image, make_plain_image, sha256
from support.rig import PATIENT
from support.waiting import until

from nnship.devices.connect import connect
from nnship.devices.inventory import load_inventory
from nnship.devices.link import Access
from nnship.devices.virtual.board import free_ports

pytestmark = pytest.mark.full
SSID = 'Zoë\'s "lab": #1 $(id)'
SECRET = "correct horse 'battery'"
LONG = 3000  # seconds; it only ends a hung test


@pytest.fixture(scope="module")
def system(tools):
    return debian_systems.arm64_system(tools)


@contextmanager
def flashing(tmp_path, image, port, *more):
    """The command, from when its card is ready. It has no terminal, so a question about the host key would fail it."""
    arguments = [
        *("flash", "--board", "rpi4", "--image", image, "--to", "card.img", "--hostname", "gate-1", "--json"),
        *("--wifi", SSID, "--country", "no", "--wait", "--device", f"ada@127.0.0.1:{port}"),
        *("--wait-timeout", LONG, "--connect-timeout", PATIENT, *more),
    ]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            [*cli.NNSHIP, *map(str, arguments)],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as command,
    ):
        try:
            until(lambda: (tmp_path / "card.img").exists() or command.poll() is not None, LONG)
            assert command.poll() is None, (tmp_path / "log").read_text()
            yield command
        finally:
            command.kill()


def passed(command, board, tmp_path):
    until(lambda: command.poll() is not None or board.poll() is not None, LONG)
    assert command.poll() == 0, (tmp_path / "log").read_text() + (tmp_path / "card.console").read_text()[-5000:]
    printed = command.stdout.read().decode()
    assert SECRET not in printed + (tmp_path / "log").read_text()
    result = json.loads(printed)
    outcome = result["results"][0]
    assert (outcome["passed"], outcome["emulated"], outcome["warnings"]) == (True, True, [])
    assert outcome["sent_files"] == ["manifest.json"], "the rest came on the card"
    return result


def ask_board(tmp_path, script):
    """As a later command would reach it: by the inventory alone."""
    entry = load_inventory(tmp_path / "nnship-devices.yaml").select(["gate-1"])[0]
    with closing(connect(entry, Access(PATIENT, ssh_config=tmp_path / "home/config"))) as device:
        return device.script(f"set -e; {script}", "answer the test").decode()


SETTLED = """hostname; id -un; sudo -n id -un; sudo grep ^ada: /etc/shadow | cut -d: -f2 | tr -d '!*'
ls nnship/releases | cut -c1; grep -rl 'PRIVATE KEY' /boot/firmware || true
ls /boot/firmware/nnship 2>/dev/null || true"""


def test_cloud_init_takes_the_settings_and_wait_ends_in_a_passing_smoke_test(
    tools, system, bundle, nnship, tmp_path, monkeypatch
):
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", SECRET)
    raw = make_image(tools, tmp_path / "os.img", WITH_SEED, "system-boot", boot_mib=64, root=system / "root.ext4")
    tools.run("zstd", "-1", "--rm", "-q", raw)
    (tmp_path / "os.img.zst.sha256").write_text(f"{sha256(tmp_path / 'os.img.zst')}  os.img.zst\n")
    port = free_ports(["ssh"])["ssh"]
    with flashing(tmp_path, "os.img.zst", port) as command:
        with debian_systems.booted(system, tmp_path / "card.img", "", port) as board:
            result = passed(command, board, tmp_path)
            assert result["image"]["first_boot"] == "cloud-init"
            assert ask_board(tmp_path, SETTLED).split() == ["gate-1", "ada", "root", "0", "1"]
            # netplan has read the settings, and made wpa_supplicant's from them. The machine has no radio to use them.
            wifi = ask_board(tmp_path, "sudo cat /run/netplan/wpa-wlan0.conf; cat /etc/modprobe.d/nnship-country.conf")
            assert "#1 $(id)" in wifi and "psk=" in wifi and "regdom=NO" in wifi
            ask_board(tmp_path, "timeout 600 sh -c 'until [ -e /run/cloud-init/result.json ]; do sleep 1; done'; sync")
            assert json.loads(ask_board(tmp_path, "cat /run/cloud-init/result.json"))["v1"]["errors"] == []
            assert "Invalid cloud-config" not in (tmp_path / "card.console").read_text(errors="replace")
        # After a power cut, with the key gone from user-data, it is still the board that we know.
        with debian_systems.booted(system, tmp_path / "card.img", "", port):
            again = ("--wait", "--device", "gate-1", "--wait-timeout", LONG, "--connect-timeout", PATIENT)
            assert nnship("flash", "--board", "rpi4", *again, "--json").json["results"][0]["sent_files"] == []
            ask_board(tmp_path, "timeout 600 sh -c 'until [ -e /run/cloud-init/result.json ]; do sleep 1; done'")
            assert ask_board(tmp_path, SETTLED).split() == ["gate-1", "ada", "root", "0", "1"]


def test_systemd_runs_firstrun_as_cmdline_says_and_the_next_boot_passes(
    tools, system, bundle, read_boot, tmp_path, monkeypatch
):
    """qemu stands in for the Pi's firmware, which hands cmdline.txt to the kernel."""
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", SECRET)
    files = PI_OS_12 | {"cmdline.txt": "rootwait cloud-init=disabled\n"}
    make_image(tools, tmp_path / "os.img", files, boot_mib=64, root=system / "root.ext4")
    port, card = free_ports(["ssh"])["ssh"], tmp_path / "card.img"
    # ssh would not offer the key, so --wait and the inventory must name it.
    (tmp_path / "home/config").write_text(f"IdentityFile {tmp_path}/absent\nIdentityAgent none\n")
    with flashing(tmp_path, "os.img", port, "--ssh-key", "home/key.pub") as command:
        with debian_systems.booted(system, card, (read_boot(card) / "cmdline.txt").read_text().strip(), port) as board:
            assert until(lambda: board.poll() is not None, LONG)
        line = (read_boot(card) / "cmdline.txt").read_text()
        assert line == "rootwait cloud-init=disabled cfg80211.ieee80211_regdom=NO\n"
        with debian_systems.booted(system, card, line.strip(), port) as board:
            assert passed(command, board, tmp_path)["image"]["first_boot"] == "firstrun"
            assert ask_board(tmp_path, SETTLED).split() == ["gate-1", "ada", "root", "0", "1"]


def test_an_armbian_like_image_is_set_up_from_its_root(tools, bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", SECRET)
    system = debian_systems.arm64_system(tools, debian_systems.as_armbian)
    image = make_plain_image(tools, tmp_path / "os.img", system / "root.ext4")
    port, card = free_ports(["ssh"])["ssh"], tmp_path / "card.img"
    with flashing(tmp_path, image, port) as command:
        tools.run("e2fsck", "-fn", f"{card}?offset={16 * 2**20}")
        with debian_systems.booted(system, card, "", port) as board:
            assert passed(command, board, tmp_path)["image"]["first_boot"] == "root"
            assert ask_board(tmp_path, SETTLED).split() == ["gate-1", "ada", "root", "0", "1"]
            left = "/root/.not_logged_in_yet /etc/systemd/system/*getty*.d/* /var/lib/nnship/card"
            assert ask_board(tmp_path, f"sudo ls {left} 2>/dev/null || true; sudo cat /etc/shadow")[:7] == "root:*:"
            assert "psk=" in ask_board(tmp_path, "sudo cat /run/netplan/wpa-wlan0.conf")
            # Port 5353, which only a link with mDNS opens.
            assert ":14E9 " in ask_board(tmp_path, "cat /proc/net/udp")


def test_debian_13_with_dropbear_is_flashed_probed_and_runs_the_delegate(tools, bundle, nnship, tmp_path, monkeypatch):
    """With rpi4's profile as it is shipped, which names Debian 12's libraries and Python 3.11."""
    monkeypatch.setenv("NNSHIP_WIFI_PASSWORD", SECRET)
    system = debian_systems.arm64_system(tools, debian_systems.with_dropbear, debian_systems.DEBIAN_13_WITH_DROPBEAR)
    image = make_plain_image(tools, tmp_path / "os.img", system / "root.ext4")
    port, card = free_ports(["ssh"])["ssh"], tmp_path / "card.img"

    def on_board(*words):
        (result,) = nnship(*words, "--device", "gate-1", "--connect-timeout", PATIENT, "--json").json["results"]
        return result

    with flashing(tmp_path, image, port) as command, debian_systems.booted(system, card, "", port) as board:
        assert passed(command, board, tmp_path)["image"]["first_boot"] == "root"
        assert ask_board(tmp_path, SETTLED).split() == ["gate-1", "ada", "root", "0", "1"]

        found = on_board("probe")
        assert (found["match"], found["glibc"], found["python"]) == ("rpi4", "2.41", "3.13")
        on_board("deploy", "--board", "rpi4", "--with", "delegate,litert")
        words = ("smoke", "--live", "--via", "delegate", "--model", models.save(models.chain("RELU"), tmp_path))
        for runtime in ("native", "python"):
            ran = on_board(*words)
            assert ran["passed"] and {layer["backend"] for layer in ran["layers"]} == {"CpuAcc"}, runtime
            assert "2.4.1" in ran["delegate"]["runtime"], runtime
            # Without its own runner, the route goes through the board's Python.
            ask_board(tmp_path, "chmod -x nnship/current/bin/nnship-litert-runner")
        # Dropbear takes no password.
        assert "\0-s\0-r\0" in ask_board(tmp_path, "cat /proc/[0-9]*/cmdline || true")
