"""The list of boards, with the evidence for each, and one board's resolved plan."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nnship import paths
from nnship.boards.catalog import FOLDER, board_files, load_profile
from nnship.boards.profile import Profile
from nnship.errors import InputError
from nnship.files import digest
from nnship.plan.plan import Plan, make_plan
from nnship.progress import Progress
from nnship.workflows.build import bundle_folder

EVIDENCE = paths.DATA / FOLDER / "evidence.json"


def list_boards() -> list[dict[str, Any]]:
    """A broken profile is listed with its problem, and hides no other."""
    rows = []
    for name in board_files():
        row: dict[str, Any] = {"name": name, "evidence": "listed"}
        try:
            board = load_profile(name)
            row |= board.to_json() | {"path": str(board.path)}
            row["evidence"] = evidence(make_plan(board))
        except InputError as error:
            row["problem"] = error.message
        rows.append(row)
    return rows


def plan_each(
    boards: Sequence[Profile], skip_unbuildable: bool, progress: Progress, **variant: bool
) -> tuple[list[Plan], list[dict[str, str]]]:
    """The plans, and each board that was skipped, with the reason."""
    plans, skipped = [], []
    for board in boards:
        try:
            plans.append(make_plan(board, **variant))
        except InputError as error:
            if not skip_unbuildable:
                raise
            progress.note(f"Skipping {board.name}: {error.message}")
            skipped.append({"board": board.name, "message": error.message, "hint": error.hint})
    return plans, skipped


def evidence_key(board: Profile) -> str:
    """Shipped evidence holds only for the profile and plan that earned it."""
    return digest([board.to_json(), make_plan(board).build_key])


def evidence(plan: Plan) -> str:
    shipped = json.loads(EVIDENCE.read_text()).get(plan.board.name, {})
    if shipped.get("key") == evidence_key(plan.board):
        return str(shipped["level"])
    return level_after_build(plan.board) if bundle_folder(plan).is_dir() else "listed"


def level_after_build(board: Profile) -> str:
    """A desktop's bundle runs on the host's own processor."""
    return "hardware" if board.abi == "amd64" else "emulated"


def describe_plan(plan: Plan) -> dict[str, Any]:
    board, toolchain = plan.board, plan.toolchain
    why = "the profile names it" if board.toolchain else "the newest that fits"
    return {
        "board": board.to_json() | {"path": str(board.path), "isa": board.isa, "cxxabi": board.cxxabi},
        "evidence": evidence(plan),
        "build_key": plan.build_key,
        "toolchain": asdict(toolchain)
        | {"reason": f"{why}: the board has glibc {board.glibc} and GLIBCXX {board.libstdcxx}"},
        "emulator_cpu": board.big_core.qemu,
        "compiler_flags": [asdict(flag) for flag in plan.compiler_flags],
        "linker_flags": [asdict(flag) for flag in plan.linker_flags],
        "packages": [
            {
                "name": package.name,
                "version": package.version,
                "options": [asdict(option) for option in package.options],
            }
            for package in plan.packages
        ],
    }
