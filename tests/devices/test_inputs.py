"""Addresses, inventories and bundles, as users give them. No board is needed."""

import io
import subprocess
import tarfile
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.relay import Relay

from nnship.devices import streams
from nnship.devices.inventory import Entry, load_inventory
from nnship.devices.link import Access
from nnship.devices.releases.history import History, Release
from nnship.devices.releases.shipment import opened
from nnship.devices.remote import _pass_on
from nnship.devices.ssh.config import Destination, parse_destination, resolve
from nnship.devices.ssh.link import SshLink
from nnship.errors import CheckError, DeviceError, FleetError, InputError
from nnship.progress import SILENT
from nnship.workflows import fleet


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("pi@board.local:2200", ("board.local", "pi", 2200)),
        ("ssh://me@corp@lab", ("lab", "me@corp", None)),
        ("[fe80::1%eth0]:22", ("fe80::1%eth0", None, 22)),
        ("pi@::1", ("::1", "pi", None)),
    ],
)
def test_addresses(text, meant):
    assert parse_destination(text) == Destination(*meant)


@pytest.mark.parametrize("text", ["", "pi@", "-oProxyCommand=x", "a b", "$(x)", "h:0", "h:99999", "h:port", "u:pw0@h"])
def test_bad_addresses(text):
    with pytest.raises(InputError) as refused:
        parse_destination(text)
    assert "pw0" not in refused.value.message


def test_a_config_reads_the_same_with_no_ssh_client(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("Host lab\n HostName ::1\n Port 2200\n User me\n ProxyJump a,b\n IdentityFile /k")
    asked = resolve(Destination("lab"), tmp_path / "config")
    monkeypatch.setenv("PATH", "")
    for host in (asked, resolve(Destination("lab"), tmp_path / "config")):
        assert (str(host), host.jumps, list(map(str, host.identities))) == ("me@[::1]:2200", ("a", "b"), ["/k"])


def test_a_server_that_never_answers(tmp_path):
    (tmp_path / "config").touch()
    with Relay() as silent, pytest.raises(DeviceError, match=r"no answer in 0\.2 s"):
        SshLink(f"127.0.0.1:{silent.port}", Access(0.2, ssh_config=tmp_path / "config"))


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])))
def test_any_text_reaches_the_far_shell_as_it_is(text):
    line = streams._one_line("printf %s '" + text.replace("'", "'\\''") + "'")
    assert subprocess.check_output(["sh", "-c", streams._BOOTSTRAP], input=line) == text.encode()


@given(st.lists(st.sampled_from([b"\n", b"x", b"\nnnship-", b"\nnnship-end 1\nmore"])), st.integers(1, 20))
def test_the_exit_code_is_found_however_the_errors_are_split(pieces, size):
    whole, passed, held = b"".join(pieces) + streams.END + b"137\n", bytearray(), b""
    for start in range(0, len(whole), size):
        held = _pass_on(held + whole[start : start + size], passed.extend)
    assert (passed, held) == (b"".join(pieces), streams.END + b"137\n")


def inventory(folder, text):
    (folder / "lab.yaml").write_text(text)
    return load_inventory(folder / "lab.yaml")


def test_an_inventory(tmp_path):
    lab = inventory(
        tmp_path,
        "schema: 1\ndefaults: {board: rpi4, prefix: ~/opt/}\n"
        "devices:\n  Pi-1: pi@one\n  two: {address: 'adb:01', board: own.yaml}\n  three:\n"
        "groups:\n  left: pi-1, two\n  both: [left, three, two]\n",
    )
    expected = [
        Entry("Pi-1", "pi@one", "rpi4", "opt"),
        Entry("two", "adb:01", str(tmp_path / "own.yaml"), "opt"),
        Entry("three", "three", "rpi4", "opt"),
    ]
    assert lab.select(["BOTH"]) == lab.select(["all", "two"]) == expected
    assert lab.select(["me@elsewhere"]) == [Entry("me@elsewhere", "me@elsewhere")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("devices:\n  one: a\ngroups:\n  rack: [onne]", "5: groups.rack: unknown device 'onne'; did you mean 'one'"),
        ("devices:\n  one: a\ngroups:\n  a: [b]\n  b: [a]", "5: groups: 'a' holds itself"),
        ("devices:\n  one: a\ngroups:\n  one: [one]", "'one' is also a device"),
        ("devices:\n  one: a\n  One: b", "4: 'One' is given twice"),
        ("devices:\n  one: {adress: a}", "3: .*did you mean 'address'"),
        ("devices:\n  one: pi:secret@a", "3: .*must not hold a password"),
        ("devices:\n  one: {prefix: 'a:b'}", "3: .*goes into PATH"),
        ("devices:\n  all: a", "taken by nnship"),
    ],
)
def test_mistakes_in_an_inventory(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        inventory(tmp_path, f"schema: 1\n{text}")


def test_pruning_keeps_what_rollback_would_reach():
    chain = {"1-a": None, "2-b": "1-a", "3-c": "2-b", "4-d": "2-b"}  # 3 was rolled back
    releases = [Release(name, {"previous": previous}) for name, previous in reversed(chain.items())]
    assert History(tuple(releases), releases[0]).surplus(releases[0], 3) == ["3-c"]


def test_work_is_bounded_and_a_hanging_device_takes_no_turn(monkeypatch):
    class Idle:
        emulated = False

        def close(self):
            pass

    released, pair, busy, most = threading.Event(), threading.Barrier(2, timeout=120), set(), []

    def connect(entry, *_):
        if entry.name.startswith("dead"):
            assert released.wait(120)
            raise DeviceError("no answer", "")
        return Idle()

    def work(session):
        busy.add(session.entry.name)
        pair.wait()
        most.append(len(busy))
        pair.wait()
        busy.remove(session.entry.name)
        if len(most) == 6:
            released.set()
        return [{"device": session.entry.name}]

    monkeypatch.setattr("nnship.devices.connect.connect", connect)
    monkeypatch.setattr(fleet, "read_facts", lambda *_: type("Facts", (), {"emulated": False, "prefix": "/"}))
    monkeypatch.setattr(fleet, "_PATIENCE_SECONDS", 0.05)
    names = [f"dead-{n}" for n in range(10)] + [f"pi-{n}" for n in range(6)]
    with pytest.raises(FleetError) as failed:
        fleet.on_each_device([Entry(name, name) for name in names], fleet.Fleet(parallel=2), work, SILENT)
    assert (max(most), failed.value.exit_code) == (2, 4)
    assert [*failed.value.failures, *(record["device"] for record in failed.value.results)] == names


def test_the_emulator_is_no_board_to_deploy_to(nnship):
    assert "--device virtual" in nnship("deploy", "--board", "rpi4", code=2).err


def test_a_bundle_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "evil.tar.gz", "w:gz") as archive:
        link = tarfile.TarInfo("top/out")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("top/out/escaped"), io.BytesIO())
    with pytest.raises(InputError, match="points outside"), opened(tmp_path / "evil.tar.gz"):
        pass
    assert not (tmp_path / "escaped").exists()


def test_a_bundle_is_verified_before_any_board_is_touched(variant):
    def spoil(root):
        (root / "lib/out").symlink_to("../../../../.ssh")
        (root / "a\nb").touch()

    spoiled = variant(spoil)
    (spoiled.root / "bin/nnship-runner").write_bytes(b"swapped")
    spoiled.repack()
    with pytest.raises(CheckError) as refused, opened(spoiled.path):
        pass
    for cause in ("nnship-runner: it has changed", "lib/out: it is a link that leads out", "file of that name"):
        assert cause in refused.value.message
