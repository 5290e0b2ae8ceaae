"""The virtual board's larger variant: Debian with systemd, Python, sudo and dpkg, on a disk that lasts."""

import re
import shutil
import tarfile
from pathlib import Path

from nnship.cache import Area, cached_folder
from nnship.devices.virtual.image import ABI, SUITE
from nnship.engines.debian_root import compile_python_library, unpack_root
from nnship.files import digest
from nnship.progress import Progress

_PYTHON = "3.11"
_PACKAGES = (
    *("base-files", "bash", "coreutils", "dash", "dbus", "diffutils", "dpkg", "findutils", "grep", "gzip", "hostname"),
    *("init-system-helpers", "libc-bin", "libpam-systemd", "libstdc++6", "login", "mount", "openssh-server", "passwd"),
    *("perl-base", "procps", "python3", "sed", "sudo", "systemd-sysv", "tar", "util-linux"),
)
_LEFT_OUT = re.compile(r"^usr/share/(doc|man|info|locale|i18n|lintian)/|/gconv/|^etc/init\.d/")
_SESSION = "session required pam_unix.so\n"
# What the packages' scripts and a board's first boot would have made.
_FILES = {
    "etc/hostname": "virtual\n",
    "etc/hosts": "127.0.0.1 localhost virtual\n",
    "etc/machine-id": "",
    "etc/default/locale": "LANG=C.UTF-8\n",
    "etc/environment": "",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
    **{f"etc/pam.d/common-{kind}": f"{kind} required pam_unix.so\n" for kind in ("auth", "account", "password")},
    "etc/pam.d/common-session": f"{_SESSION}session optional pam_systemd.so\n",
    "etc/pam.d/common-session-noninteractive": _SESSION,
    "etc/pam.d/sshd": "@include common-auth\n@include common-account\n@include common-session\n",
    "etc/sysusers.d/board.conf": "u pi 1000 - /home/pi /bin/bash\nm pi adm\nm pi video\nu sshd - - /run/sshd\n",
    "etc/sudoers.d/pi": "pi ALL=(ALL) NOPASSWD: ALL\n",
    "var/lib/systemd/linger/pi": "",  # as on a card that `flash` wrote
    "etc/ssh/sshd_config": (
        "HostKey /etc/ssh/host_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nUsePAM yes\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\nMaxStartups 100\n"
    ),
    # Emulated vector and crypto instructions are slower than plain code.
    "etc/default/ssh": "OPENSSL_armcap=0\n",
    # An emulator on a busy host is slower than systemd allows for.
    "etc/systemd/system.conf.d/slow.conf": "[Manager]\nDefaultTimeoutStartSec=900\n",
    "etc/systemd/system/service.d/slow.conf": "[Service]\nWatchdogSec=0\n",
    "etc/systemd/system/ready.service": (
        "[Unit]\nAfter=ssh.service systemd-logind.service systemd-user-sessions.service\n"
        "[Service]\nType=oneshot\nExecStart=sh -c 'echo nnship-virtual-board-ready >/dev/console'\n"
    ),
    "var/lib/dpkg/info/format": "1\n",
}
_FOLDERS = ("dev", "proc", "sys", "run", "tmp", "opt", "var/opt", "home/pi", "var/log/journal", "var/lib/dpkg/updates")
_ENABLED = ("/lib/systemd/system/ssh.service", "/etc/systemd/system/ready.service")
_MASKED = ("getty.target", "systemd-firstboot.service", "systemd-journal-catalog-update.service", "timers.target")
_MODES = {"tmp": 0o1777, "var/tmp": 0o1777, "usr/bin/sudo": 0o4755, "etc/sudoers": 0o440, "etc/sudoers.d/pi": 0o440}


def root_archive(progress: Progress) -> Path:
    """A tar of the whole system, which boot_systemd.sh unpacks on the board's disk."""

    def fill(folder: Path) -> None:
        with progress.step("Making the virtual board's system with systemd and Python from Debian's packages"):
            _make(root := folder / "root")
            with tarfile.open(folder / "root.tar", "w", format=tarfile.GNU_FORMAT) as archive:
                archive.add(root, ".", filter=_as_roots)
            shutil.rmtree(root)

    key = digest([SUITE, _PACKAGES, _LEFT_OUT.pattern, _FILES, _FOLDERS, _ENABLED, _MASKED, _MODES])
    return cached_folder(Area.DEVICE_TOOLS.path(f"systemd-{key}"), fill, progress) / "root.tar"


def _make(root: Path) -> None:
    status = unpack_root(root, SUITE, _PACKAGES, ABI, _LEFT_OUT)
    compile_python_library(root, SUITE, _PYTHON)
    # dpkg knows the packages, so that it can judge what a .deb depends on, but not their files.
    lists = {}
    for package in status.strip().split("\n\n"):
        name = re.findall(r"^Package: (\S+)", package, re.M)[0]
        lists[f"var/lib/dpkg/info/{name}{f':{ABI}' if 'Multi-Arch: same' in package else ''}.list"] = ""
    for name, text in (_FILES | lists | {"var/lib/dpkg/status": status}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    wanted = root / "etc/systemd/system/multi-user.target.wants"
    for folder in (wanted, *(root / name for name in _FOLDERS)):
        folder.mkdir(parents=True, exist_ok=True)
    for unit in _ENABLED:
        (wanted / Path(unit).name).symlink_to(unit)
    for unit in _MASKED:
        (wanted.parent / unit).symlink_to("/dev/null")
    # dpkg tries to remove each folder of a package that no other package owns, such as /usr/bin.
    folders = (f"/{path.relative_to(root)}\n" for path in sorted(root.rglob("*")) if path.is_dir())
    (root / "var/lib/dpkg/info/base-files.list").write_text("".join(["/.\n", *folders]))


def _as_roots(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.mode = _MODES.get(entry.name.removeprefix("./"), 0o755 if entry.mode & 0o100 else 0o644)
    return entry
