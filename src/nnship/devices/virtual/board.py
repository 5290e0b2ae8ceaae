"""Starting and stopping the virtual board. Its ports are on 127.0.0.1 only."""

import json
import os
import signal
import socket
import subprocess
import tarfile
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from nnship import paths
from nnship.abi import Abi
from nnship.boards.profile import Profile
from nnship.cache import Area, locked
from nnship.devices.debian_programs import host_program
from nnship.devices.link import Access
from nnship.devices.remote import RemoteDevice
from nnship.devices.ssh.key_pairs import new_key_pair
from nnship.devices.virtual import image, systemd_root
from nnship.devices.virtual.servers import GUEST_PORTS
from nnship.devices.virtual.servers import NAMES as NAMES
from nnship.engines.engine import supervised
from nnship.errors import BuildError, DeviceError, InputError
from nnship.files import digest, write_text
from nnship.paths import expanded
from nnship.progress import SILENT, Progress

SETTING = "NNSHIP_VIRTUAL_BOARD"
CACHE = Area.VIRTUAL_BOARD.value
_READY = "nnship-virtual-board-ready"
_BOOT_SECONDS = 900
_DISK, _SYSTEMD_DISK = "disk", "disk-systemd"
_DISK_BYTES = {_DISK: 2 * 2**30, _SYSTEMD_DISK: 4 * 2**30}
_MEMORY_MB = 1024
_MOST_CORES = 8
# Hardening that makes the emulator flush its caches at every system call, or translate each program again.
FASTER = "nokaslr kpti=0 mitigations=off norandmaps init_on_alloc=0 audit=0 cryptomgr.notests"


@dataclass(frozen=True)
class Running:
    board: str
    ports: dict[str, int]  # by server
    systemd: bool = False


