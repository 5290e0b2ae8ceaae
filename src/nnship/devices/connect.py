"""From an address to a device."""

from dataclasses import replace

from nnship.devices.adb import AdbLink
from nnship.devices.inventory import Entry
from nnship.devices.link import Access
from nnship.devices.remote import RemoteDevice
from nnship.devices.ssh.link import SshLink
from nnship.devices.virtual.board import NAMES, VirtualBoard
from nnship.errors import DeviceError
from nnship.progress import SILENT, Progress


def connect(entry: Entry, access: Access, progress: Progress = SILENT) -> RemoteDevice:
    address = entry.address
    if server := NAMES.get(address.rpartition("@")[2]):
        board = VirtualBoard()
        running = board.running()
        if not running or server not in running.ports:
            state, flag = ("has no adb", " --stop`, then `virtual --adb") if running else ("is not running", "")
            raise DeviceError(f"the virtual board {state}", f"run `virtual{flag}`")
        access = replace(access, ssh_config=board.ssh_config)
        address = f"adb:127.0.0.1:{running.ports[server]}" if server == "adb" else address
    if address.startswith("adb:"):
        return RemoteDevice(entry.name, AdbLink(address.removeprefix("adb:"), access, progress))
    return RemoteDevice(entry.name, SshLink(address, access, entry.host_key, entry.identity))
