"""An application's service on a board: a unit of the account's own systemd, or for root of the system's."""

import re
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

from nnship.bundle.application import ShippedApplication
from nnship.bundle.launch import unit_text
from nnship.devices.inventory import DEFAULT_PREFIX
from nnship.devices.remote import RemoteDevice
from nnship.devices.scripts import load_script
from nnship.errors import DeviceError
from nnship.files import digest
from nnship.results.applications import ServiceState

_UNITS, _START = Path(__file__).with_name("units.sh"), Path(__file__).with_name("start_service.sh")
_INSPECT = """user=$(id -un); echo "User=$user"; echo "Uid=$uid"; echo "Home=$HOME"
[ $scope = system ] || [ -e "/var/lib/systemd/linger/$user" ] && echo Lingers=yes
for unit in $own; do show $unit; done 2>/dev/null; true"""
# The account's systemd may take a moment to start once it lingers.
_LINGER = """[ -e "/var/lib/systemd/linger/$(id -un)" ] || loginctl --no-ask-password enable-linger "$uid" || exit 0
echo Lingers=yes; tries=0
until ctl show -p Version; do tries=$((tries + 1)); [ $tries -lt 60 ] || exit 0; sleep 1; done"""


@dataclass(frozen=True)
class Started:
    state: ServiceState
    stayed_up: bool
    watched: int  # seconds
    began: str  # as `journalctl --since` takes it


class Systemd:
    """A board's systemd, as far as one prefix is concerned."""

    def __init__(self, device: RemoteDevice, prefix: str, facts: dict[str, str]) -> None:
        self.device, self.prefix, self._facts = device, prefix, facts
        self.user, self.uid = facts["User"], facts["Uid"]
        self.is_system = self.uid == "0"

    @classmethod
    def find(cls, device: RemoteDevice, prefix: str) -> "Systemd | None":
        facts = _ask(device, prefix, f"[ -d /run/systemd/system ] || exit 0\n{_INSPECT}", "ask systemd")
        return cls(device, prefix, facts) if "Uid" in facts else None

    @property
    def installed_unit(self) -> str | None:
        return self._facts.get("Unit")

    def state(self, application: ShippedApplication) -> ServiceState:
        """The service as it was when this was last asked or changed."""
        facts = self._facts
        active, pid = facts.get("ActiveState"), int(facts.get("MainPID") or 0)
        state = {"active": "running", "activating": "restarting", "failed": "failed"}.get(active or "", "stopped")
        return {
            "unit": self.installed_unit or unit_name(application, self.prefix, facts["Home"]),
            "scope": "system" if self.is_system else "user",
            "state": state if self.installed_unit else "not installed",
            "restarts": int(facts.get("NRestarts") or 0),
            "pid": pid or None,
            "since": facts.get("ExecMainStartTimestamp") if pid else None,
            "starts_at_boot": "Lingers" in facts and facts.get("UnitFileState") == "enabled",
        }

    def require_lingering(self, application: ShippedApplication) -> None:
        """Without it, an account's services end with its last session, and do not start at boot."""
        if self.is_system or ("Lingers" in self._facts and "ActiveState" in self._facts):
            return
        answer = _ask(self.device, self.prefix, _LINGER, "ask systemd")
        if "Lingers" not in answer:
            raise DeviceError(
                f"the service of {application.name} would stop whenever {self.user} logs out of {self.device.name}",
                f"one step needs root, once; on the board, run: sudo loginctl enable-linger {quote(self.user)}",
            )
        if "Version" not in answer:
            raise DeviceError(
                f"{self.device.name} runs no systemd for {self.user}",
                "install libpam-systemd there and reboot; or deploy as root, which gets a system unit",
            )
        self._facts["Lingers"] = "yes"

    def start(self, application: ShippedApplication, seconds: int) -> Started:
        """Installs the unit if need be, starts the service afresh from `current`, and watches it."""
        values = {
            "name": application.name.replace("+", "_"),
            "unit": unit_name(application, self.prefix, self._facts["Home"]),
            "text": prefix_unit(application, self.prefix, self.is_system).rstrip("\n"),
            "seconds": str(seconds),
        }
        script = "".join(f"{name}={quote(value)}\n" for name, value in values.items()) + load_script(_START)
        self._facts |= (now := _ask(self.device, self.prefix, script, "start the service"))
        stayed_up = now["FirstPID"] != "0" and (now["MainPID"], now["ActiveState"]) == (now["FirstPID"], "active")
        return Started(self.state(application), stayed_up, int(now.get("Watched", 0)), f"@{now['Began']}")

    def remove(self) -> bool:
        """Stops the prefix's service and removes its unit. Tells whether it had one."""
        if not self._facts.pop("Unit", None):
            return False
        _ask(self.device, self.prefix, "for unit in $own; do remove $unit || exit 1; done", "stop the service")
        return True


def unit_name(application: ShippedApplication, prefix: str, home: str) -> str:
    usual = prefix == f"{home.rstrip('/')}/{DEFAULT_PREFIX}"
    return f"nnship-{application.name.replace('+', '_')}{'' if usual else f'-{digest(prefix)[:6]}'}.service"


def prefix_unit(application: ShippedApplication, prefix: str, system: bool) -> str:
    # A backslash at the end of a comment would join the next line to it.
    return f"# nnship: {prefix}/\n" + unit_text(application.name, f"{prefix}/current", log_identifier(prefix), system)


def log_identifier(prefix: str) -> str:
    """The mark on each line that the service prints. journald cannot tell the unit of a process that has ended."""
    return f"nnship-{digest(prefix)[:6]}"


def _ask(device: RemoteDevice, prefix: str, script: str, doing: str) -> dict[str, str]:
    printed = device.script(f"prefix={quote(prefix)}\n{load_script(_UNITS)}\n{script}", doing)
    return dict(re.findall(r"^(\w+)=(.*)$", printed.decode(errors="replace"), re.M))
