"""Flags, and the files that people write. None of this needs an image."""

import json
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from nnship.devices.inventory import load_inventory
from nnship.devices.inventory_edit import record_device
from nnship.devices.link import Access
from nnship.devices.ssh import host_keys
from nnship.devices.ssh.config import Destination, resolve
from nnship.devices.ssh.key_pairs import new_key_pair
from nnship.devices.ssh.public_keys import read_public_keys
from nnship.errors import DeviceError, InputError
from nnship.flash.cards import FirstBootOptions, earlier_boards, plan_boards
from nnship.flash.checksums import digest_in
from nnship.flash.first_boot.cloud_init import cloud_init_files
from nnship.flash.first_boot.firstrun import firstrun_files
from nnship.flash.first_boot.settings import Settings, Wifi
from nnship.flash.meter import Meter
from nnship.progress import Progress

PIN = f"SHA256:{'A' * 43}"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--hostname", "a b"], "expected a host name"),
        (["--hostname", "pi\nruncmd: [reboot]"], "expected a host name"),
        (["--hostname", "all"], "already means something else"),
        (["--hostname", ""], "--hostname is empty"),
        (["--user", "a'b"], "--user: expected a name"),
        (["--device", "root@board"], "system's own account"),
        (["--device", "ada@board", "--user", "bob"], "name one user in both"),
        (["--device", "adb:1234"], "reached over SSH"),
        (["--device", "a", "--device", "b"], "--device names 2 boards"),
        (["--to", "b.img", "--device", "pi@a:22", "--device", "pi@a:23"], "two boards would have the host name a"),
        (["--cards", "2"], "{n} in its name"),
        (["--wifi", "lab"], "needs --country"),
        (["--wifi", "lab", "--country", "uk"], "the United Kingdom is GB"),
        (["--wifi", "é" * 17, "--country", "DE"], "at most 32 bytes"),
        (["--wifi", "lab", "--country", "DE"], "NNSHIP_WIFI_PASSWORD"),
        (["--wifi-open"], "needs --wifi"),
        (["--first-boot", "cloudint"], "did you mean 'cloud-init'?"),
        (["--first-boot", "none", "--hostname", "a"], "needs a first boot"),
        (["--ssh-key", "home/key"], "is a private key"),
        (["--ssh-key", "absent.pub"], "cannot read absent.pub"),
        (["--ssh-config", "keyless"], "nobody could log in"),
        (["--ssh-key", "stranger.pub", "--wait", "--board", "rpi4"], "--wait could not log in"),
        (["--wait"], "no board was named"),
        (["--image", "absent.img"], "there is no file absent.img"),
        (["--image", "ftp://127.0.0.1/os.img"], "cannot fetch ftp://"),
        (["--sha256", "abc123"], "neither 64 hex digits"),
    ],
)
def test_bad_input_is_exit_2_before_any_work(flash, empty_cache, tmp_path, arguments, words):
    (tmp_path / "os.img").touch()
    (tmp_path / "keyless").write_text(f"IdentityAgent none\nIdentityFile {tmp_path}/absent\n")
    (tmp_path / "stranger.pub").write_text(new_key_pair().public)
    image = [] if "--image" in arguments else ["--image", "os.img"]
    error = flash(*image, "--to", "card.img", *arguments, "--json", code=2).json["error"]
    assert words in f"{error['message']} {error['hint']}"
    assert not empty_cache.exists() and not (tmp_path / "card.img").exists()


def test_a_wifi_password_is_asked_for_twice_and_never_shown(flash, answers):
    arguments = ("--image", "os.img", "--to", "card.img", "--wifi", "lab", "--country", "DE")
    for typed, words in ((["hunter22", "hunter33"], "differ"), (["hunter", "hunter"], "8 to 63")):
        answers(*typed)
        said = flash(*arguments, code=2).err
        assert words in said and "hunter" not in said


