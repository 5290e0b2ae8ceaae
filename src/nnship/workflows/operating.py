"""logs and copy, on each device. Neither takes the lock, so both work while a deploy or a benchmark runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nnship.config.document import fold
from nnship.devices.releases import data_folder
from nnship.devices.releases.extras import DATA
from nnship.devices.releases.journal import LogQuery, read_journal
from nnship.devices.releases.service import Systemd
from nnship.errors import DeviceError
from nnship.progress import SILENT, Progress
from nnship.results.applications import LogLine
from nnship.results.devices import CopyResult, LogsResult
from nnship.workflows.fleet import Session, on_each_device
from nnship.workflows.targets import TargetSelection


def logs(
    where: TargetSelection,
    query: LogQuery,
    sink: Callable[[str, LogLine], None] | None = None,
    progress: Progress = SILENT,
) -> list[LogsResult]:
    """Reads each device's service log. Each line goes to `sink` with the device's name, or into the results."""
    entries = where.real_devices("logs")

    def work(session: Session) -> list[LogsResult]:
        name, lines = session.entry.name, list[LogLine]()
        if not (systemd := Systemd.find(session.device, session.store.prefix)):
            raise DeviceError(
                f"{name} has no systemd, and so no journal",
                'have `application.restart` write to "$NNSHIP_DATA/log", and fetch that with `copy --get log`',
            )
        if not systemd.installed_unit:
            progress.note(f"{name} has no service in {session.store.prefix}; `application.service` makes one")
        read_journal(systemd, query, partial(sink, name) if sink else lines.append)
        return [{"device": name, "emulated": session.facts.emulated, "unit": systemd.installed_unit, "lines": lines}]

    # A device that is being followed never gives up its turn.
    fleet = replace(where.fleet, parallel=len(entries)) if query.follow else where.fleet
    return on_each_device(entries, fleet, work, progress)


def put(where: TargetSelection, paths: Sequence[Path], folder: str, progress: Progress = SILENT) -> list[CopyResult]:
    """Copies files or folders into `folder`, below each device's data folder."""
    files = data_folder.files_to_put(paths, folder)
    sizes = {name: path.stat().st_size for name, path in files.items()}

    def work(session: Session) -> list[CopyResult]:
        data_folder.put_files(session.device, session.store.prefix, files)
        return [_copied(session, f"{session.store.prefix}/{DATA}", sizes)]

    return on_each_device(where.real_devices("copy"), where.fleet, work, progress)


def get(where: TargetSelection, names: Sequence[str], local: Path, progress: Progress = SILENT) -> list[CopyResult]:
    """Copies from each device's data folder into `local`. A group's devices each get a folder of their own there."""
    entries = where.real_devices("copy")
    is_one = len(entries) == 1 and fold(where.devices[0]) == fold(entries[0].name)

    def work(session: Session) -> list[CopyResult]:
        folder = local if is_one else local / session.entry.name.replace("/", "_")
        sizes = data_folder.get_files(session.device, session.store.prefix, names, folder)
        return [_copied(session, str(folder.absolute()), sizes)]

    return on_each_device(entries, where.fleet, work, progress)


def _copied(session: Session, folder: str, sizes: dict[str, int]) -> CopyResult:
    return {
        "device": session.entry.name,
        "emulated": session.facts.emulated,
        "folder": folder,
        "files": sorted(sizes),
        "bytes": sum(sizes.values()),
    }
