"""Where models run: each board's bundle on the emulator, and each real device with its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from nnship.boards.profile import Profile
from nnship.devices.device import Device
from nnship.devices.emulator import Emulator
from nnship.devices.inventory import EMULATOR, Entry
from nnship.devices.releases.history import History, Release
from nnship.devices.releases.shipment import board_from
from nnship.devices.software_gpu import SoftwareGpuEmulator
from nnship.errors import DeviceError, FleetError, InputError, NnshipError
from nnship.plan.components import with_what_fits
from nnship.plan.plan import make_plan
from nnship.progress import Progress
from nnship.workflows.build import DEFAULT_OPTIONS, BuildOptions, ensure_bundle
from nnship.workflows.deploy import deployed, rechecked
from nnship.workflows.fleet import Fleet, Result, Session, on_each_device
from nnship.workflows.shipments import Shipments


@dataclass(frozen=True)
class TargetSelection:
    """The boards and devices that a task works on, and how their bundles are built and deployed."""

    boards: Sequence[Profile]  # with none, each real device gets the profile that matches it
    devices: Sequence[str] = (EMULATOR,)
    build: BuildOptions = DEFAULT_OPTIONS
    fleet: Fleet = field(default_factory=Fleet)
    live: bool = False  # use what is live on each device, and deploy nothing
    components: tuple[str, ...] = ()  # to add to whichever profile a device gets
    optional_components: tuple[tuple[str, ...], ...] = ()  # groups to add where the board can have them
    software_gpu: bool = False  # the emulator has one

    @property
    def entries(self) -> list[Entry]:
        return self.fleet.inventory.select([name for name in self.devices if name != EMULATOR])

    def real_devices(self, task: str) -> list[Entry]:
        if EMULATOR in self.devices:
            raise InputError(
                f"`{task}` needs a board, and the emulator is none",
                "give --device; with no hardware, run `virtual` and give --device virtual",
            )
        return self.entries


@dataclass(frozen=True)
class Target:
    """A device with a bundle in place."""

    board: Profile
    device: Device
    root: str  # the unpacked bundle, on the device
    bundle_sha256: str

    @property
    def has_software_gpu(self) -> bool:
        return isinstance(self.device, SoftwareGpuEmulator)


def on_each_target(where: TargetSelection, work: Callable[[Target], list[Result]], progress: Progress) -> list[Result]:
    """Builds and deploys what is missing, then gathers the results that `work` makes on each target.

    On real devices `work` runs in threads, with the board locked. If some fail, FleetError holds the others' results.
    """
    entries, results = where.entries, []
    added = where.components, where.optional_components
    for plan in [make_plan(with_what_fits(board, *added)) for board in where.boards if EMULATOR in where.devices]:
        bundle = ensure_bundle(plan, where.build, progress)
        device = (SoftwareGpuEmulator if where.software_gpu else Emulator)(plan.board, progress)
        results += work(Target(plan.board, device, str(bundle.root), bundle.sha256))
    if not entries:
        return results
    shipments = Shipments(where.boards, where.build, progress, *added)
    if not where.live:
        shipments.prepare(entries)

    def on_device(session: Session) -> list[Result]:
        if where.live:
            with live_release(session, where.fleet, progress) as (_, live):
                target = _target(session, live)
                rechecked(session, live, target.board, progress)
                return work(target)
        with deployed(session, shipments.for_session(session), where.fleet, progress) as result:
            return work(_target(session, result.release))

    try:
        return results + on_each_device(entries, where.fleet, on_device, progress)
    except FleetError as error:
        error.results[:0] = results
        raise
    except NnshipError as error:
        if not results:
            raise
        raise FleetError({entries[0].name: error}, 2, results) from None


@contextmanager
def live_release(session: Session, fleet: Fleet, progress: Progress) -> Iterator[tuple[History, Release]]:
    """Locks the board, and yields its history and live release. A board that has none is left untouched."""
    if session.store.history().live:
        with session.store.locked(fleet.lock_wait, progress):
            history = session.store.history()
            if history.live:
                yield history, history.live
                return
    raise DeviceError(f"{session.entry.name} has no live release in {session.store.prefix}", "run `deploy` first")


def _target(session: Session, release: Release) -> Target:
    if not release.record:
        raise DeviceError(f"the live release on {session.entry.name} is damaged", "run `deploy` again")
    board = board_from(release.record["board"])
    return Target(board, session.device, session.store.path(release), release.record["bundle_sha256"])