@pytest.mark.parametrize(
    ("wishes", "expected"),
    [
        ({"devices": ["ada@gate.local"]}, [("gate", "ada@gate.local")]),
        (
            {"devices": ["127.0.0.{n}:2222"], "hostname": "pi"},
            [("pi-1", "pi@127.0.0.1:2222"), ("pi-2", "pi@127.0.0.2:2222")],
        ),
        ({"hostname": "cam{n:03}", "first_number": 0, "user": "ada"}, [("cam000", "ada@cam000.local")]),
    ],
)
def test_names_and_addresses_follow_from_each_other(tmp_path, own_key, wishes, expected):
    boards = plan_boards(FirstBootOptions(**wishes, ssh_config=tmp_path / "home/config"), len(expected), "rpi4", True)
    assert [(board.settings.hostname, board.entry.address) for board in boards] == expected
    assert boards[0].settings.authorized_keys == (own_key,) and boards[0].entry.identity is None


def test_a_key_that_ssh_would_not_offer_becomes_the_boards_identity(tmp_path):
    (tmp_path / "keyless").write_text(f"IdentityAgent none\nIdentityFile {tmp_path}/absent\nUser ada\n")
    [board] = plan_boards(
        FirstBootOptions(key_files=[tmp_path / "home/key.pub"], ssh_config=tmp_path / "keyless"), 1, "a", True
    )
    assert (board.entry.identity, board.settings.user) == (tmp_path / "home/key", "ada")


def test_a_key_made_here_is_trusted_at_a_new_address_but_not_in_place_of_a_known_one(tmp_path, empty_cache):
    new, known = (resolve(Destination(name), tmp_path / "home/config") for name in ("127.0.0.2", "127.0.0.3"))
    ours, other = (new_key_pair().public.split() for _ in range(2))
    host_keys.remember("gate.local", *ours, made_here=True)
    host_keys.remember(known.key_name, *other)
    with pytest.raises(DeviceError, match="is new"):
        host_keys.verify(new, *other, None, Access())
    with pytest.raises(DeviceError, match="has changed"):
        host_keys.verify(known, *ours, None, Access())
    host_keys.verify(new, *ours, None, Access())
    assert [each.key for each in host_keys.known_keys(new)] == [ours[1]]


def test_waiting_again_at_another_address_expects_the_key_of_that_very_card(tmp_path, empty_cache):
    wishes = FirstBootOptions("Gate", ssh_config=tmp_path / "home/config")
    [flashed] = plan_boards(wishes, 1, "rpi4", True)
    flashed.expect_key()
    [again] = earlier_boards(replace(wishes, devices=["127.0.0.2"]), 1, "rpi4")
    assert (again.entry.address, again.entry.host_key) == ("pi@127.0.0.2", flashed.entry.host_key)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_and_checksums_are_read_as_editors_save_them(tmp_path, own_key, encoding):
    file, digest = tmp_path / "file", "ab" * 32
    file.write_text(f"# mine\r\n\r\n  {own_key.replace(' ', '  ', 1)} \r\n", encoding)
    assert read_public_keys(file) == [own_key]
    for line in (
        f"{digest.upper()} *./out/my os.img",
        f"SHA256 (my os.img) = {digest}",
        f"SHA2-256(my os.img)= {digest}",
    ):
        file.write_text(f"{'0' * 64}  other.img\r\n{line}\r\n", encoding)
        assert digest_in(file, ["my os.img"], dedicated=False) == digest


@pytest.mark.parametrize(
    "text", ["{kind} {start}", "{kind} {start}\n{end}", "ssh-rsa {start}{end}", "{start}{end}", "#"]
)
def test_a_key_that_was_cut_or_wrapped_is_refused(tmp_path, own_key, text):
    kind, key, _ = own_key.split()
    (tmp_path / "file").write_text(text.format(kind=kind, start=key[:48], end=key[48:]))
    with pytest.raises(InputError, match="public key"):
        read_public_keys(tmp_path / "file")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("PuTTY-User-Key-File-3: ssh-ed25519\r\nEncryption: none\r\n", "puttygen"),
        ("---- BEGIN SSH2 PUBLIC KEY ----\r\nAAAA\r\n---- END SSH2 PUBLIC KEY ----\r\n", "ssh-keygen -i"),
    ],
)
def test_a_key_from_putty_gets_the_command_that_converts_it(tmp_path, text, advice):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match="PuTTY") as refused:
        read_public_keys(tmp_path / "file")
    assert advice in refused.value.hint


