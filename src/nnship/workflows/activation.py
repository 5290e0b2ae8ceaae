"""What follows each switch of `current`: the programs of one release stop, and those of another start."""

from dataclasses import dataclass

from nnship.bundle.application import ShippedApplication
from nnship.devices.releases import hooks
from nnship.devices.releases.history import Release
from nnship.devices.releases.journal import LogQuery, read_journal
from nnship.devices.releases.service import Started, Systemd
from nnship.errors import CheckError, DeviceError
from nnship.progress import Progress
from nnship.results.applications import LogLine, ServiceState
from nnship.text import printable
from nnship.workflows.fleet import Session

_LINES_SHOWN = 15


@dataclass(frozen=True)
class Activation:
    restarted: bool = False
    stopped: bool = False  # what the release before had started
    service: ServiceState | None = None
    warnings: tuple[str, ...] = ()


def starts_something(release: Release | None) -> bool:
    return bool(release and release.application and (release.application.service or release.application.restart))


def restart(session: Session, release: Release) -> bool:
    """Runs the restart command of the release's application, and tells whether there is one."""
    if not (release.application and release.application.restart):
        return False
    hooks.restart(session.device, session.store.path(release), release.application)
    return True


class Activator:
    """Starts and stops programs on one board. It asks for systemd only if a release has a service."""

    def __init__(self, session: Session, progress: Progress) -> None:
        self._session, self._progress, self._name = session, progress, session.entry.name
        self._systemd: Systemd | None = None
        self._has_asked = False

    @property
    def systemd(self) -> Systemd | None:
        if not self._has_asked:
            self._systemd, self._has_asked = Systemd.find(self._session.device, self._session.store.prefix), True
        return self._systemd

    def prepare(self, application: ShippedApplication | None) -> None:
        """Raises if the board could not keep the service running. Call it before anything is changed."""
        if application and application.service and self.systemd:
            self.systemd.require_lingering(application)

    def observe(self, release: Release | None) -> Activation:
        """The state of the release's service, with nothing changed."""
        if not (release and (application := release.application) and application.service):
            return Activation()
        if self.systemd:
            return Activation(service=self.systemd.state(application))
        instead = (
            "its `restart` command serves instead" if application.restart else "start it with `application.restart`"
        )
        return Activation(
            warnings=(f"the board has no systemd, so nothing runs `service` for {application.name}; {instead}",)
        )

    def activate(self, release: Release, departing: Release | None, going_back: bool, startup: int = 0) -> Activation:
        """Makes the board run the live `release`. Raises CheckError if its service or restart command fails.

        `startup` is how many seconds the program may take before it does any work.
        """
        application, before = release.application, departing.application if departing else None
        was_service = bool(departing and (before.service if before else not departing.record) and self.systemd)
        left = departing if departing and departing.name != release.name and before and before.restart else None
        left = None if was_service else left
        if application and application.service and self.systemd:
            stopped = self._stop_leftovers(left)
            return Activation(True, stopped, self._start(self.systemd, application, startup))
        stopped = bool(was_service and self.systemd and self.systemd.remove())
        # A restart command may expect to find the earlier program running, so what it misses is stopped afterwards.
        restarted = restart(self._session, release)
        stopped |= self._stop_leftovers(left if going_back or not restarted else None)
        warnings = self.observe(release).warnings
        if left and not (restarted or stopped):
            warnings += (
                f"no process of {left.name} was found; if its `restart` used a service of yours, restart that",
            )
        return Activation(restarted, stopped, None, warnings)

    def _stop_leftovers(self, release: Release | None) -> bool:
        return bool(release and hooks.stop_leftovers(self._session.device, self._session.store.path(release)))

    def _start(self, systemd: Systemd, application: ShippedApplication, startup: int) -> ServiceState:
        seconds = application.settle + startup if application.settle else 0
        self._progress.note(
            f"{self._name}: the release is live; starting {application.name}, and watching it for {seconds} s"
        )
        try:
            started = systemd.start(application, seconds)
        except DeviceError as error:
            if "could not start the service" not in error.message:  # the board is gone
                raise
            raise CheckError(error.message, "check that `systemctl` works for that account") from None
        if not started.stayed_up:
            heading = f"the service of {application.name} did not stay up on {self._name}"
            raise CheckError(
                "\n  ".join([f"{heading}: it ended within {started.watched + 1} s", *_last_lines(systemd, started)]),
                f"mend {application.name}; `logs` shows more. The command must keep running, in the foreground",
            )
        return started.state


def _last_lines(systemd: Systemd, started: Started) -> list[str]:
    lines: list[LogLine] = []
    try:
        read_journal(systemd, LogQuery(started.began, _LINES_SHOWN), lines.append)
    except DeviceError as error:
        return [f"{error.message}; {error.hint}"]
    return [f"| {printable(line['message'].expandtabs())}" for line in lines]
