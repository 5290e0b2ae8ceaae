"""Putting a bundle on one board: check, send what it lacks, verify, judge, and only then switch."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Protocol

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.devices.probe.facts import read_facts
from nnship.devices.releases import hooks
from nnship.devices.releases.extras import record_of
from nnship.devices.releases.fit import check_fit, check_place
from nnship.devices.releases.history import History, Release
from nnship.devices.releases.shipment import Shipment
from nnship.errors import CheckError, DeviceError, InputError
from nnship.files import digest
from nnship.progress import Progress
from nnship.results.release import ReleaseRecord, SmokeRecord
from nnship.workflows.activation import Activation, Activator, starts_something
from nnship.workflows.activation import restart as restart
from nnship.workflows.fleet import Fleet, Session

Smoke = Callable[[Profile, Device, str], Sequence[str] | None]  # may return warnings
_BLOCK = 4096
_SMOKE_ROOM = 2**20
_MOST_STARTUP = 60  # seconds


@dataclass(frozen=True)
class Judged:
    right: tuple[str, ...] = ()  # the models' names
    warnings: tuple[str, ...] = ()


class Models(Protocol):
    """The models that a release must get right."""

    def key(self, shipment: Shipment) -> str | None: ...

    def judge(self, shipment: Shipment, device: Device, root: str) -> Judged: ...


@dataclass(frozen=True)
class Deployed:
    release: Release
    changed: bool
    smoked: bool
    sent: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()
    health_checked: bool = False
    restarted: bool = False
    judged: Judged = Judged()
    activation: Activation = field(default_factory=Activation)


def builtin_smoke(board: Profile, device: Device, root: str) -> list[str]:
    from nnship.workflows.prove import prove

    return prove(board, device, root)


@contextmanager
def deployed(
    session: Session,
    shipment: Shipment,
    fleet: Fleet,
    progress: Progress,
    smoke: Smoke = builtin_smoke,
    drop_application: bool = False,
    models: Models | None = None,
    revive: bool = False,
) -> Iterator[Deployed]:
    """Deploys the bundle, and keeps it live and the board locked for the length of the block.

    A bundle without an application takes the place of one with it only under `drop_application`. With
    `revive`, a service that has been stopped is started even though its release is live already.
    """
    check_fit(session.entry.name, session.facts, shipment)
    check_place(session.entry.name, session.facts)
    with session.store.locked(fleet.lock_wait, progress):
        with progress.step(f"Deploying {shipment.board.name} to {session.entry.name}"):
            result = _Deploy(session, shipment, progress, smoke, models).run(fleet.keep, drop_application, revive)
        yield result


def rechecked(
    session: Session, release: Release, board: Profile, progress: Progress, smoke: Smoke = builtin_smoke
) -> Release:
    """Runs the smoke test and the health command again if the board's system has changed since they last passed."""
    changes = release.changes_since_smoke(session.facts.system)
    if changes:
        progress.note(f"{session.entry.name} has changed since its last smoke test: {'; '.join(changes)}")
    if changes or "smoke" not in release.record:  # as when a flashed card has made it live
        _warn(smoke(board, session.device, session.store.path(release)), session, progress)
        if release.application:
            hooks.check_health(session.device, session.store.path(release), release.application)
        release = replace(release, record=release.record | {"smoke": _smoke_record(session)})
        session.store.update_record(release)
    return release