@given(st.text("a0 '\"\\\n\r\t#:-{*&é\x85\u2028", min_size=1, max_size=8))
def test_any_network_name_reaches_netplan_as_it_is(ssid):
    files = cloud_init_files(Settings("a", "b", (), Wifi(ssid, None), "DE"), None, "")
    assert yaml.safe_load(files["network-config"])["wifis"]["wlan0"]["access-points"] == {ssid: {}}


def test_a_card_that_was_set_up_before_gets_one_of_each_kernel_setting():
    settings = Settings("a", "b", (), country="DE")
    old = "quiet ds=nocloud;i=old cfg80211.ieee80211_regdom=US systemd.run=/boot/old.sh\r\n"
    words = firstrun_files(settings, None, old, "/boot")["cmdline.txt"].split(" ")
    assert [word for word in words if "run=" in word or "regdom" in word] == [
        "cfg80211.ieee80211_regdom=DE",
        "systemd.run=/boot/firstrun.sh",
    ]
    assert f" ds=nocloud;i={settings.instance} " in cloud_init_files(settings, None, old)["cmdline.txt"]


INVENTORIES = {
    "plain": "schema: 1 # ours\ndevices:\n    a: pi@a  # first\n    b:\n        address: pi@b\n"
    "\n# racks\ngroups:\n    g: [a]\n",
    "no last line end": "# Zoë's\nschema: 1\ndevices:\n  b:\n  a: pi@a",
    "a bare name last": "schema: 1\ndevices:\n  a: pi@a\n  b:\ngroups: {g: a}\n",
    "flow": "schema: 1\ndevices: {a: pi@a, b: {address: pi@b}} # all\n",
    "json": json.dumps({"schema": 1, "devices": {"a": "pi@a", "b": {}}}, indent=1),
    "windows": "\ufeffschema: 1\r\nDevices:\r\n  A: pi@a # é\r\n  b: pi@b\r\n",
    "an anchor": "schema: 1\ndefaults: &d {board: rpi5}\ndevices:\n  a: pi@a\n  b:\n    <<: *d\n",
}


@pytest.mark.parametrize("name", ["new", "a", "b"])
@pytest.mark.parametrize("style", INVENTORIES)
def test_a_board_joins_an_inventory_and_the_rest_stays(tmp_path, empty_cache, style, name):
    path, text = tmp_path / "devices.yaml", INVENTORIES[style]
    path.write_bytes(text.encode())
    before = load_inventory(path)
    for pin in (PIN.replace("AA", "BB"), PIN):
        record_device(path, name, {"host_key": pin, "prefix": "[a, 'b'] #c", "identity": "./key"})
    after, written = load_inventory(path), path.read_bytes().decode()
    entry = after.devices.pop(name)
    assert (entry.host_key, entry.prefix, entry.identity) == (PIN, "[a, 'b'] #c", tmp_path / "key")
    assert entry.address == before.devices.pop(name, entry).address and after == before
    assert all(line.partition("#")[2] in written for line in text.splitlines())
    assert ("\r\n" in written) == ("\r\n" in text)


@pytest.mark.parametrize("text", [None, "", "schema: 1\ndevices: {}\n"])
def test_the_first_board_makes_the_inventory(tmp_path, empty_cache, text):
    if text is not None:
        (tmp_path / "devices.yaml").write_text(text)
    record_device(tmp_path / "devices.yaml", "no", {"address": "pi@no.local", "board": "rpi4"})
    expected = "schema: 1\ndevices:\n  'no':\n    address: pi@no.local\n    board: rpi4\n"
    assert (tmp_path / "devices.yaml").read_text() == expected


def test_a_change_that_would_reach_other_boards_is_refused(tmp_path, empty_cache):
    text = "schema: 1\ndevices:\n  a: &same {prefix: x}\n  b: *same\n"
    (tmp_path / "devices.yaml").write_text(text)
    with pytest.raises(InputError, match="without changing the rest"):
        record_device(tmp_path / "devices.yaml", "a", {"prefix": "y"})
    assert (tmp_path / "devices.yaml").read_text() == text


def test_progress_has_the_speed_and_the_time_left(monkeypatch):
    counts, clock = [], iter([100, 110])
    monkeypatch.setattr("nnship.flash.meter.time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    progress = Progress()
    progress.count = lambda *values: counts.append(values)
    Meter(progress, 1_000_000_000).advance(200_000_000)
    assert counts == [("20.0 MB/s, MB", 200, 1000, 40.0)]