class VirtualBoard:
    """A virtual board. Its folder holds its disk and keys, which outlive a stop."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = expanded(folder or os.environ.get(SETTING) or paths.cache(CACHE)).resolve()
        self.ssh_config = self.folder / "ssh_config"
        self._process: subprocess.Popen[bytes] | None = None

    def running(self) -> Running | None:
        if not self._pid():
            return None
        with suppress(OSError, ValueError, TypeError):
            return Running(**json.loads((self.folder / "running.json").read_text()))
        return None

    def start(
        self, board: Profile, adb: bool = False, tied: bool = False, progress: Progress = SILENT, systemd: bool = False
    ) -> Running:
        """Boots the board with the CPU of `board`. It outlives this process unless it is `tied`.

        Once it has been started with `systemd`, it is that variant until it is erased.
        """
        systemd = systemd or (self.folder / _SYSTEMD_DISK).exists()
        if systemd and adb:
            raise InputError("the virtual board with systemd has no adb", "run `virtual --erase`, then `virtual --adb`")
        if board.abi != Abi.ARM64 or board.page_size != 4096:
            raise InputError(
                f"the virtual board is arm64 with 4 KB pages, unlike {board.name}", "choose another, such as rpi4"
            )
        qemu = host_program(image.SUITE, "qemu-system-arm", f"usr/bin/qemu-system-{Abi.ARM64.spec.qemu_arch}", progress)
        system, adbd = image.system_image(progress), image.adbd_tree(progress) if adb else None
        root = systemd_root.root_archive(progress) if systemd else None
        with locked(f"virtual-{digest(self.folder)}", progress), progress.step("Starting the virtual board"):
            if running := self.running():
                return running
            self.cut_power()
            servers = ["openssh"] if systemd else [name for name in GUEST_PORTS if adb or name != "adb"]
            running = Running(board.name, free_ports(servers), systemd)
            self._prepare(running, adbd)
            argv = [*qemu, *self._machine(board, system, running, root)]
            with (self.folder / "console.log").open("wb") as log:
                self._process = subprocess.Popen(
                    supervised(argv) if tied else argv,
                    cwd=self.folder,
                    stdin=subprocess.PIPE if tied else subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            self._wait_for_boot(self._process)
            write_text(self.folder / "running.json", json.dumps(asdict(running)))
            return running

    def stop(self) -> None:
        from nnship.devices.ssh.link import SshLink

        if self.running():
            with suppress(DeviceError):
                device = RemoteDevice("virtual", SshLink("root@virtual", Access(ssh_config=self.ssh_config)))
                device.run(["sync"], 60)
                device.close()
        self.cut_power()

    def cut_power(self) -> None:
        """Kills the board, which loses what it had not written to its disk."""
        if pid := self._pid():
            os.kill(pid, signal.SIGKILL)
            while self._pid():
                time.sleep(0.05)
        if self._process:
            self._process.communicate()
            self._process = None
        (self.folder / "running.json").unlink(missing_ok=True)

    def erase(self) -> None:
        self.cut_power()
        for disk in _DISK_BYTES:
            (self.folder / disk).unlink(missing_ok=True)

    def _pid(self) -> int | None:
        """The id of our qemu, if that process is still it."""
        with suppress(OSError, ValueError):
            pid = int((self.folder / "qemu.pid").read_text())
            if os.fsencode(self.folder / "qemu.pid") in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                return pid
        return None

    def _prepare(self, running: Running, adbd: Path | None) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (path := self.folder / _disk_of(running)).exists():
            with path.open("wb") as disk:
                disk.truncate(_DISK_BYTES[path.name])
        _make_key(self.folder / "key")
        write_text(self.folder / "known_hosts", f"nnship-virtual {_make_key(self.folder / 'host_key')}\n")
        place, ports = str(self.folder).replace("%", "%%"), running.ports
        lines = [
            *(f"Host {name}\n  Port {ports[kind]}" for name, kind in NAMES.items() if kind in ports.keys() - {"adb"}),
            "Host virtual virtual-dropbear\n  HostName 127.0.0.1\n  User pi\n  HostKeyAlias nnship-virtual",
            f'  IdentityFile "{place}/key"\n  IdentitiesOnly yes\n  UserKnownHostsFile "{place}/known_hosts"\n',
        ]
        write_text(self.ssh_config, "\n".join(lines))
        (self.folder / "settings.tar").touch(0o600)
        with tarfile.open(self.folder / "settings.tar", "w") as settings:
            settings.add(Path(__file__).with_name("boot_systemd.sh" if running.systemd else "boot.sh"), "etc/boot.sh")
            settings.add(self.folder / "host_key", "etc/ssh/host_key")
            settings.add(self.folder / "key.pub", "etc/ssh/authorized_keys")
            if adbd:
                settings.add(adbd, "opt/adbd")

    def _machine(self, board: Profile, system: Path, running: Running, root: Path | None) -> list[str]:
        forwards = "".join(f",hostfwd=tcp:127.0.0.1:{to}-:{GUEST_PORTS[name]}" for name, to in running.ports.items())
        return [
            *("-M", "virt", "-accel", "tcg,thread=single", "-cpu", board.big_core.qemu, "-m", str(_MEMORY_MB)),
            *("-smp", str(min(sum(board.cores.values()), _MOST_CORES))),
            *("-nodefaults", "-no-user-config", "-display", "none", "-serial", "file:/dev/stdout"),
            *(() if root else ("-no-reboot",)),
            *("-pidfile", str(self.folder / "qemu.pid")),
            *("-kernel", str(system / "kernel"), "-initrd", str(system / "initrd")),
            *("-append", f"console=ttyAMA0 quiet panic={0 if root else -1} {FASTER}"),
            *("-drive", f"file={_disk_of(running)},format=raw,if=virtio"),
            *("-drive", "file=settings.tar,format=raw,if=virtio,readonly=on"),
            *(("-drive", f"file={str(root).replace(',', ',,')},format=raw,if=virtio,readonly=on") if root else ()),
            # restrict: the board can reach nothing, not even this host.
            *("-netdev", f"user,id=net,restrict=on{forwards}", "-device", "virtio-net-pci,netdev=net,romfile="),
            *("-device", "virtio-rng-pci"),
        ]

    def _wait_for_boot(self, process: subprocess.Popen[bytes]) -> None:
        log, deadline = self.folder / "console.log", time.monotonic() + _BOOT_SECONDS
        try:
            while _READY not in (said := log.read_text(errors="replace")):
                if process.poll() is not None or "Kernel panic" in said or time.monotonic() > deadline:
                    raise BuildError(
                        f"the virtual board did not start: {' '.join(said.split())[:300]}",
                        f"{log} has its console; `virtual --erase` starts again with an empty disk",
                    )
                time.sleep(0.1)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def _disk_of(running: Running) -> str:
    return _SYSTEMD_DISK if running.systemd else _DISK


def free_ports(servers: list[str]) -> dict[str, int]:
    with ExitStack() as held:
        return {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in servers}


def _make_key(path: Path) -> str:
    """Makes a key pair unless it exists, and returns the public half."""
    public = Path(f"{path}.pub")
    if not public.exists():
        pair = new_key_pair()
        path.touch(0o600)
        path.write_text(pair.private)
        write_text(public, f"{pair.public}\n")
    return public.read_text().strip()
