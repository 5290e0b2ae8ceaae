"""The tasks boards, show and audit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nnship.commands import build_views, console
from nnship.commands.declarations import Flag
from nnship.commands.flag_sets import BOARD, LIBRARIES, PROFILE, VARIANT
from nnship.commands.frame import Call, task
from nnship.errors import CheckError, InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.results.tasks import AuditJson, BoardsJson, ShowJson


@task()
def boards(call: Call[BoardsJson]) -> None:
    """List the board profiles, and the evidence for each."""
    from nnship.workflows.boards import list_boards
    from nnship.workflows.evidence import list_variants

    if call.json:  # first, so that their keys are remembered too
        call.result["variants"] = list_variants()
    call.result["boards"] = list_boards(remember=not call.dry)
    call.show(build_views.draw_boards, call.result["boards"])


@task(PROFILE, VARIANT)
def show(call: Call[ShowJson]) -> None:
    """Show a board's resolved plan, with the reason for each flag."""
    from nnship.commands.build_flags import chosen_boards, variant
    from nnship.plan.fingerprints import memo
    from nnship.plan.plan import make_plan
    from nnship.workflows.boards import describe_plan
    from nnship.workflows.project import load_project

    plans = [make_plan(board, **variant(call.flags)) for board in chosen_boards(call.flags, load_project())]
    described = [describe_plan(plan) for plan in plans]
    if not call.dry:
        memo.save()
    call.result = {**call.result, **described[0], "plans": described}
    for plan in described:
        call.show(build_views.draw_plan, plan)


@task(
    BOARD,
    LIBRARIES,
    path=Flag("A bundle, folder, ELF file, or tar or zip archive."),
    provided=Flag("A library that the board has beyond its C and C++ runtime, such as libz.so.1. Repeats.", ()),
)
def audit(call: Call[AuditJson]) -> None:
    """Tell whether binaries will load on a board, and if not, why."""
    from nnship.audit.audit import audit as run_audit
    from nnship.commands.build_flags import chosen_boards
    from nnship.workflows.project import load_project

    profiles, path = chosen_boards(call.flags, load_project()), call.flags["path"]
    if not path:
        raise InputError("nothing to audit was named", "give --path with a bundle, a folder or an ELF file")
    call.result["findings"] = []
    for profile in profiles:
        with call.progress.spinner(f"Auditing {path} for {profile.name}"):
            result = run_audit(expanded(path), profile, call.flags["provided"])
        call.result["files"] = result.files
        for finding in result.findings:
            call.result["findings"].append(
                {"file": finding.file, "rule": finding.rule, "message": finding.message, "board": profile.name}
            )
        call.show(build_views.draw_findings, result.findings)
        if not result.findings:
            call.show(console.tell, f"{path} fits {profile.name} (ELF files checked: {result.files})")
    if unfit := dict.fromkeys(finding["board"] for finding in call.result["findings"]):
        raise CheckError(
            f"{path} does not fit {', '.join(unfit)}", "mend each finding; docs/audit.md explains the rules"
        )
