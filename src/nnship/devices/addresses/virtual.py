"""The virtual board's addresses: [user@]virtual, and a variant for each of its other servers."""

from dataclasses import replace
from pathlib import Path

from nnship.devices.addresses.adb import AdbAddress
from nnship.devices.addresses.ssh import SshAddress
from nnship.devices.link import Access, Link
from nnship.devices.virtual.servers import NAMES
from nnship.errors import DeviceError
from nnship.progress import Progress


class VirtualAddress(SshAddress):
    """An alias in the virtual board's own ssh config, or the name of its adbd."""

    host_names = tuple(NAMES)

    def open_link(self, access: Access, host_key: str | None, identity: Path | None, progress: Progress) -> Link:
        from nnship.devices.virtual.board import VirtualBoard

        board, server = VirtualBoard(), NAMES[self.destination.host]
        if not (running := board.running()):
            raise DeviceError("the virtual board is not running", "run `virtual`")
        if server not in running.ports and running.systemd:
            raise DeviceError(f"the virtual board with systemd has no {server}", "use --device virtual")
        if server not in running.ports:
            raise DeviceError("the virtual board has no adb", "run `virtual --stop`, then `virtual --adb`")
        if server == "adb":
            adbd = AdbAddress(self.text, serial=f"127.0.0.1:{running.ports[server]}")
            return adbd.open_link(access, host_key, identity, progress)
        return super().open_link(replace(access, ssh_config=board.ssh_config), host_key, identity, progress)
