"""The record of what the matrix proved, and the table in the manual that is made from it."""

import json
import os
import re

from nnship import paths
from nnship.boards.catalog import board_files, load_profile
from nnship.plan.plan import make_plan
from nnship.workflows.boards import EVIDENCE, WRITE_EVIDENCE

PAGE = paths.DATA / "docs" / "boards.md"
CASE = "case:"
_TABLES = re.compile(r"(?<=<!-- written by ./invoke evidence -->\n).*(?=<!-- end -->)", re.S)


def record(name, **entry):
    if os.environ.get(WRITE_EVIDENCE):
        entries = json.loads(EVIDENCE.read_text()) | {name: entry}
        EVIDENCE.write_text(json.dumps(dict(sorted(entries.items())), indent=2) + "\n")
        PAGE.write_text(page())


def page():
    """The page as it should be."""
    entries = json.loads(EVIDENCE.read_text())
    boards = ["| Board | What | OS | Toolchain | Evidence | Ran on | Notes |", "|---" * 7 + "|"]
    for name in board_files():
        board, entry = load_profile(name), entries.get(name, {})
        described = [f"`{name}`", board.description, board.os, make_plan(board).toolchain.name]
        boards.append(_row(*described, entry.get("level", "listed"), entry.get("ran_on", ""), entry.get("notes", "")))
    cases = ["| Variant | Evidence | Ran on | What was shown |", "|---" * 4 + "|"]
    for name, entry in entries.items():
        if name.startswith(CASE):
            cases.append(_row(name.removeprefix(CASE), entry["level"], entry["ran_on"], entry["notes"]))
    return _TABLES.sub(lambda _: "\n".join(["", *boards, "", *cases, "", ""]), PAGE.read_text())


def _row(*cells):
    return f"| {' | '.join(cells)} |"
