"""The flags that say where models run, and how devices are reached."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from nnship.commands import console, lazy
from nnship.commands.checks import DAY, existing_file, integer
from nnship.commands.declarations import Flag, FlagValues
from nnship.errors import InputError

if TYPE_CHECKING:
    from nnship.boards.profile import Profile
    from nnship.workflows.fleet import Fleet
    from nnship.workflows.project import Project
    from nnship.workflows.targets import TargetSelection

_ADDRESSES = "[user@]host[:port], an ssh alias, adb:SERIAL, virtual, or an inventory's name. Repeats."
REACH = {
    "device": Flag(_ADDRESSES, ()),
    "inventory": Flag(
        "A YAML file of devices and groups.", variable="NNSHIP_INVENTORY", otherwise=lambda: lazy.inventory.NAMES[0]
    ),
    "prefix": Flag(
        "The folder of releases on the board.",
        check=lambda text: lazy.inventory.valid_prefix(text),
        otherwise=lambda: f"~/{lazy.inventory.DEFAULT_PREFIX}",
    ),
    "accept_host_key": Flag("Trust a host key that is new. A changed one is still refused.", False),
    "ssh_config": Flag("A file to read in place of ~/.ssh/config.", variable="NNSHIP_SSH_CONFIG"),
    "connect_timeout": Flag(
        "Seconds allowed for connecting.",
        check=integer(1, 3600),
        otherwise=lambda: f"the ssh config's, or else {lazy.link.CONNECT_SECONDS}",
    ),
    "parallel": Flag("Devices to work on at once.", check=integer(1, 256), fallback=lambda: lazy.fleet.Fleet.parallel),
}
LOCKING = {
    "lock_wait": Flag(
        "Seconds to wait for another job on the board.",
        check=integer(0, 7 * DAY),
        fallback=lambda: lazy.fleet.Fleet.lock_wait,
    ),
    "canary": Flag(
        "Do this many devices first, and the rest only if they pass.",
        check=integer(0, 100_000),
        fallback=lambda: lazy.fleet.Fleet.canary,
    ),
}
KEEP = {
    "keep": Flag(
        "Releases to keep on the board, with the live one.",
        check=integer(1, 1000),
        fallback=lambda: lazy.fleet.Fleet.keep,
    )
}
DEVICE = {
    **REACH,
    "device": Flag(f"emulator (the default), {_ADDRESSES}", ()),
    **LOCKING,
    **KEEP,
    "live": Flag("Use the release that is live on the device; build and deploy nothing.", False),
}
# Only for tasks that time no model.
SOFTWARE_GPU = {
    "software_gpu": Flag("Give the emulator a GPU in software, so that GpuAcc's layers and answers are checked.", False)
}


def select_targets(
    flags: FlagValues, project: "Project", devices: Sequence[str] = (), needs_boards: bool = True
) -> "TargetSelection":
    """The boards and devices that a task works on. `devices` stands in for --device, and a task may lack any flag."""
    from nnship.commands import build_flags
    from nnship.devices.inventory import EMULATOR
    from nnship.workflows.application import with_application
    from nnship.workflows.targets import TargetSelection

    devices = list(dict.fromkeys(devices or flags.get("device") or project.values.get("devices") or [EMULATOR]))
    named, live = flags.get("board", ()), flags.get("live", False)
    if live and EMULATOR in devices:
        raise InputError("--live needs a real device", "give --device, or leave --live out")
    # A real device can tell its own board.
    wanted = needs_boards and "board" in flags and not live and (named or project.boards or EMULATOR in devices)
    if not wanted and build_flags.profile_changes(flags):
        raise InputError(
            "--os, --glibc, --libstdcxx, --unpatched and --with adjust a profile, and none is in use",
            "give --board, without --live",
        )
    boards = build_flags.chosen_boards(flags, project) if wanted else []
    if EMULATOR in devices and build_flags.wants_all(named, project):
        for board in [board for board in boards if board.emulator_cpu is None]:
            console.warn(f"Skipping {board.name}, which the emulator cannot run")
            boards.remove(board)
    if software_gpu := flags.get("software_gpu", False):
        boards = _for_the_software_gpu(boards, devices, build_flags.wants_all(named, project))
    options = with_application(build_flags.build_options(flags), build_flags.application(flags, project))
    fleet = lazy.fleet.Fleet() if devices == [EMULATOR] else _fleet(flags, project)
    fleet.inventory.select([name for name in devices if name != EMULATOR])  # a bad address costs no build
    return TargetSelection(boards, devices, options, fleet, live, project.components, software_gpu=software_gpu)


def _for_the_software_gpu(boards: Sequence["Profile"], devices: Sequence[str], are_all: bool) -> list["Profile"]:
    from nnship.devices.inventory import EMULATOR
    from nnship.devices.software_gpu import with_gpu

    if EMULATOR not in devices:
        raise InputError("--software-gpu is for the emulator, and a device uses its own GPU", "leave one of them out")
    return [with_gpu(board) for board in boards if not are_all or "GpuAcc" in board.backends]


def _fleet(flags: FlagValues, project: "Project") -> "Fleet":
    from nnship.commands import prompts
    from nnship.devices.inventory import Inventory, find_inventory, load_inventory
    from nnship.devices.link import Access
    from nnship.workflows.fleet import Fleet

    # The two files are looked for only here, since a run on the emulator needs neither.
    path = existing_file("inventory", flags["inventory"]) or find_inventory(project.folder)
    inventory = load_inventory(path) if path else Inventory()
    if len(flags.get("board", ())) == 1:  # a flag wins over a file
        inventory = replace(inventory, devices={key: replace(e, board=None) for key, e in inventory.devices.items()})
    access = Access(
        flags["connect_timeout"], flags["accept_host_key"], existing_file("ssh-config", flags["ssh_config"])
    )
    return Fleet(inventory, access, prompts.asker, **flags.given_among(("prefix", "parallel", *LOCKING, *KEEP)))
