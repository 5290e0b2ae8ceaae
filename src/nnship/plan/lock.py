"""nnship.lock, beside a profile: the commit that each listed release's tag meant when it was first fetched."""

from pathlib import Path

from nnship.boards.profile import Profile
from nnship.config import document, schema

NAME = "nnship.lock"
Entries = dict[str, dict[str, str]]  # by PROJECT/VERSION

_ENTRY = {
    "commit": schema.matching(r"[0-9a-f]{40}", "a commit of 40 hexadecimal digits"),
    "files_sha256": schema.matching(r"[0-9a-f]{64}", "a SHA-256"),
}
_sources = schema.mapping(schema.matching(r"[a-z-]+/[\d.]+", "PROJECT/VERSION"), schema.record(_ENTRY, _ENTRY))


def lock_path(board: Profile) -> Path:
    return (board.path.resolve().parent if board.path else Path.cwd()) / NAME


def read_lock(board: Profile) -> Entries:
    if not lock_path(board).exists():
        return {}
    file = document.read(lock_path(board))
    settings = schema.validate(file, {"schema": schema.format_version(1), "sources": _sources}, ["schema", "sources"])
    document.refuse_problems([file], "restore the lock file from version control, or remove it to fetch the tags again")
    return dict(settings["sources"])


def lock_text(entries: Entries) -> str:
    lines = ["# Written by nnship. Commit it, so that every build fetches the same sources.", "schema: 1", "sources:"]
    for name, entry in sorted(entries.items()):
        lines += [f"  {name}:", *(f"    {field}: {entry[field]}" for field in _ENTRY)]
    return "\n".join(lines) + "\n"
