"""An application's own commands, run on the board inside a release: its health check and its restart."""

from pathlib import Path
from shlex import quote

from nnship.bundle.application import ShippedApplication
from nnship.devices.device import describe_signal
from nnship.devices.releases.extras import environment
from nnship.devices.remote import RemoteDevice
from nnship.devices.scripts import load_script
from nnship.errors import CheckError
from nnship.text import printable

_BYTES_KEPT = 4000
_LINES_SHOWN = 12


def check_health(device: RemoteDevice, folder: str, application: ShippedApplication) -> None:
    _run(device, folder, application, "health", application.health)


def restart(device: RemoteDevice, folder: str, application: ShippedApplication) -> None:
    _run(device, folder, application, "restart", application.restart)


def stop_leftovers(device: RemoteDevice, folder: str) -> int:
    """Ends what a release's restart command left running, and returns how many processes that was."""
    script = f"folder={quote(folder)}\n{load_script(Path(__file__).with_name('leftovers.sh'))}"
    return int(device.script(script, "stop the earlier release's programs"))


def _run(device: RemoteDevice, folder: str, application: ShippedApplication, setting: str, command: str) -> None:
    """Runs a command in a release. It sets the environment itself, since env.sh is wrong while that is staged."""
    tail = bytearray()

    def keep(data: bytes) -> None:
        tail[:] = (tail + data)[-_BYTES_KEPT:]

    enter = f'cd {quote(folder)} || exit\n{environment(folder, application)}exec sh -ec "$1" 2>&1'
    code = device.stream(["sh", "-c", enter, "sh", command], application.timeout, keep, keep)
    if code == 0:
        return
    hint = f"mend {application.name}, or `application.{setting}` in nnship.yaml"
    if code is None:
        cause = f"it had not finished after {application.timeout} s"
        hint = "raise `application.timeout`; a program that it leaves running must send its output elsewhere"
    else:
        cause = f"it died of {describe_signal(code - 128)}" if 128 < code < 192 else f"exit code {code}"
    printed = [f"| {printable(line.expandtabs())}" for line in tail.decode(errors="replace").splitlines()]
    heading = f"the {setting} command of {application.name} failed on {device.name}: {cause}"
    raise CheckError("\n  ".join([heading, *printed[-_LINES_SHOWN:]]), hint)
