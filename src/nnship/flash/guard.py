"""Deciding whether a target may be overwritten. Nothing here writes to one."""

import os
import re
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nnship.errors import InputError
from nnship.flash.disks import Disk, describe_disk
from nnship.flash.meter import size_text
from nnship.flash.partitions import SECTOR
from nnship.paths import expanded

_LIST = "`flash --list` shows the disks that can be written"
_SYSTEM = re.compile(r"/|/(boot|efi|usr|var|etc|nix|sysroot|cdrom|run/(live|initramfs|archiso))(/.*)?|/home")
_POOLS = {"LVM2_member": "LVM", "zfs_member": "a ZFS pool", "bcache": "bcache", "ceph_bluestore": "Ceph"}
_DISK_NAME = re.compile(r"(sd|vd|hd|xvd)([a-z]{1,2}|X)\d*|(mmcblk|loop|r?disk)(\d+|X|N)(p\d+)?|nvme\d+n\d+(p\d+)?")


@dataclass(frozen=True)
class Target:
    path: Path  # with links resolved
    disk: Disk | None  # None for an image file

    @property
    def holds_data(self) -> bool:
        return bool(self.disk) or (self.path.exists() and self.path.stat().st_size > 0)

    def __str__(self) -> str:
        if self.disk:
            return str(self.disk)
        return f"{self.path} (a file of {size_text(self.path.stat().st_size)})" if self.holds_data else str(self.path)


@dataclass(frozen=True)
class Refusal:
    """Why a disk may not be written."""

    subject: str  # the disk, as a message names it
    reason: str  # the rest of that sentence, as in "is read-only"
    hint: str


def approve(name: str, non_removable: bool) -> Target:
    """The disk or image file that `name` stands for. Raises InputError unless it may be overwritten."""
    path = Path(os.path.realpath(expanded(name)))
    mode = path.stat().st_mode if os.path.exists(path) else None
    if mode and stat.S_ISBLK(mode):
        disk = describe_disk(path)
        if error := objection(disk, non_removable):
            raise error
        return Target(path, disk)
    if mode and not stat.S_ISREG(mode):
        raise InputError(f"--to: {name} is neither a disk nor an image file", _LIST)
    # A mistyped device must not become a file, nor may one that an earlier mistake left in /dev be taken for a card.
    if (path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm")) or (Path(name).is_symlink() and not mode):
        raise InputError(f"--to: there is no disk {name}", f"check that the card is in; {_LIST}")
    if not mode and _DISK_NAME.fullmatch(path.name):
        raise InputError(f"--to: there is no disk {name}", f"give /dev/{path.name}, or end a file's name in .img")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir() or (mode and not os.access(path, os.W_OK)):
        raise InputError(f"--to: cannot write to {path}", "name a file in a folder that you can write to")
    if user := next((user for user, file in _files_in_use() if file == str(path)), None):
        raise InputError(f"{path} is in use as {user}", "detach it first, with `losetup -d` or `swapoff`")
    return Target(path, None)


def objection(disk: Disk, non_removable: bool) -> InputError | None:
    """The error that refuses a disk, if it may not be written."""
    refusal = refusal_of(disk, non_removable)
    return InputError(f"{refusal.subject} {refusal.reason}", refusal.hint) if refusal else None


def refusal_of(disk: Disk, non_removable: bool) -> Refusal | None:
    """The gravest reason not to write to a disk. `non_removable` lifts only the last."""
    family = list(disk.family())
    mounted = [(each, place) for each in family for place in each.mounts]
    if system := next((place for _, place in mounted if _SYSTEM.fullmatch(place)), None):
        return Refusal(str(disk), f"holds the running system: {system} is on it", _LIST)
    if disk.kind == "part":
        return Refusal(disk.path, "is a partition, and an image needs a whole disk", f"give --to {disk.parent}")
    if disk.kind not in ("disk", "loop") or re.search(r"mmcblk\d+(boot\d|rpmb)$|/zram\d+$", disk.path):
        return Refusal(disk.path, f"is not a plain disk; lsblk calls it {disk.kind}", _LIST)
    for each in family:
        forget = f"`wipefs --all {each.path}`"
        if "[SWAP]" in each.mounts or each.content == "swap":
            return Refusal(str(disk), f"holds swap space, in {each.path}", f"if it is the card, swapoff and {forget}")
        if pool := "a RAID array" if each.content.endswith("raid_member") else _POOLS.get(each.content):
            return Refusal(str(disk), f"is part of {pool}", f"if it is the card, take it out of that, then {forget}")
    if stacked := next((each for each in family[1:] if each.kind != "part"), None):
        what = "LVM" if stacked.kind == "lvm" else "a RAID array" if "raid" in stacked.kind else "another device"
        return Refusal(str(disk), f"is part of {what}: {stacked.path}", f"if it is the card, close that first; {_LIST}")
    if mounted:
        places = [place for _, place in mounted]
        return Refusal(
            str(disk), f"is mounted at {', '.join(places)}", f"if it is the card: umount {shlex.join(places)}"
        )
    if not disk.size:
        return Refusal(disk.path, "has no card in it", "put the card in, and run this again")
    if disk.read_only:
        return Refusal(str(disk), "is read-only", "check the lock switch on the card or its adapter")
    if disk.sector != SECTOR:
        return Refusal(str(disk), f"has sectors of {disk.sector} bytes, and images are laid out for {SECTOR}", _LIST)
    if not disk.removable and not non_removable:
        return Refusal(str(disk), "is not removable", "if you do mean this disk, give --non-removable")
    return None


def check_room(target: Target, size: int) -> None:
    if target.disk and target.disk.size < size:
        raise InputError(
            f"{target} is too small: it has {target.disk.size:,} bytes, and the image needs {size:,}",
            "use a larger card",
        )


def _files_in_use() -> Iterator[tuple[str, str]]:
    for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
        with suppress(OSError):
            yield f"/dev/{backing.parts[3]}", os.fsdecode(backing.read_bytes()).removesuffix("\n")
    with suppress(OSError):
        for line in os.fsdecode(Path("/proc/swaps").read_bytes()).splitlines()[1:]:
            yield "swap space", line.split()[0].replace("\\040", " ")
