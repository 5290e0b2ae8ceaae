"""The service's lines in a board's journal."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from shlex import quote

from nnship.devices.releases.service import Systemd, log_identifier
from nnship.errors import DeviceError, InputError
from nnship.results.applications import LogLine

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = r"(\d{1,9}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) *"
_READ_SECONDS, _FOLLOW_SECONDS = 3600, 365 * 86_400


@dataclass(frozen=True)
class LogQuery:
    since: str | None = None  # as `parse_since` gives it
    lines: int | None = None  # only the last so many
    follow: bool = False


def parse_since(text: str) -> str:
    """A start for the log, as journalctl takes it. A duration counts back by the board's clock, which may be wrong."""
    word = text.strip().lower().removesuffix("ago").removeprefix("-")
    if word in ("boot", "today", "yesterday"):
        return word
    if re.fullmatch(f"(?:{_DURATION})+", word):
        return f"-{round(sum(float(count) * _UNIT_SECONDS[unit[0]] for count, unit in re.findall(_DURATION, word)))}s"
    with suppress(ValueError, OverflowError):
        return f"@{max(0, int(datetime.fromisoformat(text.strip()).timestamp()))}"
    raise InputError(
        f"--since: '{text[:80]}' is neither a duration nor a time",
        "give one such as 90s, 1h30m, 2d, boot, today or '2026-05-01 14:00'",
    )


def read_journal(systemd: Systemd, query: LogQuery, emit: Callable[[LogLine], object]) -> None:
    """Hands over each line as it comes: what the program printed, and what systemd said about its unit."""
    identifier, device = log_identifier(systemd.prefix), systemd.device
    matches = [f"SYSLOG_IDENTIFIER={identifier}"]
    if unit := systemd.installed_unit:
        kind, whose = ("UNIT", []) if systemd.is_system else ("USER_UNIT", [f"_UID={systemd.uid}"])
        matches += ["+", f"{kind}={unit}", *whose, "+", f"_SYSTEMD_{kind}={unit}", *whose]
    argv = [
        "journalctl",
        "--quiet",
        "--no-pager",
        "--all",
        "--output=json",
        "--output-fields=MESSAGE,SYSLOG_IDENTIFIER",
    ]
    argv += ["--boot"] if query.since == "boot" else [f"--since={query.since}"] if query.since else []
    # With both --since and --lines, some versions give the first lines and others the last. So the host cuts.
    cut_here = bool(query.since and query.lines and not query.follow)
    argv += [f"--lines={query.lines}" if query.lines and not query.since else "--no-tail"]
    argv += ["--follow"] if query.follow else []
    pending, errors, held = bytearray(), bytearray(), list[LogLine]()

    def take(data: bytes) -> None:
        *whole, pending[:] = (pending + data).split(b"\n")
        for line in filter(None, map(_parsed, whole)):
            held.append(line) if cut_here else emit(line)
        del held[: -(query.lines or 0)]

    code = device.stream([*argv, *matches], _FOLLOW_SECONDS if query.follow else _READ_SECONDS, take, errors.extend)
    for line in held:
        emit(line)
    if code != 0:
        said = " ".join(errors.decode(errors="replace").split())[-300:] or "journalctl did not finish"
        allow = f"one step needs root, once; on the board, run: sudo usermod -aG systemd-journal {quote(systemd.user)}"
        hint = allow if "permission" in said.lower() else "check that `journalctl` works there"
        raise DeviceError(f"could not read the journal on {device.name}: {said}", hint)


def _parsed(text: bytearray) -> LogLine | None:
    try:
        entry = json.loads(text)
        time = datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, UTC).astimezone()
    except (ValueError, KeyError, TypeError):  # such as the mark between two boots
        return None
    message = entry.get("MESSAGE") or ""
    if isinstance(message, list):  # bytes that are not plain text, or a field that was given twice
        message = bytes(message).decode(errors="replace") if isinstance(message[0], int) else str(message[0])
    source = "systemd" if entry.get("SYSLOG_IDENTIFIER") == "systemd" else "program"
    return {"time": time.isoformat(timespec="milliseconds"), "source": source, "message": message}
