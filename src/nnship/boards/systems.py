"""The OS images that `--os` and the setting `os` name, and a board's profile on another system than its usual one."""

from dataclasses import dataclass, replace

from nnship import versions
from nnship.boards.profile import Profile


@dataclass(frozen=True)
class System:
    """What an OS image decides. Each is as in a profile."""

    os: str
    glibc: str
    libstdcxx: str
    python: str


SYSTEMS = {
    "pi-os-11": System("Raspberry Pi OS 11", "2.31", "3.4.28", "3.9"),
    "pi-os-12": System("Raspberry Pi OS 12", "2.36", "3.4.30", "3.11"),
    "pi-os-13": System("Raspberry Pi OS 13", "2.41", "3.4.33", "3.13"),
    "debian-11": System("Debian 11", "2.31", "3.4.28", "3.9"),
    "debian-12": System("Debian 12", "2.36", "3.4.30", "3.11"),
    "debian-13": System("Debian 13", "2.41", "3.4.33", "3.13"),
    "ubuntu-18.04": System("Ubuntu 18.04", "2.27", "3.4.25", "3.6"),
    "ubuntu-20.04": System("Ubuntu 20.04", "2.31", "3.4.28", "3.8"),
    "ubuntu-22.04": System("Ubuntu 22.04", "2.35", "3.4.30", "3.10"),
    "ubuntu-24.04": System("Ubuntu 24.04", "2.39", "3.4.33", "3.12"),
    # It has several bases: Debian 12's libraries are the oldest of those, and Debian 13's Python the commonest.
    "armbian": System("Armbian on Debian 12, Ubuntu 24.04 or newer", "2.36", "3.4.30", "3.13"),
}
# By Debian's own names, the preferred one first.
DEBIAN_SUITES = {"bookworm": SYSTEMS["debian-12"], "trixie": SYSTEMS["debian-13"], "bullseye": SYSTEMS["debian-11"]}


def flags_for(system: Profile) -> str:
    """The flags that make any board's profile one for that system."""
    facts = (system.glibc, system.libstdcxx, system.python)
    same = [name for name, each in SYSTEMS.items() if (each.glibc, each.libstdcxx, each.python) == facts]
    same.sort(key=lambda name: name.startswith("pi-os") != system.os.startswith("Rasp"))
    return f"--os {same[0]}" if same else f"--glibc {system.glibc} --libstdcxx {system.libstdcxx}"


def is_older(system: Profile, than: Profile) -> bool:
    return not (versions.at_most(than.glibc, system.glibc) and versions.at_most(than.libstdcxx, system.libstdcxx))


def on_system_of(board: Profile, live: Profile) -> Profile:
    """The board with the libraries and the Python that `live` has."""
    return replace(board, os=live.os, glibc=live.glibc, libstdcxx=live.libstdcxx, python=live.python or board.python)
