"""Putting a bundle on one board: check, send what it lacks, verify, smoke, and only then switch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from nnship import __version__
from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.devices.probe.facts import read_facts
from nnship.devices.releases.fit import check_fit, check_place
from nnship.devices.releases.history import FORMAT, History, Release
from nnship.devices.releases.shipment import Shipment
from nnship.errors import CheckError, DeviceError
from nnship.progress import Progress
from nnship.workflows.fleet import Fleet, Session

Smoke = Callable[[Profile, Device, str], None]
_BLOCK = 4096
_SMOKE_ROOM = 2**20


@dataclass(frozen=True)
class Deployed:
    release: Release
    changed: bool
    smoked: bool
    sent: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()


def builtin_smoke(board: Profile, device: Device, root: str) -> None:
    from nnship.workflows.prove import prove

    prove(board, device, root)


@contextmanager
def deployed(
    session: Session, shipment: Shipment, fleet: Fleet, progress: Progress, smoke: Smoke = builtin_smoke
) -> Iterator[Deployed]:
    """The bundle is live, and the board stays locked, for the length of the block."""
    check_fit(session.entry.name, session.facts, shipment)
    check_place(session.entry.name, session.facts)
    with session.store.locked(fleet.lock_wait, progress):
        with progress.step(f"Deploying {shipment.board.name} to {session.entry.name}"):
            result = _Deploy(session, shipment, progress, smoke).run(fleet.keep)
        yield result


def rechecked(
    session: Session, release: Release, board: Profile, progress: Progress, smoke: Smoke = builtin_smoke
) -> Release:
    """Runs the smoke test again if the board's system has changed since it last passed."""
    if changes := release.changes_since_smoke(session.facts.system):
        progress.note(f"{session.entry.name} has changed since its last smoke test: {'; '.join(changes)}")
        smoke(board, session.device, session.store.path(release))
        release = replace(release, record=release.record | {"smoke": _smoke_record(session)})
        session.store.update_record(release)
    return release


class _Deploy:
    _PHASES = ("checking", "sending", "smoke test", "switching")

    def __init__(self, session: Session, shipment: Shipment, progress: Progress, smoke: Smoke) -> None:
        self._session, self._store, self._name = session, session.store, session.entry.name
        self._shipment, self._progress, self._smoke = shipment, progress, smoke

    def run(self, keep: int) -> Deployed:
        self._enter("checking")
        history = self._store.history()
        live = history.live
        if not live or live.record.get("content") != self._shipment.content:
            return self._install(history, live.name if live else None, keep)
        if damage := self._store.damage(live):
            self._progress.note(f"{self._name}: the live release is damaged ({', '.join(damage[:3])}); replacing it")
            return self._install(history, live.previous, keep)
        checked = rechecked(self._session, live, self._shipment.board, self._progress, self._smoke)
        self._store.prune(surplus := history.surplus(live, keep))
        return Deployed(checked, changed=False, smoked=checked != live, pruned=tuple(surplus))

    def _install(self, history: History, previous: str | None, keep: int) -> Deployed:
        shipment, store = self._shipment, self._store
        record = {
            "schema": FORMAT,
            "nnship": __version__,
            "board": shipment.board.to_json(),
            "bundle_sha256": shipment.sha256,
            "content": shipment.content,
            "previous": previous,
            "deployed": _now(),
            "smoke": _smoke_record(self._session),  # it only ever becomes a release by passing
        }
        release, reusable = Release(history.next_name(shipment.content), record), store.reusable(shipment, history)
        self._check_space([entry.get("size", 0) for name, entry in shipment.files.items() if name not in reusable])
        self._enter("sending")
        staged = store.stage(shipment, release, reusable, compress="gzip" not in self._session.facts.missing_tools)
        self._enter("smoke test")
        try:
            self._smoke(shipment.board, self._session.device, f"{store.prefix}/{staged.folder}")
        except (CheckError, DeviceError) as error:
            store.discard(staged.folder)
            stays = f"{history.live.name} stays live" if history.live else "nothing was made live"
            raise type(error)(f"{error.message}\n  {stays}", error.hint) from None
        self._enter("switching")
        surplus = history.surplus(release, keep)
        store.switch(release, staged, surplus)
        return Deployed(release, changed=True, smoked=True, sent=staged.sent, pruned=tuple(surplus))

    def _check_space(self, sizes: list[int]) -> None:
        needed = sum(sizes) + _BLOCK * len(self._shipment.files) + _SMOKE_ROOM
        free = self._session.facts.free_bytes
        if free is not None and free < needed:
            # Taking the lock may have cleared what a dead job left.
            free = read_facts(self._session.device, self._store.prefix).free_bytes
        if free is not None and free < needed:
            raise DeviceError(
                f"{self._name} has {free / 2**20:.1f} MB free in {self._store.prefix}, "
                f"and the release needs {needed / 2**20:.1f} MB",
                "free some space there, or choose another --prefix",
            )

    def _enter(self, phase: str) -> None:
        self._progress.count(f"{self._name}: {phase}", self._PHASES.index(phase) + 1, len(self._PHASES))


def _smoke_record(session: Session) -> dict[str, Any]:
    return {"passed": _now(), "system": session.facts.system}


def _now() -> str:
    """By this host's clock, since many boards have none."""
    return datetime.now(UTC).isoformat(timespec="seconds")
