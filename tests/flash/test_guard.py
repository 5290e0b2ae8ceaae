"""Every refusal, with the target shown untouched. System disks are only ever described, by a stand-in for lsblk."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest
from support.os_images import untouched

from nnship.flash.disks import disk_from
from nnship.flash.guard import objection

SURE = ("--yes", "--non-removable")


def row(name, kind="disk", *children, **columns):
    """One device, as `lsblk --json --bytes --paths` of util-linux 2.38 prints it."""
    plain = {"size": 31_914_983_424, "rm": False, "ro": False, "log-sec": 512, "fstype": None, "mountpoints": [None]}
    own = {"name": f"/dev/{name}", "type": kind, **plain, **columns}
    return own | ({"children": [each | {"pkname": own["name"]} for each in children]} if children else {})


def part(*children, name="sdz1", at=None, **columns):
    return row(name, "part", *children, mountpoints=at or [None], **columns)


def card(*children, **columns):
    return row("sdz", "disk", *children, **{"rm": True, "vendor": "Generic ", "model": "SD/MMC"} | columns)


ROOT_ON_LVM = part(
    row("mapper/crypt", "crypt", row("mapper/vg-root", "lvm", fstype="ext4", mountpoints=["/"]), fstype="LVM2_member"),
    fstype="crypto_LUKS",
)
REFUSED = {
    "the root": (card(part(fstype="ext4", at=["/"])), "holds the running system"),
    "a root in LVM in LUKS": (card(ROOT_ON_LVM), "holds the running system"),
    "a root among subvolumes": (card(part(fstype="btrfs", at=["/srv", "/"])), "holds the running system"),
    "the boot loader": (card(part(fstype="vfat", at=["/boot/efi"])), "holds the running system"),
    "a live system's stick": (card(part(fstype="iso9660", at=["/run/live/medium"])), "holds the running system"),
    "mounted": (card(part(fstype="vfat", at=["/media/a/my boot"])), "umount '/media/a/my boot'"),
    "swap in use": (card(part(at=["[SWAP]"])), "holds swap space"),
    "swap not in use": (card(part(fstype="swap")), "holds swap space"),
    "LVM in use": (card(part(row("mapper/vg-data", "lvm"))), "part of LVM"),
    "LVM not in use": (card(fstype="LVM2_member"), "part of LVM"),
    "RAID in use": (card(part(row("md0", "raid1"))), "part of a RAID array"),
    "RAID not in use": (card(part(fstype="linux_raid_member")), "part of a RAID array"),
    "ZFS": (card(part(fstype="zfs_member")), "part of a ZFS pool"),
    "an open LUKS volume": (card(part(row("mapper/secret", "crypt"))), "part of another device"),
    "a partition": (part(pkname="/dev/sdz"), "give --to /dev/sdz"),
    "a logical volume": (row("mapper/vg-spare", "lvm"), "not a plain disk"),
    "an eMMC's boot area": (row("mmcblk9boot0"), "not a plain disk"),
    "an empty reader": (card(size=0), "has no card in it"),
    "a locked card": (card(ro=True), "is read-only"),
    "large sectors": (card(**{"log-sec": 4096}), "sectors of 4096 bytes"),
    "an old lsblk's words": (
        card({"name": "/dev/sdz1", "type": "part", "size": "1000", "mountpoint": "/"}, rm="1", ro="0", size="4000"),
        "holds the running system",
    ),
}


@pytest.fixture
def lsblk_says(tmp_path, monkeypatch):
    def install(*rows):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin/rows.json").write_text(json.dumps({"blockdevices": rows}))
        (tmp_path / "bin/lsblk").write_text(f"#!/bin/sh\ncat '{tmp_path}/bin/rows.json'\n")
        (tmp_path / "bin/lsblk").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    return install


@pytest.mark.parametrize("name", REFUSED)
def test_no_flag_lifts_the_refusal_of(flash, small, loop, lsblk_says, name):
    described, words = REFUSED[name]
    device = loop(12)
    lsblk_says(described)
    with untouched(device):
        assert words in flash("--image", small, "--to", device, *SURE, code=2).err


def test_only_a_removable_disk_passes_without_its_flag():
    assert objection(disk_from(card(part(fstype="vfat"), rm="1", ro="0")), non_removable=False) is None
    backup = disk_from(row("sdz", tran="usb", hotplug=True, rm="0"))
    assert "--non-removable" in objection(backup, non_removable=False).hint
    assert objection(backup, non_removable=True) is None


def test_the_list_puts_candidates_first_and_says_why_the_others_are_not(flash, lsblk_says):
    system = row("nvme9n1", "disk", ROOT_ON_LVM, model="An SSD", size=512_110_190_592)
    snap = row("loop99", "loop", ro=True, mountpoints=["/snap/core/1"])
    lsblk_says(system, snap, row("zram9"), card(part(fstype="vfat", label="\x1b[2Jboot")))
    disks = flash("--list", "--json").json["disks"]
    assert [(disk["path"], disk["candidate"]) for disk in disks] == [("/dev/sdz", True), ("/dev/nvme9n1", False)]
    lines = [" ".join(line.split()) for line in flash("--list").out.splitlines()]
    assert lines[1] == "/dev/sdz 31.9 GB Generic SD/MMC vfat \\x1b[2Jboot ready"
    assert lines[2].endswith("holds the running system: / is on it")


def test_a_failing_lsblk_is_no_permission(flash, small, loop, lsblk_says):
    device = loop(12)
    lsblk_says()
    with untouched(device):
        assert "lsblk cannot describe" in flash("--image", small, "--to", device, *SURE, code=3).err


@pytest.mark.parametrize(
    ("mib", "options", "flags", "words"),
    [
        (10, (), SURE, "is too small"),
        (12, (), ("--yes",), "give --non-removable"),
        (12, (), ("--non-removable",), "(loop device, 12.6 MB), and there is no terminal"),
        (12, ("--read-only",), SURE, "is read-only"),
        (12, ("--sector-size", "4096"), SURE, "sectors of 4096 bytes"),
    ],
)
def test_a_real_device_is_refused(flash, small, loop, mib, options, flags, words):
    device = loop(mib, *options)
    with untouched(device):
        assert words in flash("--image", small, "--to", device, *flags, code=2).err


def test_a_really_mounted_device_is_refused_even_if_lsblk_misses_it(flash, tools, small, loop, tmp_path, lsblk_says):
    device, place = loop(12), tmp_path / "mounted"
    place.mkdir()
    tools.run("mke2fs", "-q", "-t", "ext4", device)
    subprocess.run(["mount", "-o", "ro", device, place], check=True)
    try:
        with untouched(device):
            assert f"is mounted at {place}" in flash("--image", small, "--to", device, *SURE, code=2).err
            lsblk_says(card())
            assert "is in use" in flash("--image", small, "--to", device, *SURE, code=2).err
    finally:
        subprocess.run(["umount", place], check=True)


def test_a_real_partition_and_real_swap_space_are_refused(flash, small, loop):
    device, swap = loop(12, "--partscan"), loop(12)
    subprocess.run(["addpart", device, "1", "2048", "4096"], check=True)
    subprocess.run(["mkswap", swap], check=True, capture_output=True)
    with untouched(device), untouched(swap):
        assert f"give --to {device}\n" in flash("--image", small, "--to", f"{device}p1", *SURE, code=2).err
        assert "holds swap space" in flash("--image", small, "--to", swap, *SURE, code=2).err


def test_one_bad_target_among_several_leaves_all_untouched(flash, small, loop):
    good, tiny = loop(12), loop(4)
    with untouched(good):
        assert "too small" in flash("--image", small, "--to", good, "--to", tiny, *SURE, code=2).err
        assert "twice" in flash("--image", small, "--to", good, "--to", good, *SURE, code=2).err


@pytest.mark.parametrize("name", ["/dev/nnship-no-such-disk", "/dev/nnship-no/such", "sdz", "mmcblk9", "dangling"])
def test_a_mistyped_device_does_not_become_a_file(flash, tmp_path, name):
    (tmp_path / "dangling").symlink_to("/dev/nnship-no-such-disk")
    assert "there is no disk" in flash("--image", "os.img", "--to", name, "--yes", code=2).err
    assert not (tmp_path / name).exists()


def test_a_folder_a_pipe_and_a_missing_folder_are_refused(flash, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, words in (("pipe", "neither a disk"), (".", "neither a disk"), ("absent/card.img", "cannot write")):
        assert words in flash("--image", "os.img", "--to", name, "--yes", code=2).err


def test_files_that_matter_are_refused(flash, small, loop, tmp_path):
    os.link(small, tmp_path / "same.img")
    (tmp_path / "notes.txt").write_text("mine")
    loop(12)
    for name, flags, words in (
        ("same.img", ["--yes"], "is the image itself"),
        ("notes.txt", [], "give --yes"),
        ("backing-0", ["--yes"], "is in use as /dev/loop"),
    ):
        with untouched(tmp_path / name):
            assert words in flash("--image", small, "--to", name, *flags, code=2).err


def test_the_question_shows_what_is_lost_and_only_yes_will_do(flash, tools, small, loop, answers):
    device = loop(12)
    tools.run("mke2fs", "-q", "-t", "ext4", "-L", "thesis", device)
    asked = answers("\n", "y\n", "", "Yes\n")
    with untouched(device):
        for _ in range(3):
            assert "nothing was erased" in flash("--image", small, "--to", device, "--non-removable", code=2).err
    flash("--image", small, "--to", device, "--non-removable")
    assert f"{device} (loop device, 12.6 MB), which holds ext4 thesis" in asked[0]
    assert Path(device).read_bytes()[:512] == small.read_bytes()[:512]


def test_a_disk_that_is_changed_during_the_question_is_refused(flash, tools, small, loop, answers):
    device, after = loop(12), []

    def another_disk():
        tools.run("mke2fs", "-q", "-t", "ext4", "-L", "backup", device)
        after.append(Path(device).read_bytes())
        return "yes"

    answers(another_disk)
    assert "no longer the disk" in flash("--image", small, "--to", device, "--non-removable", code=2).err
    assert [Path(device).read_bytes()] == after


def test_only_the_opening_goes_through_sudo(small, loop, tmp_path, monkeypatch, request):
    """Root poses as nobody. The stand-in for sudo is a shell, which takes the real user's powers back."""
    from nnship.errors import BuildError, InputError
    from nnship.flash.privilege import open_exclusively
    from nnship.progress import SILENT

    device = Path(loop(12))
    assert not device.stat().st_mode & stat.S_IRWXO
    folder = Path(subprocess.check_output(["mktemp", "-d", "/tmp/nnship-sudo-XXXXXX"], text=True).strip())
    request.addfinalizer(lambda: subprocess.run(["rm", "-r", folder], check=True))
    folder.chmod(0o755)
    (folder / "sudo").write_text('#!/bin/sh\n[ -z "$DENY" ] || exit 1\nshift 2\nexec "$@"\n')
    (folder / "sudo").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setattr("tempfile.tempdir", "/tmp")
    os.seteuid(65534)
    try:
        descriptor = open_exclusively(device, SILENT)
        with pytest.raises(InputError, match="is in use"):
            open_exclusively(device, SILENT)
        os.write(descriptor, b"written by nobody")
        os.close(descriptor)
        monkeypatch.setenv("DENY", "1")
        with pytest.raises(BuildError, match="sudo did not allow it"):
            open_exclusively(device, SILENT)
    finally:
        os.seteuid(0)
    assert device.read_bytes().startswith(b"written by nobody")
