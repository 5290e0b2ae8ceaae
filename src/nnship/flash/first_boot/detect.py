"""Finding out which form of first boot an image takes. The wrong form would be ignored, with no screen to say so."""

import re
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from nnship.abi import Abi
from nnship.errors import InputError
from nnship.flash.fat import Fat, is_fat
from nnship.flash.first_boot.root_files import Root, find_root
from nnship.flash.image import Image
from nnship.flash.partitions import Partition
from nnship.flash.tools import Tools

CLOUD_INIT, FIRSTRUN, RSETUP, ROOT, NONE, AUTO = "cloud-init", "firstrun", "rsetup", "root", "none", "auto"
SEED_LABEL = "CIDATA"
_AS_IT_IS = "--first-boot none writes the image as it is"
_PI_OS = re.compile(r"Raspberry Pi reference|pi-gen|/usr/lib/(raspberrypi-sys-mods|raspi-config)/")


@dataclass(frozen=True)
class FirstBoot:
    form: str
    partition: Partition  # the one that takes the settings
    evidence: str
    free_bytes: int
    mount_point: str = "/boot"  # of that partition, on the board
    needs_label: bool = False
    abi: Abi | None = None  # of the userland, where the image shows it
    doubt: str | None = None


def detect(image: Image, stated: str, tools: Tools) -> FirstBoot:
    """Finds the form from the FAT partitions, and from the root if they do not tell."""
    with ExitStack() as stack:
        fats, likely = [], sorted(image.partitions, key=lambda each: not each.typed_as_fat)
        for partition in (each for each in likely if is_fat(image, each)):
            fats.append(fat := stack.enter_context(closing(Fat(image, partition, tools))))
            if (found := _from_fat(fat)) and stated in (AUTO, found.form):
                return found
        for fat in fats:
            if (found := _from_root(fat, find_root(image, tools))) and stated in (AUTO, found.form):
                return found
        if stated in (AUTO, ROOT, RSETUP):
            return _in_the_root(image, fats, find_root(image, tools))
        if not fats:
            raise InputError(f"{image.path} has no FAT partition, which {stated} needs", "leave --first-boot out")
        return _as_stated(image, stated, fats, tools)


def _from_fat(fat: Fat) -> FirstBoot | None:
    pi_os = "cmdline.txt" in fat.names and _PI_OS.search(fat.text("issue.txt") + fat.text("cmdline.txt"))
    # Both of its editions have the 64-bit kernel, and only the 32-bit one has the others.
    abi = Abi.ARMHF if pi_os and {"kernel.img", "kernel7.img", "kernel7l.img"} & fat.names else None
    if "user-data" in fat.names:
        return replace(_found(CLOUD_INIT, fat, "its FAT partition has user-data"), abi=abi)
    if fat.label.upper() == SEED_LABEL:
        return _found(CLOUD_INIT, fat, f"it has a partition labelled {SEED_LABEL}")
    return replace(_found(FIRSTRUN, fat, "it is Raspberry Pi OS, without user-data"), abi=abi) if pi_os else None


def _from_root(fat: Fat, root: Root | None) -> FirstBoot | None:
    if not root:
        return None
    if root.has("/usr/bin/cloud-init") and not root.has("/etc/cloud/cloud-init.disabled"):
        names = [f"cloud.cfg.d/{name}" for name in root.names_in("/etc/cloud/cloud.cfg.d") if name.endswith(".cfg")]
        config = re.sub("#.*", "", "\n".join(root.text(f"/etc/cloud/{name}") for name in ("cloud.cfg", *names)))

        def last(setting: str, value: str = r"""['"]?([^\s'",}]+)""") -> str | None:
            return next(reversed(re.findall(rf"\b{setting}:\s*{value}", config)), None)

        sources = last("datasource_list", r"(\[[^\]]*\]|(?:-.*\s*)+)")
        seed, label = last("seedfrom"), last("fs_label") or SEED_LABEL
        if sources is None or "NoCloud" in sources:
            if fat.label.upper() == label.upper() or (
                seed and seed.removeprefix("file://").rstrip("/") == _mount(root)
            ):
                return _found(CLOUD_INIT, fat, "its cloud-init is set to read the FAT partition")
            if not fat.label and not seed and label.upper() == SEED_LABEL:
                return replace(_found(CLOUD_INIT, fat, "its root has cloud-init"), needs_label=True)
    if "cmdline.txt" in fat.names and root.has("/usr/lib/raspberrypi-sys-mods"):
        return _found(FIRSTRUN, fat, "its root is Raspberry Pi OS's", _mount(root))
    return None


def _in_the_root(image: Image, fats: list[Fat], root: Root | None) -> FirstBoot:
    """The form for any other image: a service of ours in its root."""
    if not root:
        lacks = "an ext4 root"
    elif not root.has_unit("multi-user.target"):
        lacks = "systemd"
    elif not root.has("/usr/sbin/sshd") and not root.has("/usr/sbin/dropbear"):
        lacks = "an SSH server"
    elif fat := next((each for each in fats if "before.txt" in each.names), None):
        return _found(RSETUP, fat, "it has Radxa's before.txt")
    else:
        return FirstBoot(ROOT, root.partition, "its ext4 root has systemd and an SSH server", 0)
    raise InputError(
        f"cannot set up the first boot of {image.path}: it has neither a cloud-init that reads its FAT partition, "
        f"nor the marks of Raspberry Pi OS, nor {lacks}",
        f"if you know better, give --first-boot {CLOUD_INIT} or --first-boot {FIRSTRUN}; {_AS_IT_IS}",
    )


def _as_stated(image: Image, form: str, fats: list[Fat], tools: Tools) -> FirstBoot:
    if form == CLOUD_INIT:
        found = replace(_found(form, fats[0], "as stated"), needs_label=not fats[0].label)
    elif fat := next((fat for fat in fats if "cmdline.txt" in fat.names), None):
        found = _found(form, fat, "as stated", _mount(find_root(image, tools)))
    else:
        raise InputError(f"{image.path} has no cmdline.txt, so nothing would run firstrun.sh", _AS_IT_IS)
    return replace(found, doubt=f"nothing in the image shows that it takes {form}; if not, the settings are ignored")


def _found(form: str, fat: Fat, evidence: str, mount_point: str | None = None) -> FirstBoot:
    # Raspberry Pi OS 12 moved it, and its initramfs corrects the old path, so that one is the safer guess.
    guess = "/boot/firmware" if form == FIRSTRUN and "/boot/firmware" in fat.text("config.txt") else "/boot"
    return FirstBoot(form, fat.partition, evidence, fat.free_bytes, mount_point or guess)


def _mount(root: Root | None) -> str | None:
    found = root and re.search(r"^[^#\s]+\s+(/[\w/.-]+)\s+vfat\s", root.text("/etc/fstab"), re.M)
    return found[1].rstrip("/") if found else None