class _Deploy:
    _PHASES = ("checking", "sending", "smoke test", "switching")

    def __init__(
        self, session: Session, shipment: Shipment, progress: Progress, smoke: Smoke, models: Models | None
    ) -> None:
        self._session, self._store, self._name = session, session.store, session.entry.name
        self._shipment, self._progress, self._smoke = shipment, progress, smoke
        self._activator = Activator(session, progress)
        self._models, key = models, models.key(shipment) if models else None
        self._models_key = digest([key, session.facts.system]) if key else None

    def run(self, keep: int, drop_application: bool, revive: bool) -> Deployed:
        self._enter("checking")
        history = self._store.history()
        live = history.live
        if live and live.application and not self._shipment.application and not drop_application:
            self._keep_application(live, live.application.name)
        elif not live or live.record.get("content") != self._shipment.content:
            return self._install(history, live.name if live else None, keep)
        elif damage := self._store.damage(live):
            self._progress.note(f"{self._name}: the live release is damaged ({', '.join(damage[:3])}); replacing it")
            return self._install(history, live.previous, keep)
        if live.name in history.moved:
            self._store.relocate(live)
        checked = rechecked(self._session, live, self._shipment.board, self._progress, self._smoke)
        smoked = checked != live
        judged = self._judge_models(live, self._store.path(live))
        if judged:
            checked = replace(checked, record=checked.record | self._models_record())
            self._store.update_record(checked)
        activation = self._activator.observe(live)
        service = activation.service
        is_down = bool(service and not (service["state"] == "running" and service["starts_at_boot"]))
        if (is_due := live.record.get("restart_due")) or (is_down and revive):
            self._activator.prepare(live.application)
            # One that once stayed up is not rolled back for what has happened to the board since.
            checked, activation = self._activate(checked, history.named(live.previous) if is_due else None)
        self._store.prune(surplus := history.surplus(live, keep))
        healthy = smoked and bool(live.application)
        return Deployed(
            checked, False, smoked, (), tuple(surplus), healthy, activation.restarted, judged or Judged(), activation
        )

    def _keep_application(self, live: Release, name: str) -> None:
        """Lets the live release serve for the bundle if it differs only by its application, and raises if not."""
        if live.record.get("runtime") != self._shipment.runtime or self._store.damage(live):
            raise InputError(
                f"{self._name} runs the application {name}, and this bundle would take its place without it",
                f"run this in the folder of {name}, or use --live or another --prefix; "
                "`deploy --no-application` removes it",
            )
        self._progress.note(f"{self._name} has this bundle already, with the application {name}, which stays")

    def _install(self, history: History, previous: str | None, keep: int) -> Deployed:
        shipment, store, live = self._shipment, self._store, history.live
        application, startup, activation = shipment.application, 0, Activation()
        restarts = bool(application and (application.restart or application.service)) or starts_something(live)
        self._activator.prepare(application)
        proven = self._earlier_smoke(live)
        record: ReleaseRecord = record_of(shipment, previous) | {
            "deployed": _now(),
            "smoke": proven or _smoke_record(self._session),  # it only ever becomes a release by passing
            "restart_due": restarts,
        }
        record |= self._models_record()
        release, reusable = Release(history.next_name(shipment.content), record), store.reusable(shipment, history)
        self._check_space([entry.get("size", 0) for name, entry in shipment.files.items() if name not in reusable])
        self._enter("sending")
        staged = store.stage(shipment, release, reusable, compress="gzip" not in self._session.facts.missing_tools)
        self._enter("smoke test")
        try:
            if not proven:
                warnings = self._smoke(shipment.board, self._session.device, f"{store.prefix}/{staged.folder}")
                _warn(warnings, self._session, self._progress)
            judged = self._judge_models(live, f"{store.prefix}/{staged.folder}") or Judged()
            if application:
                began = time.monotonic()
                hooks.check_health(self._session.device, f"{store.prefix}/{staged.folder}", application)
                # The health command shows how long this program takes to start on this board.
                startup = min(round(time.monotonic() - began), _MOST_STARTUP)
        except (CheckError, DeviceError) as error:
            store.discard(staged.folder)
            stays = f"{live.name} stays live" if live else "nothing was made live"
            raise type(error)(f"{error.message}\n  {stays}", error.hint) from None
        self._enter("switching")
        surplus = history.surplus(release, keep)
        store.switch(release, staged, () if restarts else surplus)
        if restarts:
            release, activation = self._activate(release, live, startup)
            store.prune(surplus)
        done = (staged.sent, tuple(surplus), bool(application), activation.restarted)
        return Deployed(release, True, not proven, *done, judged, activation)

    def _judge_models(self, live: Release | None, root: str) -> Judged | None:
        """Judges the models in `root`, unless the live release did with this runtime, on the system as it is."""
        if not self._models or not self._models_key or (live and live.record.get("models") == self._models_key):
            return None
        return self._models.judge(self._shipment, self._session.device, root)

    def _models_record(self) -> ReleaseRecord:
        return {"models": self._models_key} if self._models_key else {}

    def _earlier_smoke(self, live: Release | None) -> SmokeRecord | None:
        """The live release's smoke record, if only the application is new and the system is as it was."""
        if not (live and self._shipment.application and live.record.get("runtime") == self._shipment.runtime):
            return None
        # One that came with a flashed image has no such record.
        return None if live.changes_since_smoke(self._session.facts.system) else live.record.get("smoke")

    def _activate(self, release: Release, earlier: Release | None, startup: int = 0) -> tuple[Release, Activation]:
        """Starts the release's service or runs its restart command, and makes `earlier` live again if that fails."""
        try:
            activation = self._activator.activate(release, earlier, going_back=False, startup=startup)
        except CheckError as error:
            outcome = (
                self._go_back(release, earlier)
                if earlier
                else f"{release.name} is live, since there is no earlier release"
            )
            raise CheckError(f"{error.message}\n  {outcome}", error.hint) from None
        release = replace(release, record=release.record | {"restart_due": False})
        self._store.update_record(release)
        return release, activation

    def _go_back(self, failed: Release, earlier: Release) -> str:
        self._store.switch(earlier)
        outcome = f"{earlier.name} is live again"
        try:
            self._activator.activate(earlier, failed, going_back=True)
        except CheckError:
            is_service = self._activator.observe(earlier).service
            outcome += f", but its {'service' if is_service else 'restart command'} failed too"
        self._store.prune([failed.name])
        return outcome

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


def _warn(warnings: Sequence[str] | None, session: Session, progress: Progress) -> None:
    for warning in warnings or ():
        progress.note(f"{session.entry.name}: {warning}")


def _smoke_record(session: Session) -> SmokeRecord:
    return {"passed": _now(), "system": session.facts.system}


def _now() -> str:
    """The time by this host's clock, since many boards have none."""
    return datetime.now(UTC).isoformat(timespec="seconds")
