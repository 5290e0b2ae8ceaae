"""What every form puts on a card: a script with the settings as its variables, and the bundle."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nnship.devices.releases.extras import RECORD, VERIFIED, VERIFY, extras, record_of
from nnship.devices.releases.shipment import Shipment
from nnship.devices.tar_stream import tar_stream
from nnship.flash.first_boot import first_start
from nnship.flash.first_boot.settings import Settings
from nnship.flash.first_boot.wifi import wifi_variables

OUTCOME = "/var/lib/nnship/first-boot"  # on the board: the card's instance, and then each step that failed
IN_THE_ROOT = "/var/lib/nnship/card"  # holds what a FAT partition otherwise would


@dataclass(frozen=True)
class CardPayload:
    """A bundle on its way to a board's folder of releases."""

    archive: Path
    shipment: Shipment
    prefix: str

    @property
    def release(self) -> str:
        """The release's name. Its number is 0, so that the first deploy is still number 1."""
        return f"0-{self.shipment.content[:12]}"

    def files(self, user: str) -> dict[str, bytes | Path]:
        shipment, folder = self.shipment, Path("/home", user, self.prefix, "releases", self.release)
        record = record_of(shipment, previous=None)
        ours = extras(shipment, str(folder)) | {RECORD: json.dumps(record).encode() + b"\n"}
        ours |= first_start.first_start_files(shipment, f"/home/{user}", str(folder.parents[1]))
        return {"nnship/bundle.tar.gz": self.archive, "nnship/release.tar": b"".join(tar_stream(ours))}


def script(name: str, settings: Settings, cargo: CardPayload | None, own: Mapping[str, str]) -> str:
    """A first-boot script, with the settings as its variables. Each is quoted, so whatever it holds stays text."""
    values = {
        "instance": settings.instance,
        "outcome": OUTCOME,
        "user": settings.user,
        "country": settings.country or "",
        "prefix": cargo.prefix if cargo else "",
        "release": cargo.release if cargo else "",
        "first_start": first_start.SCRIPT,
        "verify": VERIFY,
        "verified": VERIFIED,
        "in_the_root": IN_THE_ROOT,
        **wifi_variables(settings),
        **own,
    }
    variables = "".join(f"{variable}={shlex.quote(value)}\n" for variable, value in values.items())
    texts = (
        Path(__file__).with_name(each).read_text() for each in ("common.sh", *(["account.sh"] if own else []), name)
    )
    return "\n".join(["#!/bin/sh\n# Written by nnship flash.", variables, *texts])


def account_variables(settings: Settings) -> dict[str, str]:
    """What account.sh needs, in the forms where no cloud-init makes the account."""
    return {
        "hostname": settings.hostname,
        "authorized_keys": "\n".join(settings.authorized_keys),
        "host_key": settings.host_key.private.rstrip("\n"),
        "host_key_public": settings.host_key.public,
    }


def kernel_line(old: str, settings: Settings, added: Mapping[str, str]) -> str:
    """The one line of cmdline.txt, in which each added setting takes the place of any of the same name."""
    added = {"cfg80211.ieee80211_regdom": settings.country, **added} if settings.country else added
    kept = [word for word in old.lstrip("\ufeff").strip().partition("\n")[0].split() if word.split("=")[0] not in added]
    return " ".join([*kept, *(f"{name}={value}" for name, value in added.items())]) + "\n"
