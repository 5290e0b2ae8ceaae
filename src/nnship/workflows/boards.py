"""The list of boards, with the evidence for each, and one board's resolved plan."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nnship import paths
from nnship.boards.catalog import FOLDER, board_files, load_profile
from nnship.boards.profile import ANDROID, Profile
from nnship.errors import InputError, NnshipError
from nnship.files import digest
from nnship.plan.plan import Plan, make_plan
from nnship.plan.toolchains import explain_choice
from nnship.progress import Progress
from nnship.workflows.build import bundle_folder, require_buildable

EVIDENCE = paths.DATA / FOLDER / "evidence.json"
WRITE_EVIDENCE = "NNSHIP_WRITE_EVIDENCE"  # set by `evidence`, for the tests that it runs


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
            plan = make_plan(board, **variant)
            require_buildable(plan)
            plans.append(plan)
        except NnshipError as error:
            if not skip_unbuildable:
                raise
            progress.note(f"Skipping {board.name}: {error.message}")
            skipped.append({"board": board.name, "message": error.message, "hint": error.hint})
    return plans, skipped


def evidence_key(plan: Plan) -> str:
    """Shipped evidence holds only for the profile and plan that earned it."""
    board = plan.board
    run_with = [board.cores, board.abi, board.glibc, board.libstdcxx, board.page_size, board.backends]
    return digest([run_with, plan.build_key])


def evidence(plan: Plan) -> str:
    shipped = json.loads(EVIDENCE.read_text()).get(plan.board.name, {})
    if shipped.get("key") == evidence_key(plan):
        return str(shipped["level"])
    return level_after_build(plan.board) if bundle_folder(plan).is_dir() else "listed"


def level_after_build(board: Profile) -> str:
    """A desktop's bundle runs on the host's own processor, and Android's on no emulator of ours."""
    return {"amd64": "hardware", ANDROID: "built"}.get(board.abi, "emulated")


def describe_plan(plan: Plan) -> dict[str, Any]:
    board, toolchain = plan.board, plan.toolchain
    return {
        "board": board.to_json() | {"path": str(board.path), "isa": board.isa, "cxxabi": board.cxxabi},
        "evidence": evidence(plan),
        "build_key": plan.build_key,
        "toolchain": asdict(toolchain) | {"reason": explain_choice(board, toolchain)},
        "emulator_cpu": board.emulator_cpu,
        "compiler_flags": [asdict(flag) for flag in plan.compiler_flags],
        "linker_flags": [asdict(flag) for flag in plan.linker_flags],
        "packages": [
            {
                "name": package.name,
                "version": package.version,
                "options": [asdict(option) for option in package.options],
                "compiler_flags": [asdict(flag) for flag in package.compiler_flags],
                "sources": [{"name": each.name, "origin": each.origin} | each.identity() for each in package.sources],
            }
            for package in plan.packages
        ],
    }
