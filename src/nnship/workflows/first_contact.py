"""flash --wait: from a card that was just written to a board that has passed its smoke test and is in the inventory."""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from nnship.config import catalog
from nnship.devices.connect import connect
from nnship.devices.inventory import DEFAULT_PREFIX, Entry
from nnship.devices.inventory_edit import record_device
from nnship.devices.probe.profiles import best_profile, known_profiles, live_profile
from nnship.devices.releases.shipment import Shipment
from nnship.devices.ssh import host_keys
from nnship.errors import DeviceError, FleetError, NnshipError
from nnship.flash.cards import NewBoard
from nnship.flash.first_boot.scripts import OUTCOME
from nnship.paths import expanded
from nnship.progress import Progress
from nnship.results.flash import EnrollmentResult
from nnship.text import duration
from nnship.workflows.deploy import deployed
from nnship.workflows.fleet import Fleet, Session, on_each_device

_SECONDS_BETWEEN_TRIES = 3


def enroll(
    boards: Sequence[NewBoard],
    shipment: Shipment,
    profile: str | None,
    fleet: Fleet,
    inventory: Path,
    seconds: float,
    progress: Progress,
) -> list[EnrollmentResult]:
    """Waits for each board's first boot, deploys to it, and adds it to the inventory once it has passed.

    `profile` is the name or path that the inventory gives as its board.
    """
    arrived, failures = _await_all(boards, fleet, seconds, progress)
    by_name = {board.entry.name: board for board in boards}

    def work(session: Session) -> list[EnrollmentResult]:
        name, facts = session.entry.name, session.facts
        with deployed(session, shipment, fleet, progress, revive=True) as outcome:
            record_device(inventory, name, _inventory_settings(by_name[name], profile, fleet, inventory))
        match = best_profile(live_profile(name, facts), [shipment.board, *known_profiles()])
        result: EnrollmentResult = {
            "device": name,
            "address": session.entry.address,
            "emulated": facts.emulated,
            "passed": True,
            "model": facts.model,
            "os": facts.os,
            "match": match.name if match else None,
            "board": shipment.board.name,
            "release": outcome.release.name,
            "sent_files": list(outcome.sent),
            "inventory": str(inventory),
            "warnings": [
                *(f"the step {step} of its first boot failed" for step in arrived[name]),
                *outcome.activation.warnings,
            ],
        }
        return [result]

    entries = [by_name[name].entry for name in by_name if name in arrived]
    results: list[EnrollmentResult] = []
    try:
        results = on_each_device(entries, fleet, work, progress) if entries else []
    except FleetError as error:
        results, failures = error.results, failures | error.failures
    except NnshipError as error:
        failures[entries[0].name] = error
    if failures:
        raise FleetError(failures, len(boards), results) if len(boards) > 1 else next(iter(failures.values()))
    return results


def _await_all(
    boards: Sequence[NewBoard], fleet: Fleet, seconds: float, progress: Progress
) -> tuple[dict[str, list[str]], dict[str, NnshipError]]:
    """Waits for the boards. Gives the failed first-boot steps of each that came, and an error for each other."""
    arrived: dict[str, list[str]] = {}
    latest: dict[str, str] = {}
    said: set[str] = set()
    deadline, names = time.monotonic() + seconds, ", ".join(board.entry.address for board in boards[:3])
    if len(boards) > 3:
        names += ", ..."
    with progress.step(f"Waiting for {names} to finish the first boot"):
        while waiting := [board for board in boards if board.entry.name not in arrived]:
            for board in waiting:
                try:
                    arrived[board.entry.name] = _failed_steps(board, fleet, progress)
                except DeviceError as error:
                    # Nothing is final yet: the old system may still be up, or the account not made.
                    latest[board.entry.name] = error.message
                    if error.message not in said:
                        said.add(error.message)
                        progress.note(f"  not yet: {error.message}")
            progress.count("boards", len(arrived), len(boards))
            if time.monotonic() > deadline:
                break
            if len(arrived) < len(boards):
                time.sleep(_SECONDS_BETWEEN_TRIES)
    late = [board.entry for board in boards if board.entry.name not in arrived]
    return arrived, {entry.name: _too_late(entry, seconds, latest[entry.name]) for entry in late}


def _failed_steps(board: NewBoard, fleet: Fleet, progress: Progress) -> list[str]:
    with closing(connect(board.entry, replace(fleet.access, ask=fleet.asker(progress)))) as device:
        words = device.script(f"cat {OUTCOME} 2>/dev/null; true", "read the first boot's outcome").decode().split()
    if not words or (board.settings and words[0] != board.settings.instance):
        raise DeviceError(f"the first boot of {board.entry.name} has not ended", f"its outcome goes to {OUTCOME}")
    return words[1:]


def _too_late(entry: Entry, seconds: float, latest: str) -> DeviceError:
    return DeviceError(
        f"{entry.name} did not come up in {duration(seconds)}: {latest}",
        "check its power and network. To wait again, or at the address that your router gave it, leave out --image "
        f"and --to, and give --hostname {entry.name} --device {entry.address}",
    )


def _inventory_settings(board: NewBoard, profile: str | None, fleet: Fleet, inventory: Path) -> dict[str, str]:
    entry, usual = board.entry, fleet.inventory.new_entry(board.entry.name, board.entry.address)
    ours = host_keys.own_key(board.host.key_name)
    if profile and catalog.looks_like_a_path(profile):
        profile = _portable_path(inventory, Path(profile))
    settings = {
        "address": entry.address,
        "board": profile,
        "host_key": entry.host_key or (host_keys.fingerprint(ours) if ours else None),
        "prefix": entry.prefix if entry.prefix != DEFAULT_PREFIX or usual.prefix != DEFAULT_PREFIX else None,
        "identity": _portable_path(inventory, entry.identity)
        if entry.identity and entry.identity != usual.identity
        else None,
    }
    return {name: value for name, value in settings.items() if value}


def _portable_path(inventory: Path, path: Path) -> str:
    """A path, written so that it still holds when a project's folder, or a home, is elsewhere."""
    path = Path(os.path.abspath(expanded(path)))
    for start, folder in (("./", Path(os.path.abspath(inventory.parent))), ("~/", Path.home())):
        if path.is_relative_to(folder):
            return f"{start}{path.relative_to(folder)}"
    return str(path)
