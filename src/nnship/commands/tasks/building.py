"""boards, show, build and audit."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nnship.commands import console
from nnship.commands.flag_sets import BOARD, ENGINE
from nnship.commands.frame import Call, Flag, task
from nnship.errors import CheckError, InputError

_VARIANTS = {
    "batch": Flag("Compile in batched translation units.", True),
    "debug_symbols": Flag("Compile with -g, and put the symbols in a second archive.", False),
}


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
            row.get("glibc", "-"),
            row.get("problem", row.get("description")),
        )
        for row in rows
    ]
    call.show(console.table, ("board", "evidence", "abi", "glibc", "description"), cells)


@task(BOARD, _VARIANTS)
def show(call: Call, board: Sequence[str], batch: bool, debug_symbols: bool) -> None:
    """Show a board's resolved plan, with the reason for each flag."""
    from nnship.commands import flags
    from nnship.plan.plan import make_plan
    from nnship.workflows.boards import describe_plan
    from nnship.workflows.project import load_project

    plans = [make_plan(each, batch=batch, debug_symbols=debug_symbols) for each in flags.boards(board, load_project())]
    described = [describe_plan(plan) for plan in plans]
    call.result |= described[0] | {"plans": described}
    for plan in described:
        call.show(_draw_plan, plan)


@task(
    BOARD,
    ENGINE,
    _VARIANTS,
    out=Flag("The folder for the bundles. Default: dist.", "dist"),
    jobs=Flag("Compilers to run at once. Default: by cores and memory."),
    sources=Flag("A folder of source archives, tried before any download."),
)
def build(call: Call, board: Sequence[str], out: str, batch: bool, debug_symbols: bool, **how: str | None) -> None:
    """Compile what is missing, package, audit, and run the built-in model on the emulator."""
    from nnship.commands import flags
    from nnship.plan.plan import make_plan
    from nnship.workflows.boards import level_after_build
    from nnship.workflows.build import bundle_folder, ensure_bundle, publish
    from nnship.workflows.project import load_project

    options, folder = flags.build_options(**how), flags.writable_folder("out", out)
    plans = [make_plan(each, batch=batch, debug_symbols=debug_symbols) for each in flags.boards(board, load_project())]
    records = call.result["bundles"] = []
    if call.dry:
        steps = [
            f"copy the finished bundle for {plan.board.name} to {folder}"
            if bundle_folder(plan).is_dir()
            else f"compile what is missing of {', '.join(f'{each.name} {each.version}' for each in plan.packages)} "
            f"with {plan.toolchain.name}; pack, audit and run the bundle for {plan.board.name}; put it in {folder}"
            for plan in plans
        ]
        return call.would(*steps)
    for plan in plans:
        bundle = publish(ensure_bundle(plan, options, call.progress), folder)
        built = bundle.built
        records.append(
            {
                "board": bundle.board,
                "path": str(bundle.path),
                "sha256": bundle.sha256,
                "debug_path": bundle.debug_path,
                "evidence": level_after_build(plan.board),
                "unchanged": built is None,
                "engine": built and built.engine,
                "compiled": [asdict(each) for each in built.compiled] if built else [],
                "log": built and built.log,
            }
        )
        call.show(_draw_bundle, records[-1])


@task(
    BOARD,
    path=Flag("A bundle, folder, ELF file, or tar or zip archive."),
    provided=Flag("A library that the board has beyond its C and C++ runtime, such as libz.so.1. Repeats.", ()),
)
def audit(call: Call, board: Sequence[str], path: str | None, provided: Sequence[str]) -> None:
    """Tell whether binaries will load on a board, and if not, why."""
    from nnship.audit.audit import audit as run_audit
    from nnship.commands import flags
    from nnship.workflows.project import load_project

    profiles = flags.boards(board, load_project())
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
    rows = [
        ("board", board["name"], ", ".join(filter(None, (board["description"], board["os"])))),
        ("cores", cores, f"{board['isa']}: {', '.join(board['features'])}"),
        (
            "userland",
            board["abi"],
            f"glibc {board['glibc']}, GLIBCXX {board['libstdcxx']}, {board['page_size'] // 1024} KB pages",
        ),
        ("backends", ", ".join(board["backends"]), ""),
        ("evidence", plan["evidence"], f"the emulator's CPU is {plan['emulator_cpu']}" * (board["abi"] != "amd64")),
        ("toolchain", toolchain["name"], toolchain["reason"]),
        ("build key", plan["build_key"], "boards with the same key share one build"),
    ]
    for kind in ("compiler", "linker"):
        rows += [(kind, flag["value"], flag["reason"]) for flag in plan[f"{kind}_flags"]]
    for package in plan["packages"]:
        rows.append((package["name"], package["version"], ""))
        rows += [("", option["value"], option["reason"]) for option in package["options"]]
    console.table(("what", "value", "why"), rows)


def _draw_bundle(record: dict[str, Any]) -> None:
    seconds = sum(each["cpu_seconds"] for each in record["compiled"])
    how = (
        "unchanged"
        if record["unchanged"]
        else f"compiled in {seconds:.0f} CPU seconds"
        if seconds
        else "nothing compiled"
    )
    ran = "under emulation" if record["evidence"] == "emulated" else "on this host"
    console.say(f"{record['path']}\n  {record['board']}: {how}; audited, and run {ran}\n  sha256 {record['sha256']}")
    if record["debug_path"]:
        console.say(str(record["debug_path"]))
