"""The tasks logs and copy."""

from __future__ import annotations

import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

from nnship.commands import console
from nnship.commands.checks import integer, writable_folder
from nnship.commands.declarations import Flag
from nnship.commands.device_flags import REACH
from nnship.commands.fleet_results import partial_results
from nnship.commands.frame import Call, task
from nnship.commands.tasks.devices import for_each, real_targets
from nnship.errors import InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.results.applications import LogLine
    from nnship.results.tasks import CopyJson, LogsJson

_LINES = 100


def _since(text: str) -> str:
    from nnship.devices.releases.journal import parse_since

    return parse_since(text)


@task(
    REACH,
    follow=Flag("Go on printing new lines until Ctrl-C.", False),
    since=Flag(
        "Start this long ago, such as 10m or 2d; at a time, such as '2026-05-01 14:00'; or at boot.", check=_since
    ),
    lines=Flag(
        "Only the last so many lines.", check=integer(1, 10_000_000), otherwise=f"{_LINES}, or all with --since"
    ),
)
def logs(call: Call[LogsJson]) -> None:
    """Print what the application's service has written on each board."""
    from nnship.commands.device_views import draw_log_line
    from nnship.devices.releases.journal import LogQuery
    from nnship.workflows import operating

    since, follow = call.flags["since"], call.flags["follow"]
    if follow and call.json:
        raise InputError("--json prints one object at the end, and --follow never ends", "leave one of them out")
    targets, query = (
        real_targets(call.flags, "logs"),
        LogQuery(since, call.flags["lines"] or (None if since else _LINES), follow),
    )
    if call.dry:
        return call.would(*for_each(targets, "read the service's log on"))
    names, printing = [entry.name for entry in targets.entries], threading.Lock()
    width = max(map(len, names)) if len(names) > 1 else 0

    def at_once(device: str, line: LogLine) -> None:
        with printing:
            draw_log_line(device, width, line)
            sys.stdout.flush()

    sink = at_once if follow or (len(names) == 1 and not call.json) else None
    # A progress display would sit among the lines for as long as they come.
    progress = console.PlainProgress() if follow else call.progress
    with partial_results(call, lambda: operating.logs(targets, query, sink, progress)) as results:
        call.result["results"] = results
        merged = [(result["device"], line) for result in results for line in result["lines"]]
        for device, line in sorted(merged, key=lambda each: each[1]["time"]):
            call.show(draw_log_line, device, width, line)


@task(
    REACH,
    put=Flag("A file or folder to send to the board's data folder. Repeats.", ()),
    get=Flag("A file or folder to fetch from the board's data folder, or . for all of it. Repeats.", ()),
    to=Flag("The folder to copy into: below the data folder for --put, and on this host for --get.", "."),
)
def copy(call: Call[CopyJson]) -> None:
    """Copy files to or from the data folder, which outlives a board's releases."""
    from nnship.commands.device_views import draw_copies
    from nnship.devices.releases.data_folder import files_to_put, inner_name
    from nnship.workflows import operating

    sent, fetched, to = call.flags["put"], call.flags["get"], call.flags["to"]
    if bool(sent) == bool(fetched):
        raise InputError("`copy` goes one way", "give either --put FILE or --get NAME")
    targets = real_targets(call.flags, "copy")
    if sent:
        paths, folder = [expanded(name) for name in sent], inner_name("to", to)
        if "" in sent:  # as an unset variable gives; it would mean the whole working directory
            raise InputError("--put is empty", "name a file or a folder")
        doing = f"send {len(files_to_put(paths, folder))} files to"
        work = partial(operating.put, targets, paths, folder, call.progress)
    else:
        names, doing = [inner_name("get", name) for name in fetched], f"fetch {', '.join(fetched)} from"
        work = partial(operating.get, targets, names, writable_folder("to", to), call.progress)
    if call.dry:
        return call.would(*for_each(targets, doing))
    with partial_results(call, work) as results:
        call.result["results"] = results
        call.show(draw_copies, results)
