"""Writes the records of what the matrix has shown, and the tables in the manual that are made from them."""

import json
import os
import re
import subprocess
from dataclasses import replace
from datetime import UTC, datetime

from nnship import paths
from nnship.boards.catalog import FOLDER, load_profile
from nnship.boards.profile import PATHS
from nnship.cache import locked
from nnship.config.catalog import named_files
from nnship.files import write_text
from nnship.plan.plan import make_plan
from nnship.workflows import evidence
from nnship.workflows.evidence import (
    VARIANT,
    WRITE_EVIDENCE,
    evidence_key,
    level_after_build,
    shipped_profile,
    variant_key,
)

PAGE = paths.DATA / "docs" / "boards.md"
_TABLES = re.compile(r"(?<=<!-- written by ./invoke evidence -->\n).*(?=<!-- end -->)", re.S)
_OWN_OUTPUT = (f"{FOLDER}/evidence.json", "docs/boards.md")


def checkout_state(root=paths.DATA):
    """The commit, and whether the files differ from it. Both are None unless `root` is the top of a git checkout."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=True).stdout.strip()

    if not (root / ".git").exists():
        return None, None
    changed = git("status", "--porcelain", "--untracked-files=normal", "--", ".", *(f":!{it}" for it in _OWN_OUTPUT))
    return git("rev-parse", "HEAD"), bool(changed)


class Recorder:
    """The writer of one run's records. Call it only for a case that has passed: until then the old record stands."""

    def __init__(self, root=paths.DATA):
        self.writes = bool(os.environ.get(WRITE_EVIDENCE))
        self._root = root
        self._began = checkout_state(root) if self.writes else None

    def board(self, plan, bundle, ran_on, notes):
        facts = {"evidence_key": evidence_key(plan), "ran_on": ran_on, "notes": notes}
        self._write(plan.board.name, level_after_build(plan.board), plan, bundle, **facts)

    def variant(self, name, of, plan, bundle, ran_on, notes):
        basis = variant_basis(of, plan)
        facts = {"evidence_key": variant_key(basis), "ran_on": ran_on, "notes": notes, "variant_of": basis}
        self._write(VARIANT + name, "emulated", plan, bundle, **facts)

    def _write(self, name, level, plan, bundle, **facts):
        if not self.writes:
            return
        commit, changed = self._began
        record = {
            "level": level,
            "commit": commit,
            "uncommitted_changes": changed or checkout_state(self._root) != self._began if commit else None,
            "date": datetime.now(UTC).date().isoformat(),
            "bundle_sha256": bundle.sha256,
            "build_key": plan.build_key,
            **facts,
        }
        with locked("evidence"):
            records = dict(sorted((evidence.read_records() | {name: record}).items()))
            text = page(records)
            write_text(evidence.EVIDENCE, json.dumps(records, indent=2) + "\n")
            write_text(PAGE, text)


def variant_basis(of, plan):
    """How a variant's plan follows from the shipped board `of`, leaving aside the files that its test brings."""
    base = shipped_profile(of)
    settings = {
        name: value
        for name, value in vars(plan.board).items()
        if name not in ("name", *PATHS) and isinstance(value, str | bool) and value != getattr(base, name)
    }
    usual = {package.name for package in make_plan(replace(base, **settings)).packages}
    return {"board": of, "settings": settings, "recipes": [it.name for it in plan.packages if it.name not in usual]}


def page(records):
    """The page as these records make it. It holds no key, so it changes only with the records and the profiles."""
    boards = ["| Board | What | OS | Toolchain | Evidence | Recorded | Ran on | Notes |", "|---" * 8 + "|"]
    for name, path in named_files(paths.DATA / FOLDER).items():
        if not name.startswith("_"):
            board = load_profile(str(path))
            described = [f"`{name}`", board.description, board.os, make_plan(board).toolchain.name]
            boards.append(_row(*described, *(_shown(records[name]) if name in records else ("listed", "", "", ""))))
    variants = ["| Variant | Evidence | Recorded | Ran on | What was shown |", "|---" * 5 + "|"]
    variants += [_row(it.removeprefix(VARIANT), *_shown(records[it])) for it in records if it.startswith(VARIANT)]
    return _TABLES.sub(lambda _: "\n".join(["", *boards, "", *variants, "", ""]), PAGE.read_text())


def _shown(record):
    recorded = [record["date"], record["commit"] and record["commit"][:7]]
    if record["uncommitted_changes"]:
        recorded.append("with uncommitted changes")
    return record["level"], ", ".join(filter(None, recorded)), record["ran_on"], record["notes"]


def _row(*cells):
    return f"| {' | '.join(cells)} |"
