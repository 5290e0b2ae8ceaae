"""Debian roots for the tests of first boot, made from Debian's packages and kept in the cache."""

import compileall
import inspect
import os
import py_compile
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from nnship import paths
from nnship.cache import cached_folder
from nnship.devices.debian_programs import CACHE, host_program
from nnship.devices.virtual import image
from nnship.devices.virtual.board import FASTER
from nnship.engines.containers import HOST_ARCHITECTURE
from nnship.engines.engine import supervised
from nnship.files import digest
from nnship.progress import SILENT

_BASE = (
    *("base-files", "base-passwd", "bash", "coreutils", "dash", "grep", "gzip", "hostname", "libc-bin", "login"),
    *("mount", "openssh-server", "passwd", "sed", "sudo", "systemd", "tar", "util-linux"),
)
_BOOTING = (
    *(*_BASE, "bsdutils", "busybox", "cloud-init", "e2fsprogs", "findutils", "libstdc++6", "netplan.io"),
    *("systemd-sysv", "udev", "systemd-resolved"),
)
DEBIAN_12 = ("bookworm", _BOOTING)
DEBIAN_13_WITH_DROPBEAR = (
    "trixie",
    (
        *(name for name in _BASE if name != "openssh-server"),
        *("busybox", "dropbear", "findutils", "libstdc++6", "python3", "systemd-sysv", "udev"),
    ),
)
_LEFT_OUT = re.compile(r"^usr/share/(doc|man|info|locale|i18n|perl)|/gconv/|/perl|/hwdb\.d/|^etc/init\.d/")
_MODULES = ("virtio_pci", "virtio_blk", "virtio_net", "virtio-rng", "ext4", "vfat", "nls_cp437", "nls_ascii")
_INIT = """#!/busybox sh
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda2 /root || /busybox mount -t ext4 /dev/vda1 /root
exec /busybox switch_root /root /sbin/init
"""
# What the packages' own scripts would have made. As on Raspberry Pi OS, SSH is off and user 1000 cannot log in.
_FILES = {
    "etc/hostname": "raspberrypi\n",
    "etc/hosts": "127.0.0.1\tlocalhost\n127.0.1.1\traspberrypi\n",
    "etc/machine-id": "",
    "etc/fstab": "/dev/vda2 / ext4 defaults 0 0\n/dev/vda1 /boot/firmware vfat x-systemd.device-timeout=900 0 0\n",
    **{f"etc/pam.d/common-{kind}": f"{kind} required pam_unix.so\n" for kind in ("auth", "account", "password")},
    **{f"etc/pam.d/common-session{kind}": "session required pam_unix.so\n" for kind in ("", "-noninteractive")},
    "etc/systemd/network/90-wired.network": "[Match]\nName=e*\n[Network]\nDHCP=ipv4\nLinkLocalAddressing=no\n",
    # netplan finds its library through the loader's cache, which the first boot makes.
    **{
        f"etc/systemd/system/{name}.service.d/cache.conf": "[Service]\nExecStartPre=/sbin/ldconfig\n"
        for name in ("cloud-init-local", "kernel-command-line", "nnship-first-boot")
    },
    # An emulator on a busy host is slower than systemd allows for. The radio, though, will never come.
    "etc/systemd/system.conf.d/slow.conf": "[Manager]\nDefaultTimeoutStartSec=900\nDefaultDeviceTimeoutSec=10\n",
    # As on Ubuntu for the Pi. No other source of settings is asked.
    "etc/cloud/cloud.cfg.d/99-card.cfg": "datasource_list: [NoCloud]\ndatasource: {NoCloud: {fs_label: system-boot}}\n",
    "etc/cloud/cloud.cfg.d/99-absent.cfg": "grub_dpkg: {enabled: false}\n",
    "etc/default/locale": "LANG=C.UTF-8\n",
}
_ACCOUNTS = {
    "passwd": "sshd:*:100:65534::/run/sshd:/usr/sbin/nologin\npi:*:1000:1000::/home/pi:/usr/sbin/nologin\n",
    "group": "pi:*:1000:\n",
}
_ENABLED = {
    "multi-user.target": ("systemd-networkd",),
    "cloud-init.target": ("cloud-init-local", "cloud-init", "cloud-config", "cloud-final"),
}
_MASKED = (
    "getty-static",
    "ldconfig",
    "systemd-journal-catalog-update",
    "systemd-networkd-wait-online",
    "serial-getty@",
    "getty@",
)


def native_root():
    """For this host's own architecture, to be copied and entered with chroot."""
    return _cached("native", lambda folder: _unpack(folder, _BASE, HOST_ARCHITECTURE))


def arm64_system(tools, change=None, system=DEBIAN_12):
    """A folder with Debian 12's `kernel` and `initrd`, and the system's `root.ext4` after any `change`."""
    suite, packages = system

    def fill(folder):
        root, early = folder / "root", folder / "early"
        _unpack(root, packages, "arm64", suite)
        if change:
            change(root)
        elif sys.version_info[:2] == (3, 11):  # Debian 12's own; the emulator would take minutes over this
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            for library in root.glob("usr/lib/python3*"):
                compileall.compile_dir(library, quiet=2, stripdir=str(root), prependdir="/", invalidation_mode=mode)
        as_root = ["unshare", "--map-root-user"] if os.geteuid() else []
        tools.run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "root.ext4", "700M", prefix=as_root)
        for name in ("dev", "root", "lib"):
            (early / name).mkdir(parents=True)
        shutil.copy(root / "usr/bin/busybox", early)
        for name in ("ld-linux-aarch64.so.1", "libc.so.6", "libresolv.so.2"):
            shutil.copy(root / "usr/lib/aarch64-linux-gnu" / name, early / "lib")
        (early / "init").write_text(_INIT)
        (early / "init").chmod(0o755)
        image.unpack_kernel(folder, early / "modules", ("crc32c_generic", *_MODULES))
        (folder / "initrd").write_bytes(b"".join(image.cpio(early)))
        shutil.rmtree(root)
        shutil.rmtree(early)

    return _cached(f"arm64-{digest([inspect.getsource(change), system])}" if change else "arm64", fill)


