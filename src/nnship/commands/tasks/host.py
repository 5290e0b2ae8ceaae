"""The tasks doctor, shell, clean, test and evidence."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import TYPE_CHECKING

from nnship import paths
from nnship.commands import console
from nnship.commands.declarations import Flag
from nnship.commands.flag_sets import ENGINE, PROFILE
from nnship.commands.frame import Call, task
from nnship.errors import BuildError, CheckError, InputError

if TYPE_CHECKING:
    from nnship.results.tasks import CleanJson, DoctorJson, TaskJson


@task()
def doctor(call: Call[DoctorJson]) -> None:
    """Tell what this host lacks, and how to mend it."""
    from nnship.workflows.host import examine_host

    with call.progress.spinner("Examining this host"):
        checks = list(examine_host())
    call.result["checks"] = [
        {"name": check.name, "status": check.status, "detail": check.detail, "remedy": check.remedy} for check in checks
    ]
    rows = [(each.name, each.status, each.detail + (each.remedy and f"; remedy: {each.remedy}")) for each in checks]
    call.show(console.table, ("check", "status", "detail"), rows)
    if missing := [check for check in checks if check.status == "missing"]:
        raise BuildError(f"this host cannot build: {missing[0].name} ({missing[0].detail})", missing[0].remedy)


@task(PROFILE, ENGINE, command=Flag("A shell command to run in place of the prompt."))
def shell(call: Call[TaskJson]) -> None:
    """Open a shell in a board's toolchain, in the working directory."""
    from nnship.commands.build_flags import chosen_board
    from nnship.plan.plan import make_plan
    from nnship.workflows.host import open_shell
    from nnship.workflows.project import load_project

    plan = make_plan(chosen_board(call.flags, load_project()))
    engine, command = call.flags["engine"], call.flags["command"]
    if call.dry:
        return call.would(f"open a shell in {plan.toolchain.name}")
    if call.json:
        raise InputError("a shell's output is not JSON", "leave --json out")
    argv = ["bash", "--norc", *(("-c", command) if command else ())]
    call.exit_code = open_shell(plan, engine, argv, call.progress)


@task(all=Flag("Also remove compiled objects, sources, toolchains, images and the emulator.", False))
def clean(call: Call[CleanJson]) -> None:
    """Free the caches. Without --all, the next build needs no download and no compiler run."""
    from nnship.workflows.host import clean as clean_caches

    with call.progress.spinner("Cleaning"):
        freed = clean_caches(call.flags["all"], call.dry, call.progress)
    call.result |= {"dry": call.dry, "freed": [{"what": what, "bytes": size} for what, size in freed.items()]}
    heading = "would free" if call.dry else "freed"
    call.show(
        console.table, (heading, "from"), [(f"{size / 2**20:,.0f} MB", what) for what, size in freed.items()], [heading]
    )


@task(
    quick=Flag("Only what needs no toolchain.", False),
    full=Flag("Also the full matrix and the soaks.", False),
)
def test(call: Call[TaskJson]) -> None:
    """Run the project's checks: ruff, clang-format, mypy, import-linter and pytest."""
    from nnship.workflows.self_checks import check_commands

    _require_checkout("test")
    checks = check_commands(call.flags["quick"], call.flags["full"])
    if call.dry:
        return call.would(*(f"run {name}" for name in checks))
    for name, argv in checks.items():
        console.warn(f"== {name}")
        if subprocess.run(argv, cwd=paths.DATA, stdout=sys.stderr if call.json else None).returncode:
            raise CheckError(f"{name} failed", "its output above says why")


@task(only=Flag("Run the cases that match this pytest -k expression, and keep the others' evidence."))
def evidence(call: Call[TaskJson]) -> None:
    """Build and run every board and variant, and write the evidence into board_profiles/ and docs/."""
    from nnship.workflows.evidence import WRITE_EVIDENCE

    _require_checkout("evidence")
    if call.dry:
        return call.would("build and run each board and variant, and write the evidence")
    only = call.flags["only"]
    argv = [sys.executable, "-m", "pytest", "tests/matrix", "-v", *(("-k", only) if only else ())]
    environment = os.environ | {WRITE_EVIDENCE: "1"}
    if subprocess.run(argv, cwd=paths.DATA, env=environment, stdout=sys.stderr if call.json else None).returncode:
        raise CheckError("a case of the matrix failed", "pytest's output above says why")


def _require_checkout(name: str) -> None:
    if not (paths.DATA / "tests").is_dir():
        raise InputError("the tests are not part of the installed package", f"run ./invoke {name} in a checkout")
