"""The virtual board's kernel and root file system, made from Debian's packages with no root."""

import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from nnship.abi import Abi
from nnship.cache import Area, cached_folder
from nnship.debian.loader import is_library, loader_command
from nnship.engines.debian_root import unpack_root
from nnship.engines.packages import DebianPackages
from nnship.files import digest
from nnship.progress import Progress

SUITE = "bookworm"
ABI = Abi.ARM64
_ADBD_SUITE = "trixie"  # the first with an adbd
_ADBD = "usr/lib/android-sdk/platform-tools/adbd"
_LAYOUT = 1  # raise it when the cached folders change shape
_KERNEL = f"linux-image-cloud-{ABI.spec.debian_arch}"
_PACKAGES = (
    *("base-files", "busybox", "coreutils", "dash", "dropbear-bin", "e2fsprogs", "grep", "gzip"),
    *("libstdc++6", "openssh-server", "tar"),
)
_MODULES = ("virtio_pci", "virtio_blk", "virtio_net", "virtio-rng", "crc32c_generic", "ext4")
_LEFT_OUT = re.compile(r"^usr/share/|/gconv/|/perl|/systemd/|^usr/bin/(perl|dpkg)")
_INIT = '#!/bin/sh\nfor module in /modules/*; do busybox insmod "$module"; done\n' + (
    "busybox mount -t devtmpfs dev /dev\ntar -xf /dev/vdb -C / --no-same-owner\nexec sh /etc/boot.sh\n"
)


def system_image(progress: Progress) -> Path:
    """A folder with `kernel` and `initrd`. The system lives in memory, and boots /etc/boot.sh from a tar on vdb."""

    def fill(folder: Path) -> None:
        with progress.step("Making the virtual board's system from Debian's packages"):
            root = folder / "root"
            unpack_userland(root, _PACKAGES, _LEFT_OUT)
            unpack_kernel(folder, root / "modules", _MODULES)
            (root / "init").write_text(_INIT)
            (root / "init").chmod(0o755)
            with (folder / "initrd").open("wb") as file:
                file.writelines(cpio(root))
            shutil.rmtree(root)

    key = digest([SUITE, _PACKAGES, _MODULES, _INIT, _LAYOUT])
    return cached_folder(Area.DEVICE_TOOLS.path(f"system-{key}"), fill, progress)


def adbd_tree(progress: Progress) -> Path:
    """adbd with its own libraries, to be put at /opt/adbd. It must never run on the host."""

    def add_start_script(folder: Path) -> None:
        argv = [*loader_command(folder, "/opt/adbd", ABI.spec.machine), f"/opt/adbd/{_ADBD}"]
        (folder / "start.sh").write_text(f"exec {shlex.join(argv)}\n")

    packages = DebianPackages(_ADBD_SUITE, ["adbd"], ABI, keep=lambda path: path == _ADBD or is_library(path))
    folder = Area.DEVICE_TOOLS.path(f"adbd-{digest([_ADBD_SUITE, _LAYOUT])}")
    return packages.cached(folder, "Fetching Debian's adbd", progress, add_start_script)


def unpack_userland(
    root: Path, packages: Sequence[str], left_out: re.Pattern[str], architecture: str = ABI, suite: str = SUITE
) -> None:
    """Unpacks a root to boot: the packages and all that they depend on, with a merged /usr. No script is run."""
    unpack_root(root, suite, packages, architecture, left_out)


def unpack_kernel(folder: Path, modules: Path, names: Sequence[str]) -> None:
    """Leaves `kernel` in `folder`, and the modules in `modules`, numbered in the order to load them."""
    unpacked = folder / "unpacked"
    DebianPackages(SUITE, [_KERNEL], ABI, keep_package=lambda file: file.startswith("linux-image")).unpack(unpacked)
    next(unpacked.glob("boot/vmlinuz-*")).rename(folder / "kernel")
    available = {path.stem.replace("-", "_"): path for path in unpacked.rglob("*.ko")}
    modules.mkdir()

    def add(name: str) -> None:
        """Adds a module after those that it needs. One that is not a file is built in, or already added."""
        if path := available.pop(name.replace("-", "_"), None):
            depends = re.search(rb"\0depends=([^\0]*)", path.read_bytes())
            for other in depends[1].decode().split(",") if depends else ():
                add(other)
            path.rename(modules / f"{len(os.listdir(modules)):02d}-{path.name}")

    for name in names:
        add(name)
    shutil.rmtree(unpacked)


def cpio(root: Path) -> Iterator[bytes]:
    """An archive of `root` in the kernel's "newc" format, with every file owned by root."""

    def entry(number: int, name: str, mode: int, data: bytes = b"") -> bytes:
        fields = (number, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name.encode()) + 1, 0)
        header = f"070701{''.join(f'{field:08x}' for field in fields)}{name}\0".encode()
        return header + bytes(-len(header) % 4) + data + bytes(-len(data) % 4)

    for number, path in enumerate(sorted(root.rglob("*")), 1):
        name = str(path.relative_to(root))
        if path.is_symlink():
            yield entry(number, name, stat.S_IFLNK | 0o777, os.fsencode(os.readlink(path)))
        elif path.is_dir():
            yield entry(number, name, stat.S_IFDIR | 0o755)
        else:
            yield entry(number, name, path.stat().st_mode, path.read_bytes())
    yield entry(0, "TRAILER!!!", 0)
