"""The list of boards, with the evidence for each, and one board's resolved plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import cast

from nnship.boards.catalog import board_files, load_profile
from nnship.boards.profile import Profile
from nnship.build.patch_status import lacking_note, patch_entries
from nnship.devices.qemu import cpu_model
from nnship.errors import InputError, NnshipError
from nnship.plan.choice import Choice
from nnship.plan.fingerprints import memo
from nnship.plan.plan import Package, Plan, make_plan
from nnship.plan.sources import Source
from nnship.plan.toolchains import explain_choice
from nnship.progress import Progress
from nnship.results.builds import (
    BoardRow,
    BrokenBoardRow,
    EvidenceRecord,
    ShownChoice,
    ShownPackage,
    ShownPlan,
    ShownSource,
    ShownToolchain,
    SkippedBoard,
)
from nnship.workflows.build import require_buildable
from nnship.workflows.evidence import best_evidence, evidence_of, from_shipped_files, only_listed, read_records


def list_boards(remember: bool = False) -> list[BoardRow | BrokenBoardRow]:
    """Every board with its evidence. A broken profile is listed with its problem, and hides no other.

    With `remember`, what the keys took to work out is saved in the cache, which makes the next listing quick.
    """
    records = read_records()
    rows = [_board_row(name, records) for name in board_files()]
    if remember:
        memo.save(make_cache=True)
    return rows


def plan_each(
    boards: Sequence[Profile], skip_unbuildable: bool, progress: Progress, **variant: bool
) -> tuple[list[Plan], list[SkippedBoard]]:
    """The plans, and each board that was skipped, with the reason."""
    plans: list[Plan] = []
    skipped: list[SkippedBoard] = []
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


def describe_plan(plan: Plan) -> ShownPlan:
    board, toolchain = plan.board, plan.toolchain
    return {
        "board": {**board.to_json(), "path": str(board.path), "isa": board.isa, "cxxabi": board.cxxabi},
        **evidence_of(plan),
        "build_key": plan.build_key,
        "toolchain": cast(ShownToolchain, asdict(toolchain) | {"reason": explain_choice(board, toolchain)}),
        "emulator_cpu": cpu_model(board),
        "compiler_flags": _shown(plan.compiler_flags),
        "linker_flags": _shown(plan.linker_flags),
        "packages": [_shown_package(package) for package in plan.packages],
    }


def _board_row(name: str, records: Mapping[str, EvidenceRecord]) -> BoardRow | BrokenBoardRow:
    try:
        board = load_profile(name)
    except InputError as error:
        return BrokenBoardRow({"name": name, **only_listed(), "problem": error.message})
    try:
        plan = make_plan(board)
    except InputError as error:
        return BoardRow({**board.to_json(), "path": str(board.path), **only_listed(), "problem": error.message})
    evidence = best_evidence(plan, records.get(name) if from_shipped_files(plan) else None)
    return cast(BoardRow, {**board.to_json(), "path": str(board.path), **evidence})


def _shown(choices: Iterable[Choice]) -> list[ShownChoice]:
    return [{"value": each.value, "reason": each.reason} for each in choices]


def _shown_package(package: Package) -> ShownPackage:
    return {
        "name": package.name,
        "version": package.version,
        "options": _shown(package.options),
        "compiler_flags": _shown(package.compiler_flags),
        "sources": [_shown_source(source) for source in package.sources],
    }


def _shown_source(source: Source) -> ShownSource:
    patches = patch_entries(source)
    note = lacking_note(source, patches)
    return {"name": source.name, "origin": source.origin, **source.identity(), "patches": patches, "patches_note": note}
