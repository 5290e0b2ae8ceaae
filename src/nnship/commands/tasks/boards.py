"""boards, show and audit."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nnship.commands import console
from nnship.commands.flag_sets import PROFILE, VARIANT
from nnship.commands.frame import Call, Flag, task
from nnship.errors import CheckError, InputError


@task()
def boards(call: Call) -> None:
    """List the board profiles, and the evidence for each."""
    from nnship.workflows.boards import list_boards

    rows = call.result["boards"] = list_boards()
    cells = [
        (
            row["name"],
            row["evidence"],
            row.get("abi", "-"),
            row.get("glibc") or "-",
            row.get("problem", row.get("description")),
        )
        for row in rows
    ]
    call.show(console.table, ("board", "evidence", "abi", "glibc", "description"), cells)


@task(PROFILE, VARIANT)
def show(call: Call, board: Sequence[str], batch: bool, debug_symbols: bool, **values: Any) -> None:
    """Show a board's resolved plan, with the reason for each flag."""
    from nnship.commands import flags
    from nnship.plan.plan import make_plan
    from nnship.workflows.boards import describe_plan
    from nnship.workflows.project import load_project

    plans = [
        make_plan(each, batch=batch, debug_symbols=debug_symbols)
        for each in flags.boards(board, load_project(), values)
    ]
    described = [describe_plan(plan) for plan in plans]
    call.result |= described[0] | {"plans": described}
    for plan in described:
        call.show(_draw_plan, plan)


@task(
    {name: flag for name, flag in PROFILE.items() if name not in ("with_", "build_type")},
    path=Flag("A bundle, folder, ELF file, or tar or zip archive."),
    provided=Flag("A library that the board has beyond its C and C++ runtime, such as libz.so.1. Repeats.", ()),
)
def audit(call: Call, board: Sequence[str], path: str | None, provided: Sequence[str], **values: Any) -> None:
    """Tell whether binaries will load on a board, and if not, why."""
    from nnship.audit.audit import audit as run_audit
    from nnship.commands import flags
    from nnship.workflows.project import load_project

    profiles = flags.boards(board, load_project(), values)
    if not path:
        raise InputError("nothing to audit was named", "give --path with a bundle, a folder or an ELF file")
    findings = call.result["findings"] = []
    for profile in profiles:
        result = run_audit(Path(path).expanduser(), profile, provided)
        call.result["files"] = result.files
        findings += [asdict(finding) | {"board": profile.name} for finding in result.findings]
        for finding in result.findings:
            call.show(console.say, f"{finding.file}: [{finding.rule}] {finding.message}")
        if not result.findings:
            call.show(console.say, f"{path} fits {profile.name} (ELF files checked: {result.files})")
    if findings:
        unfit = ", ".join(dict.fromkeys(finding["board"] for finding in findings))
        raise CheckError(f"{path} does not fit {unfit}", "mend each finding; docs/audit.md explains the rules")


def _draw_plan(plan: dict[str, Any]) -> None:
    board, toolchain = plan["board"], plan["toolchain"]
    cores = " + ".join(f"{count} {name}" for name, count in board["cores"].items())
    libraries = f"glibc {board['glibc']}, GLIBCXX {board['libstdcxx']}" if board["glibc"] else "bionic"
    emulated = plan["emulator_cpu"] and board["abi"] != "amd64"
    rows = [
        ("board", board["name"], ", ".join(filter(None, (board["description"], board["os"])))),
        ("cores", cores, f"{board['isa']}: {', '.join(board['features'])}"),
        ("userland", board["abi"], f"{libraries}, {board['page_size'] // 1024} KB pages"),
        ("backends", ", ".join(board["backends"]), ""),
        ("evidence", plan["evidence"], f"the emulator's CPU is {plan['emulator_cpu']}" if emulated else ""),
        ("toolchain", toolchain["name"], toolchain["reason"]),
        ("build key", plan["build_key"], "boards with the same key share one build"),
    ]
    for kind in ("compiler", "linker"):
        rows += [(kind, flag["value"], flag["reason"]) for flag in plan[f"{kind}_flags"]]
    for package in plan["packages"]:
        rows.append((package["name"], package["version"], "".join(each["origin"] for each in package["sources"][:1])))
        rows += [("", each["value"], each["reason"]) for each in (*package["options"], *package["compiler_flags"])]
    console.table(("what", "value", "why"), rows)
