"""matrix and push."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nnship.commands import console
from nnship.commands.flag_sets import ENGINE, PROFILE, REMOTE, VARIANT
from nnship.commands.frame import Call, task
from nnship.errors import InputError

if TYPE_CHECKING:
    from nnship.plan.plan import Plan


@task(PROFILE, VARIANT)
def matrix(call: Call, **values: Any) -> None:
    """List one CI job for each distinct build, with its boards and cache keys."""
    from nnship.workflows.pipelines import build_jobs

    jobs = build_jobs(_plans(call, **values))
    call.result["matrix"] = {"include": jobs}
    rows = [(job["name"], job["cache_key"], " ".join(job["boards"])) for job in jobs]
    call.show(console.table, ("job", "cache key", "boards"), rows)


@task(PROFILE, VARIANT, ENGINE, REMOTE)
def push(call: Call, **values: Any) -> None:
    """Build what is missing, and upload the packages to a Conan remote."""
    from nnship.commands import flags
    from nnship.workflows import pipelines

    options = flags.build_options(values["engine"], remote=values["remote"])
    if options.remote is None:
        raise InputError("no remote was named", "give --remote ADDRESS, or set NNSHIP_REMOTE")
    plans = list({plan.build_key: plan for plan in reversed(_plans(call, **values))}.values())[::-1]
    if call.dry:
        return call.would(
            *(f"build {plan.board.name}, and push its packages to {options.remote.url}" for plan in plans)
        )
    records = call.result["pushed"] = []
    for plan in plans:
        packages = pipelines.push(plan, options, options.remote, call.progress)
        records.append({"board": plan.board.name, "remote": options.remote.url, "packages": packages})
        call.show(console.say, f"{options.remote.url} has {', '.join(packages)} for {plan.board.name}")


def _plans(call: Call, board: Sequence[str], batch: bool, debug_symbols: bool, **values: Any) -> list["Plan"]:
    from nnship.commands import flags
    from nnship.workflows.boards import plan_each
    from nnship.workflows.project import load_project

    project = load_project()
    boards, skipping = flags.boards(board, project, values), flags.wants_all(board, project)
    plans, call.result["skipped"] = plan_each(boards, skipping, call.progress, batch=batch, debug_symbols=debug_symbols)
    return plans
