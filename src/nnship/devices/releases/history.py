"""The releases that a board holds, and which of them to keep."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nnship.bundle.application import ShippedApplication
from nnship.errors import InputError
from nnship.results.release import ReleaseRecord

FORMAT = 1
NAME = re.compile(r"(\d{1,9})-[0-9a-f]{12}")


def is_whole(record: Mapping[str, Any]) -> bool:
    """Whether a release.json, which someone may have edited, still has what nnship reads from it."""
    smoke = record.get("smoke", {"passed": "", "system": {}})
    return (
        isinstance(record.get("board"), dict)
        and isinstance(record.get("bundle_sha256"), str)
        and isinstance(record.get("previous"), str | None)
        and isinstance(smoke, dict)
        and isinstance(smoke.get("system", {}), dict)
    )


@dataclass(frozen=True)
class Release:
    name: str  # its number, and the start of its manifest's hash
    record: ReleaseRecord  # its release.json; empty if that is damaged

    @property
    def number(self) -> int:
        return int(self.name.partition("-")[0])

    @property
    def previous(self) -> str | None:
        """The release that was live when this one was deployed."""
        return self.record.get("previous")

    @property
    def application(self) -> ShippedApplication | None:
        try:
            return ShippedApplication.within(self.record)
        except InputError:  # a damaged record must not stand in the way of the deploy that replaces it
            return None

    def changes_since_smoke(self, system: dict[str, str]) -> list[str]:
        """How the board's `system` differs from the one on which the release last passed."""
        smoke = self.record.get("smoke")
        then = smoke.get("system", {}) if smoke else {}
        return [f"{name} was {then[name]}, and is {now}" for name, now in system.items() if then.get(name, now) != now]


@dataclass(frozen=True)
class History:
    releases: tuple[Release, ...]  # newest first
    live: Release | None
    holder: str | None = None  # who has the lock
    moved: frozenset[str] = frozenset()  # the releases whose env.sh names another folder than theirs

    def named(self, name: str | None) -> Release | None:
        return next((release for release in self.releases if release.name == name), None)

    def next_name(self, content: str) -> str:
        return f"{max((release.number for release in self.releases), default=0) + 1}-{content[:12]}"

    def surplus(self, live: Release, keep: int) -> list[str]:
        """The releases to remove so that `keep` remain. `live` stays, then what rollback reaches, then the newest."""
        order = [live.name]
        earlier = self.named(live.previous)
        while earlier and earlier.name not in order:
            order.append(earlier.name)
            earlier = self.named(earlier.previous)
        order += [release.name for release in self.releases if release.name not in order]
        return order[keep:]