def as_armbian(root):
    """With what Armbian's build adds: root's public password, a wizard behind an automatic login, and a first run."""
    shutil.rmtree(root / "etc/systemd/system/cloud-init.target.wants")
    for name in ("usr/bin/cloud-init", "usr/lib/systemd/system-generators/cloud-init-generator"):
        (root / name).unlink()
    units, wanted = root / "etc/systemd/system", root / "etc/systemd/system/multi-user.target.wants"
    keys = "rm -f /etc/ssh/ssh_host*; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key"
    files = {
        "etc/fstab": "/dev/vda1 / ext4 defaults 0 1\n",
        "root/.not_logged_in_yet": "",
        "etc/systemd/system/serial-getty@.service.d/override.conf": "[Service]\nExecStart=-agetty --autologin root\n",
        "etc/systemd/system/armbian-firstrun.service": (
            f'[Unit]\nBefore=ssh.service\n[Service]\nType=oneshot\nExecStart=/bin/sh -c "{keys}"\n'
        ),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (wanted / "armbian-firstrun.service").symlink_to("../armbian-firstrun.service")
    for name in ("ssh", "systemd-resolved"):
        (wanted / f"{name}.service").symlink_to(f"/lib/systemd/system/{name}.service")
    (units / "dbus-org.freedesktop.resolve1.service").symlink_to("/lib/systemd/system/systemd-resolved.service")
    for name in ("passwd", "shadow", "group"):
        lines = [line for line in (root / "etc" / name).read_text().splitlines(True) if not line.startswith("pi:")]
        (root / "etc" / name).write_text("".join(lines).replace("root:*:19000", "root:$1$armbian$public:0"))


def with_dropbear(root):
    """One partition, and Dropbear as its package's script leaves it: enabled, with a host key of the image's own."""
    shutil.rmtree(root / "etc/systemd/system/cloud-init.target.wants")
    (root / "etc/fstab").write_text("/dev/vda1 / ext4 defaults 0 0\n")
    (root / "etc/shells").write_text("/bin/sh\n/bin/bash\n")
    (root / "etc/dropbear").mkdir(exist_ok=True)
    key = root / "etc/dropbear/dropbear_ed25519_host_key"
    keygen = host_program("trixie", "dropbear-bin", "usr/bin/dropbearkey", SILENT)
    subprocess.run([*keygen, "-t", "ed25519", "-f", key], check=True, capture_output=True)
    wanted = root / "etc/systemd/system/multi-user.target.wants"
    (wanted / "dropbear.service").symlink_to("/usr/lib/systemd/system/dropbear.service")


@contextmanager
def booted(system, card, command_line, port):
    """A board that stops instead of rebooting. It can reach nothing; only its SSH port is reached, on 127.0.0.1."""
    argv = [
        *host_program(image.SUITE, "qemu-system-arm", "usr/bin/qemu-system-aarch64", SILENT),
        *("-M", "virt", "-accel", "tcg,thread=single", "-cpu", "cortex-a72", "-m", "1024"),
        *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-serial", "file:/dev/stdout"),
        *("-kernel", str(system / "kernel"), "-initrd", str(system / "initrd")),
        *("-append", f"{command_line} console=ttyAMA0 quiet panic=-1 net.ifnames=0 {FASTER}"),
        *("-drive", f"file={card},format=raw,if=virtio", "-device", "virtio-rng-pci"),
        *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"),
        *("-device", "virtio-net-pci,netdev=net,romfile="),
    ]
    with (
        card.with_suffix(".console").open("ab") as log,
        subprocess.Popen(
            supervised(argv), stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        ) as qemu,
    ):
        yield qemu


def _cached(name, fill):
    key = digest([_BOOTING, _LEFT_OUT.pattern, _MODULES, _INIT, _FILES, _ACCOUNTS, _ENABLED, _MASKED])
    return cached_folder(paths.cache(CACHE, f"first-boot-{name}-{key}"), fill)


def _unpack(root: Path, packages, architecture, suite=image.SUITE):
    image.unpack_userland(root, packages, _LEFT_OUT, architecture, suite)
    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name, added in _ACCOUNTS.items():
        listed = (root / f"usr/share/base-passwd/{name}.master").read_text() + added
        (root / "etc" / name).write_text(listed.replace(":*:", ":x:"))
    names = [line.partition(":")[0] for line in (root / "etc/passwd").read_text().splitlines()]
    (root / "etc/shadow").write_text("".join(f"{name}:*:19000::::::\n" for name in names))
    if "openssh-server" in packages:
        shutil.copy(root / "usr/share/openssh/sshd_config", root / "etc/ssh")
    shutil.copy(root / "usr/share/libc-bin/nsswitch.conf", root / "etc")
    for name in ("boot/firmware", "home/pi", "run/sshd", "tmp"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, mode in (("tmp", 0o1777), ("usr/bin/sudo", 0o4755), ("etc/sudoers", 0o440), ("etc/shadow", 0o600)):
        (root / name).chmod(mode)
    units = root / "etc/systemd/system"
    for target, names in _ENABLED.items():
        (units / f"{target}.wants").mkdir(parents=True, exist_ok=True)
        for name in names:
            (units / f"{target}.wants/{name}.service").symlink_to(f"/lib/systemd/system/{name}.service")
    for name in _MASKED:
        (units / f"{name}.service").symlink_to("/dev/null")
