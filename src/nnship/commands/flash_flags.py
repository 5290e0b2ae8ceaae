"""The flags of `flash`, and what they ask for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnship.commands import lazy
from nnship.commands.checks import DAY, existing_file, integer
from nnship.commands.declarations import Flag, FlagValues, spelling
from nnship.commands.device_flags import REACH
from nnship.commands.flag_sets import APPLICATION, BUNDLE, PROFILE
from nnship.commands.frame import Call
from nnship.errors import InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.flash.cards import FirstBootOptions
    from nnship.flash.first_boot.settings import Wifi
    from nnship.flash.guard import Target
    from nnship.flash.source import ImageChoice
    from nnship.progress import Progress
    from nnship.workflows.flash import Questions


def _first_boot_form(name: str) -> object:
    detect = lazy.detect
    forms = (detect.AUTO, detect.CLOUD_INIT, detect.FIRSTRUN, detect.RSETUP, detect.ROOT, detect.NONE)
    return lazy.schema.one_of(forms, "form", {"cloudinit": detect.CLOUD_INIT, "firstrun.sh": detect.FIRSTRUN})(name)


def _is_empty(value: object) -> bool:
    return value == "" or (isinstance(value, list) and "" in value)


def _unless_empty(flag: Flag) -> Flag:
    """The flag with an empty value left for `refuse_conflicts` to name."""
    check = flag.check
    return replace(flag, check=lambda value: None if _is_empty(value) else check(value)) if check else flag


BOARD = {
    **{name: _unless_empty(flag) for name, flag in PROFILE.items()},
    "board": Flag("A profile's name, or the path of a YAML file.", ()),
}
IMAGE = {
    "image": Flag("A file or URL: raw, .xz, .gz, .zst or .zip."),
    "sha256": Flag("The image's checksum, or a file or URL that lists it.", otherwise="the one beside the image"),
    "bmap": Flag("A block map, as a file or URL.", otherwise="the one beside the image"),
    "no_bmap": Flag("Write every block, even if there is a block map.", False),
    "check_first": Flag("Unpack the whole image once before writing, to find damage in it.", False),
}
TARGET = {
    "to": Flag("A whole disk such as /dev/sdb, or an image file. Repeats.", ()),
    "list": Flag("Show the disks, and why any of them would be refused.", False),
    "cards": Flag(
        "How many cards to write one after another in one reader, or to files with {n} in their name.",
        check=integer(1, 1000),
    ),
    "yes": Flag("Erase the target without asking.", False),
    "non_removable": Flag("Allow a disk that is not removable.", False),
    "verify": Flag("Read the card back.", True),
}
FIRST_BOOT = {
    "first_boot": Flag(
        "cloud-init, firstrun, rsetup, root, or none to write the image as it is.",
        check=_first_boot_form,
        fallback=lambda: lazy.detect.AUTO,
        otherwise="found in the image",
    ),
    "hostname": Flag("The board's name; {n} is the card's number.", otherwise="from --device, or a new one"),
    "first_number": Flag(
        "The first card's number.", check=integer(0, 999_999), fallback=lambda: lazy.cards.FirstBootOptions.first_number
    ),
    "user": Flag(
        "The account, which has sudo and no password.",
        check=lambda name: lazy.first_boot.valid_user(name),
        otherwise=lambda: f"from --device, or else {lazy.cards.DEFAULT_USER}",
    ),
    "ssh_key": Flag(
        "A file of public keys that may log in. Repeats.",
        (),
        check=lambda names: [expanded(name) for name in names],
        otherwise="your own",
    ),
    "wifi": Flag(
        "A network's name. Its password is asked for, or taken from NNSHIP_WIFI_PASSWORD.",
        check=lambda name: lazy.first_boot.valid_ssid(name),
    ),
    "wifi_open": Flag("The network has no password.", False),
    "wifi_hidden": Flag("The network does not announce its name.", False),
    "country": Flag(
        "The two-letter code that sets the Wi-Fi channels, such as DE.",
        check=lambda code: lazy.first_boot.valid_country(code),
    ),
    **BUNDLE,
    "no_bundle": Flag("Put no bundle on the card.", False),
    **APPLICATION,
}
WAITING = {
    "wait": Flag("Wait for the board, run its smoke test, and add it to the inventory.", False),
    "wait_timeout": Flag("Seconds to wait.", check=integer(1, 7 * DAY), fallback=1200),
    "device": Flag(
        "Where the board will be: [user@]host[:port] or an inventory's name.", (), otherwise="HOSTNAME.local"
    ),
    **{name: REACH[name] for name in ("inventory", "prefix", "ssh_config", "connect_timeout")},
}
_NEEDS_FIRST_BOOT = ("hostname", "user", "ssh_key", "wifi", "country", "bundle", "wait", "device", "prefix")


def refuse_conflicts(flags: FlagValues) -> None:
    """Refuses a flag that is empty, or that the others would leave without effect."""
    for name, value in flags.unchecked.items():
        if _is_empty(value):  # an unset shell variable, most likely
            raise InputError(f"{spelling(name)} is empty", "give it a value, or leave it out")
    given = flags.given
    if flags["first_boot"] == lazy.detect.NONE and (idle := next(iter(flags.given_among(_NEEDS_FIRST_BOOT)), None)):
        raise InputError(f"{spelling(idle)} needs a first boot, and --first-boot is none", "leave one of them out")
    for name, other in (("bmap", "no_bmap"), ("bundle", "board")):
        if name in given and other in given:
            raise InputError(f"{spelling(name)} and {spelling(other)} rule each other out", "leave one of them out")
    for name, needed in (("wifi_open", "wifi"), ("wifi_hidden", "wifi"), ("wifi", "country"), ("wait_timeout", "wait")):
        if name in given and needed not in given:
            why = "; a board keeps its radio off until it knows where it is" if needed == "country" else ""
            raise InputError(f"{spelling(name)} needs {spelling(needed)}{why}", f"add {spelling(needed)}")


def image_choice(values: Mapping[str, Any]) -> "ImageChoice":
    from nnship.flash.source import ImageChoice

    return ImageChoice(values["image"], values["sha256"], values["bmap"], not values["no_bmap"], values["check_first"])


def inventory_path(flags: FlagValues, folder: Path) -> Path:
    """The inventory that new boards join. It need not exist yet."""
    from nnship.devices.inventory import NAMES, find_inventory

    named = flags["inventory"]
    return expanded(named) if named else find_inventory(folder) or folder / NAMES[0]


def first_boot_options(flags: FlagValues, inventory: Path, progress: "Progress") -> "FirstBootOptions":
    from nnship.devices.inventory import Inventory, load_inventory
    from nnship.flash.cards import FirstBootOptions

    ssh_config = existing_file("ssh-config", flags["ssh_config"])
    return FirstBootOptions(
        flags["hostname"],
        flags["first_number"],
        flags["device"],
        flags["user"],
        list(flags["ssh_key"]),
        _wifi(flags, progress) if flags["wifi"] else None,
        flags["country"],
        flags["prefix"],
        load_inventory(inventory) if inventory.exists() and inventory.stat().st_size else Inventory(),
        ssh_config,
    )


def questions(call: Call[Any], yes: bool, targets: Sequence["Target"], swapping: bool) -> "Questions":
    """How to ask the user. If a question will come with nobody to answer, this fails now, before any download."""
    from nnship.commands import prompts
    from nnship.workflows.flash import Questions

    ask = prompts.asker(call.progress)
    if not ask and swapping:
        raise InputError(
            "--cards needs a terminal, to ask for each card", "run flash once for each, with --first-number"
        )
    if not ask and not yes and (doomed := [str(target) for target in targets if target.holds_data]):
        raise InputError(f"this would erase {', '.join(doomed)}, and there is no terminal to ask on", "give --yes")

    def confirm(these: Sequence["Target"]) -> None:
        lines = [
            f"{target}{f', which holds {target.disk.holds}' if target.disk and target.disk.holds else ''}"
            for target in these
            if target.holds_data
        ]
        if yes or not lines:
            return call.progress.note(f"Erasing {'; '.join(lines)}") if lines else None
        question = "\n  ".join(["This erases everything on:", *lines]) + "\nType yes to go on: "
        if not ask or ask(question, False).strip().lower() != "yes":
            raise InputError("you did not answer yes, so nothing was erased", "`flash --list` shows the disks")

    def swap(request: str) -> None:
        if not ask or not ask(f"{request}, and press Enter: ", False):
            raise KeyboardInterrupt

    return Questions(confirm, swap)


def _wifi(flags: FlagValues, progress: "Progress") -> "Wifi":
    from nnship.commands import prompts
    from nnship.flash.first_boot.settings import WIFI_PASSWORD, Wifi, protected_wifi

    ssid, hidden = flags["wifi"], flags["wifi_hidden"]
    if flags["wifi_open"]:
        return Wifi(ssid, None, hidden)
    password, ask = os.environ.get(WIFI_PASSWORD, ""), prompts.asker(progress)
    if not password and ask:
        password = ask(f"Password of the Wi-Fi network {ssid}: ", True)
        # With no screen on the board, a typo here would show only as a board that never comes.
        if ask("Once more: ", True) != password:
            raise InputError("the two Wi-Fi passwords differ", "run this again")
    return protected_wifi(ssid, password, hidden)
