"""Stored runs: the JSON form of a report, with its format version."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Unpack

from voluptuous import ALLOW_EXTRA, Invalid, Range, Schema
from voluptuous import All as AllOf
from voluptuous import Any as AnyOf
from voluptuous import Optional as Maybe

from nnship import __version__
from nnship.config.text_files import read_text_file
from nnship.errors import InputError
from nnship.results.models import RunResult, StoredContent, StoredRun

FORMAT = 1
_MOST_BYTES = 500_000_000
_HINT = "give a file that `bench` stored, or the output of `bench --json`"
_times = [AllOf(AnyOf(float, int), Range(0, 1e12))]
_count = AllOf(int, Range(0, 2**63))
_layer = {
    "name": str,
    "type": str,
    "backend": str,
    Maybe("times_ms"): _times,
    Maybe("instructions"): AnyOf(None, _count),
}
_result: dict[Any, Any] = {
    **dict.fromkeys(("model", "board", "device", "route"), str),
    **dict.fromkeys(("emulated", "passed"), bool),
    "problems": [str],
    "layers": [_layer],
    Maybe("settings"): dict,
    Maybe("times_ms"): _times,
    Maybe("instructions"): _count,
}
_RUN = Schema({"results": [_result]}, required=True, extra=ALLOW_EXTRA)


def document(kind: str, **content: Unpack[StoredContent]) -> StoredRun:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"schema": FORMAT, "kind": kind, "nnship": __version__, "created": created, **content}


def absent_devices(run: StoredContent) -> list[tuple[str, str]]:
    """Each device that gave no result, and why."""
    failed = [(each["device"], each["message"]) for each in run.get("failed", ())]
    return failed + [(device, "left alone, because a canary failed") for device in run.get("skipped", ())]


def new_path(folder: Path) -> Path:
    return folder / f"bench-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.json"


def load(path: Path) -> list[RunResult]:
    """The results of a stored bench run."""
    try:
        content = json.loads(read_text_file(path, _MOST_BYTES))
        version = Schema({"schema": int}, required=True, extra=ALLOW_EXTRA)(content)["schema"]
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, newer than this nnship reads", "upgrade nnship")
        results: list[RunResult] = _RUN(content)["results"]
    except (ValueError, RecursionError, Invalid) as error:
        raise InputError(f"{path} is not a stored run: {error}", _HINT) from None
    if all(result["passed"] and not result.get("times_ms") for result in results):
        raise InputError(f"{path} holds no times", _HINT)
    return results
