"""The inventory: names for devices, and groups of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypedDict

from voluptuous import Invalid

from nnship.config import catalog, document, schema
from nnship.config.document import Document, fold
from nnship.devices.addresses import emulator
from nnship.devices.addresses.address import Address
from nnship.devices.addresses.schemes import parse_address
from nnship.devices.ssh.host_keys import FINGERPRINT
from nnship.errors import InputError, nearest
from nnship.paths import expanded
from nnship.text import printable

NAMES = ("nnship-devices.yaml", "nnship-devices.yml")
FORMAT = 1
EMULATOR, EVERY = emulator.NAME, "all"
DEFAULT_PREFIX = "nnship"
_MOST_ADVICE = 10


@dataclass(frozen=True)
class Entry:
    """A device: one of the inventory, or one that is named by its address alone."""

    name: str
    address: str
    board: str | None = None
    prefix: str = DEFAULT_PREFIX  # relative to the account's home
    host_key: str | None = None
    identity: Path | None = None  # a private key to try before those of the ssh config

    @cached_property
    def parsed_address(self) -> Address:
        return parse_address(self.address)


class EntryDefaults(TypedDict, total=False):
    """The settings that an inventory gives every device that lacks its own."""

    board: str
    prefix: str
    identity: Path


@dataclass(frozen=True)
class Inventory:
    devices: dict[str, Entry] = field(default_factory=dict)  # by folded name
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    defaults: EntryDefaults = field(default_factory=EntryDefaults)

    def new_entry(self, name: str, address: str) -> Entry:
        """The entry that a device would have if the file listed it with nothing but its address."""
        return Entry(name, address, **self.defaults)

    def select(self, names: Sequence[str]) -> list[Entry]:
        """The named devices, in the order given and each once. A name that is not listed is taken as an address."""
        chosen = [entry for name in names for entry in self._expand(name.strip())]
        return list(dict.fromkeys(chosen))

    def _expand(self, asked: str) -> Iterator[Entry]:
        waiting, seen = [asked], set()
        while waiting:
            name = waiting.pop()
            if fold(name) in self.devices:
                yield self.devices[fold(name)]
            elif fold(name) == EVERY:
                if not self.devices:
                    raise InputError("`all` means every device of an inventory, and there is none", "give --inventory")
                yield from self.devices.values()
            elif fold(name) not in self.groups:
                yield Entry(name, check_address(name))
            elif fold(name) not in seen:
                seen.add(fold(name))
                waiting += reversed(self.groups[fold(name)])


def check_address(address: str) -> str:
    """Gives the text back if it is an address, and raises InputError if not."""
    return parse_address(address).text


def valid_prefix(value: Any) -> str:
    text = schema.text(value)
    if printable(text) != text or set(":;") & set(text) or len(text) > 1000:
        raise Invalid("a folder for releases cannot hold : or ; or a control character, since it goes into PATH")
    if re.match("~[^/]", text):
        raise Invalid("~ can only stand for the account's own home; give the full path")
    return "." if text.rstrip("/") == "~" else text.removeprefix("~/").rstrip("/") or "/."


def _address(value: Any) -> str:
    try:
        return check_address(schema.text(value))
    except InputError as error:
        raise Invalid(f"{error.message}; {error.hint}") from None


def _name(value: Any) -> str:
    if fold(schema.text(value)) in (EMULATOR, EVERY):
        raise Invalid(f"the name '{value}' is taken by nnship")
    return str(schema.matching(r"\w[\w.-]{0,99}", "a name of letters, digits, dots and dashes")(value))


_SHARED: dict[str, schema.Validator] = {"board": schema.text, "prefix": valid_prefix, "identity": schema.text}
_fingerprint = schema.matching(FINGERPRINT, "a fingerprint as `ssh-keygen -l` prints it, SHA256:...")
_device = schema.record({"address": _address, "host_key": _fingerprint, **_SHARED})
_FIELDS: dict[str, schema.Validator] = {
    "schema": schema.format_version(FORMAT),
    "defaults": schema.record(_SHARED),
    "devices": schema.mapping(
        _name, lambda value: _device(value or {}) if not isinstance(value, str) else {"address": _address(value)}
    ),
    "groups": schema.mapping(_name, schema.listing(schema.text, split=True)),
}


def find_inventory(folder: Path) -> Path | None:
    return next((place / name for place in (Path(), folder) for name in NAMES if (place / name).exists()), None)


def load_inventory(path: Path) -> Inventory:
    file = document.read(path)
    values = schema.validate(file, _FIELDS, required=["schema", "devices"])
    defaults = _shared_settings(values.get("defaults", {}), path.parent)
    devices = {
        fold(name): Entry(
            name,
            own.get("address", name),
            host_key=own.get("host_key"),
            **defaults | _shared_settings(own, path.parent),
        )
        for name, own in values.get("devices", {}).items()
    }
    if "devices" in values:
        _check_groups(file, list(values["devices"]), values.get("groups", {}))
    document.refuse_problems([file], "correct the inventory; docs/fleets.md lists every setting")
    return Inventory(devices, {fold(name): members for name, members in values.get("groups", {}).items()}, defaults)


def _shared_settings(written: Mapping[str, str], folder: Path) -> EntryDefaults:
    """The settings that both `defaults` and a device may have, with their paths counted from the inventory's folder."""

    def path(name: str) -> Path:
        return folder / expanded(written[name].replace("\\", "/"))

    settings = EntryDefaults()
    if "board" in written:
        settings["board"] = str(path("board")) if catalog.looks_like_a_path(written["board"]) else written["board"]
    if "prefix" in written:
        settings["prefix"] = written["prefix"]
    if "identity" in written:
        settings["identity"] = path("identity")
    return settings


def _check_groups(file: Document, devices: list[str], groups: dict[str, tuple[str, ...]]) -> None:
    of_devices, members_of = set(map(fold, devices)), {fold(name): members for name, members in groups.items()}
    for name, members in groups.items():
        if fold(name) in of_devices:
            file.complain(("groups", name), f"groups: '{name}' is also a device")
        if not members:
            file.complain(("groups", name), f"groups: '{name}' is empty")
        for index, member in enumerate(members):
            if fold(member) not in of_devices and fold(member) not in members_of:
                # Each search goes through every name, so only the first few mistakes get one.
                advice = nearest(member[:80], [*devices, *groups])[:300] if len(file.problems) < _MOST_ADVICE else ""
                text = f"groups.{name}: unknown device '{member[:80]}'{advice and f'; {advice}'}"
                file.complain(("groups", name, index), text)
    try:
        TopologicalSorter({name: list(map(fold, members)) for name, members in members_of.items()}).prepare()
    except CycleError as error:
        circle = set(error.args[1])
        for name in (name for name in groups if fold(name) in circle):
            file.complain(("groups", name), f"groups: '{name}' holds itself")
