"""Putting a bundle on one board: check, send what it lacks, verify, judge, and only then switch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
from nnship.workflows.fleet import Fleet, Session

Smoke = Callable[[Profile, Device, str], Sequence[str] | None]  # may return warnings
_BLOCK = 4096
_SMOKE_ROOM = 2**20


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
) -> Iterator[Deployed]:
    """Deploys the bundle, and keeps it live and the board locked for the length of the block.

    A bundle without an application takes the place of one with it only under `drop_application`.
    """
    check_fit(session.entry.name, session.facts, shipment)
    check_place(session.entry.name, session.facts)
    with session.store.locked(fleet.lock_wait, progress):
        with progress.step(f"Deploying {shipment.board.name} to {session.entry.name}"):
            result = _Deploy(session, shipment, progress, smoke, models).run(fleet.keep, drop_application)
        yield result


def rechecked(
    session: Session, release: Release, board: Profile, progress: Progress, smoke: Smoke = builtin_smoke
) -> Release:
    """Runs the smoke test and the health command again if the board's system has changed since they last passed."""
    if changes := release.changes_since_smoke(session.facts.system):
        progress.note(f"{session.entry.name} has changed since its last smoke test: {'; '.join(changes)}")
        _warn(smoke(board, session.device, session.store.path(release)), session, progress)
        if release.application:
            hooks.check_health(session.device, session.store.path(release), release.application)
        release = replace(release, record=release.record | {"smoke": _smoke_record(session)})
        session.store.update_record(release)
    return release


def restart(session: Session, release: Release) -> bool:
    """Runs the restart command of the release's application, and tells whether there is one."""
    if not (release.application and release.application.restart):
        return False
    hooks.restart(session.device, session.store.path(release), release.application)
    return True


class _Deploy:
    _PHASES = ("checking", "sending", "smoke test", "switching")

    def __init__(
        self, session: Session, shipment: Shipment, progress: Progress, smoke: Smoke, models: Models | None
    ) -> None:
        self._session, self._store, self._name = session, session.store, session.entry.name
        self._shipment, self._progress, self._smoke = shipment, progress, smoke
        self._models, key = models, models.key(shipment) if models else None
        self._models_key = digest([key, session.facts.system]) if key else None

    def run(self, keep: int, drop_application: bool) -> Deployed:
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
        checked = rechecked(self._session, live, self._shipment.board, self._progress, self._smoke)
        smoked, restarted = checked != live, bool(live.record.get("restart_due"))
        judged = self._judge_models(live, self._store.path(live))
        if judged:
            checked = replace(checked, record=checked.record | self._models_record())
            self._store.update_record(checked)
        if restarted:
            checked = self._restart(checked, history.named(live.previous))
        self._store.prune(surplus := history.surplus(live, keep))
        healthy = smoked and bool(live.application)
        return Deployed(checked, False, smoked, (), tuple(surplus), healthy, restarted, judged or Judged())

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
        application, restarts = shipment.application, bool(shipment.application and shipment.application.restart)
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
                hooks.check_health(self._session.device, f"{store.prefix}/{staged.folder}", application)
        except (CheckError, DeviceError) as error:
            store.discard(staged.folder)
            stays = f"{live.name} stays live" if live else "nothing was made live"
            raise type(error)(f"{error.message}\n  {stays}", error.hint) from None
        self._enter("switching")
        surplus = history.surplus(release, keep)
        store.switch(release, staged, () if restarts else surplus)
        if restarts:
            release = self._restart(release, live)
            store.prune(surplus)
        return Deployed(release, True, not proven, staged.sent, tuple(surplus), bool(application), restarts, judged)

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

    def _restart(self, release: Release, earlier: Release | None) -> Release:
        """Runs the release's restart command, and makes `earlier` live again if that fails."""
        try:
            restart(self._session, release)
        except CheckError as error:
            outcome = f"{release.name} is live, since there is no earlier release"
            if earlier:
                self._store.switch(earlier, prune=[release.name])
                outcome = f"{earlier.name} is live again"
                try:
                    restart(self._session, earlier)
                except CheckError:
                    outcome += ", but its restart command failed too"
            raise CheckError(f"{error.message}\n  {outcome}", error.hint) from None
        release = replace(release, record=release.record | {"restart_due": False})
        self._store.update_record(release)
        return release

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
