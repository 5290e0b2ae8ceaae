"""For CI systems: one job for each distinct build, and sharing what was built."""

from collections.abc import Sequence
from typing import Any

from nnship.boards.catalog import board_files
from nnship.build.keys import built_folder
from nnship.build.remote import Remote
from nnship.plan.plan import Plan
from nnship.progress import Progress
from nnship.workflows.build import BuildOptions, ensure_bundle


def build_jobs(plans: Sequence[Plan]) -> list[dict[str, Any]]:
    """A job's key changes whenever its packages would, and is the same on every machine."""
    shared: dict[str, list[Plan]] = {}
    for plan in plans:
        shared.setdefault(built_folder(plan).name, []).append(plan)
    named = board_files()
    jobs = []
    for key, (first, *others) in shared.items():
        boards = [each.board for each in (first, *others)]
        # Objects stay useful when our recipes or the components change.
        prefix = f"nnship-{first.toolchain.name}-"
        jobs.append(
            {
                "name": first.board.name,
                "boards": [each.name if named.get(each.name) == each.path else str(each.path) for each in boards],
                "toolchain": first.toolchain.name,
                "build_key": first.build_key,
                "cache_key": prefix + key,
                "restore_key": prefix,
            }
        )
    return jobs


def push(plan: Plan, options: BuildOptions, remote: Remote, progress: Progress) -> list[str]:
    """Only packages whose bundle has passed its audit and its smoke run are shared."""
    from nnship.build.builder import push_packages

    ensure_bundle(plan, options, progress)
    return push_packages(plan, remote, progress)
