"""The same work on many devices: a few at a time, and none held up by one that is dead."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from nnship.devices.inventory import Entry, Inventory
from nnship.devices.link import Access, Ask
from nnship.devices.probe.facts import Facts, read_facts
from nnship.devices.releases.store import Store
from nnship.devices.remote import RemoteDevice
from nnship.errors import FleetError, NnshipError, from_os_error
from nnship.progress import Progress

Result = TypeVar("Result", bound=Mapping[str, object])
_MOST_WAITING = 128  # devices that are connecting, or connected and waiting for their turn
_HANDSHAKES = 8  # at once; an SSH server, such as a jump host, starts to drop them at 10
_PATIENCE_SECONDS = 5  # after which a device that has not answered stops counting as a handshake


@dataclass(frozen=True)
class Fleet:
    """How devices are found and treated."""

    inventory: Inventory = field(default_factory=Inventory)
    access: Access = field(default_factory=Access)
    asker: Callable[[Progress], Ask | None] = lambda progress: None
    prefix: str | None = None  # in place of each device's own
    parallel: int = 8
    lock_wait: float = 600
    canary: int = 0  # this many go first, and the rest only if they all succeed
    keep: int = 3


@dataclass(frozen=True)
class Session:
    """One device, connected and probed."""

    entry: Entry
    device: RemoteDevice
    facts: Facts
    store: Store


def on_each_device(
    entries: Sequence[Entry], fleet: Fleet, work: Callable[[Session], list[Result]], progress: Progress
) -> list[Result]:
    """Does `work` on each device, and gives all their results in order.

    A lone device's error is raised as it is, and those of several as FleetError.
    """
    run = _Run(fleet, work, progress, len(entries))
    canaries, rest = entries[: fleet.canary], entries[fleet.canary :]
    if len(entries) == 1:
        return run.visit(entries[0])
    with progress.step(f"Working on {len(entries)} devices"):
        run.visit_all(canaries)
        failed_canaries = [entry.name for entry in canaries if not run.passed(entry)]
        run.visit_all([] if failed_canaries else rest)
    outcomes = [(entry.name, run.outcomes[entry]) for entry in entries if entry in run.outcomes]
    results = [result for _, outcome in outcomes if isinstance(outcome, list) for result in outcome]
    failures = {name: outcome for name, outcome in outcomes if isinstance(outcome, NnshipError)}
    if failed_canaries and rest:
        progress.note(f"The canary {', '.join(failed_canaries)} failed, so {len(rest)} more devices were left alone")
    if failures:
        skipped = [entry.name for entry in rest] if failed_canaries else []
        raise FleetError(failures, len(entries), results, skipped)
    return results


class _Run(Generic[Result]):
    def __init__(self, fleet: Fleet, work: Callable[[Session], list[Result]], progress: Progress, count: int) -> None:
        self.outcomes: dict[Entry, list[Result] | Exception] = {}
        self._fleet, self._work, self._progress, self._count = fleet, work, progress, count
        self._handshakes = threading.Semaphore(_HANDSHAKES)
        self._turns = threading.Semaphore(fleet.parallel)
        self._open: set[RemoteDevice] = set()
        self._stopping = False

    def passed(self, entry: Entry) -> bool:
        outcome = self.outcomes[entry]
        return isinstance(outcome, list) and all(
            result.get("passed", True) or result.get("dropped") for result in outcome
        )

    def visit(self, entry: Entry) -> list[Result]:
        from nnship.devices.connect import connect

        with self._handshake(), self._progress.spinner(f"Connecting to {entry.name}"):
            device = connect(entry, replace(self._fleet.access, ask=self._fleet.asker(self._progress)), self._progress)
        self._open.add(device)
        try:
            facts = read_facts(device, self._fleet.prefix or entry.prefix)
            device.emulated = facts.emulated
            with self._turns:
                return [] if self._stopping else self._work(Session(entry, device, facts, Store(device, facts.prefix)))
        finally:
            self._open.discard(device)
            device.close()

    def visit_all(self, entries: Sequence[Entry]) -> None:
        waiting = list(reversed(entries))
        workers = [
            threading.Thread(target=self._serve, args=(waiting,), daemon=True)
            for _ in range(min(len(entries), self._fleet.parallel + _MOST_WAITING))
        ]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                while worker.is_alive():
                    worker.join(0.2)
                    self._progress.count("devices", len(self.outcomes), self._count)
        except BaseException:
            self._stop(workers)
            raise
        for outcome in self.outcomes.values():
            if not isinstance(outcome, list | NnshipError):
                raise outcome

    def _serve(self, waiting: list[Entry]) -> None:
        while not self._stopping:
            try:
                entry = waiting.pop()
            except IndexError:
                return
            try:
                self.outcomes[entry] = self.visit(entry)
            except Exception as error:
                self.outcomes[entry] = from_os_error(error) if isinstance(error, OSError) else error
                if not self._stopping:
                    first_line = str(error).partition("\n")[0]
                    self._progress.note(f"{entry.name} failed: {first_line}")

    def _stop(self, workers: list[threading.Thread]) -> None:
        self._stopping = True
        for device in list(self._open):
            device.close()
        deadline = time.monotonic() + 2
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0, deadline - time.monotonic()))

    @contextmanager
    def _handshake(self) -> Iterator[None]:
        once = threading.Lock()

        def make_way() -> None:
            if once.acquire(blocking=False):
                self._handshakes.release()

        self._handshakes.acquire()
        timer = threading.Timer(_PATIENCE_SECONDS, make_way)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            make_way()
