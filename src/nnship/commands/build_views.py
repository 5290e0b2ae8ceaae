"""Results of `boards`, `show`, `audit` and `build`, drawn for the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nnship.commands.console import is_verbose, table, tell, width
from nnship.commands.screen import Screen

if TYPE_CHECKING:
    from nnship.audit.finding import Finding
    from nnship.results.applications import SizePart
    from nnship.results.builds import BoardRow, BrokenBoardRow, BundleRow, ShownPlan, ShownSource

_WIDE = 110  # columns
_LARGEST_PARTS = 6


def draw_boards(boards: Sequence[BoardRow | BrokenBoardRow]) -> None:
    cells: dict[str, Sequence[object]] = {
        "board": [board["name"] for board in boards],
        "evidence": [board["evidence"] for board in boards],
        "status": [board["evidence_status"] or "-" for board in boards],
        "abi": [board.get("abi", "-") for board in boards],
        "glibc": [board.get("glibc") or "-" for board in boards],
        "description": [board.get("problem", board.get("description")) for board in boards],
    }
    if not is_verbose() and (width() or _WIDE) < _WIDE:  # so that most boards keep to one line
        cells["status"] = [str(status).partition(" (")[0] for status in cells["status"]]
        del cells["abi"]
    table(list(cells), zip(*cells.values(), strict=True))


def draw_plan(plan: ShownPlan) -> None:
    board, toolchain = plan["board"], plan["toolchain"]
    cores = " + ".join(f"{count} {name}" for name, count in board["cores"].items())
    libraries = f"glibc {board['glibc']}, GLIBCXX {board['libstdcxx']}" if board["glibc"] else "bionic"
    emulated = plan["emulator_cpu"] and board["abi"] != "amd64"
    about_evidence = (plan["evidence_status"], f"the emulator's CPU is {plan['emulator_cpu']}" if emulated else "")
    rows = [
        ("board", board["name"], ", ".join(filter(None, (board["description"], board["os"])))),
        ("cores", cores, f"{board['isa']}: {', '.join(board['features'])}"),
        ("userland", board["abi"], f"{libraries}, {board['page_size'] // 1024} KB pages"),
        ("backends", ", ".join(board["backends"]), ""),
        ("evidence", plan["evidence"], "; ".join(filter(None, about_evidence))),
        ("toolchain", toolchain["name"], toolchain["reason"]),
        ("build key", plan["build_key"], "boards with the same key share one build"),
        *(("compiler", flag["value"], flag["reason"]) for flag in plan["compiler_flags"]),
        *(("linker", flag["value"], flag["reason"]) for flag in plan["linker_flags"]),
    ]
    for package in plan["packages"]:
        origin = package["sources"][0]["origin"] if package["sources"] else ""
        rows.append((package["name"], package["version"], origin))
        rows += [("", each["value"], each["reason"]) for each in (*package["options"], *package["compiler_flags"])]
    table(("what", "value", "why"), rows)
    for source in (source for package in plan["packages"] for source in package["sources"]):
        if source["patches"] and source["name"] in (package["name"] for package in plan["packages"]):
            _draw_patches(source)


def _draw_patches(source: ShownSource) -> None:
    states = {True: "yes", False: "no", None: "build tells"}
    shown = [patch for patch in source["patches"] if is_verbose() or patch["applied"] is False]
    if shown:
        rows = [(patch["name"], states[patch["applied"]], patch["subject"]) for patch in shown]
        table((f"patch to {source['name']}", "applied", "what it does"), rows)
    if hidden := len(source["patches"]) - len(shown):
        certain = all(patch["applied"] is not None for patch in source["patches"])
        tell(f"{hidden} patches to {source['name']} are {'applied' if certain else 'tried'}; --verbose lists them")
    if source["patches_note"]:
        tell(source["patches_note"])


def draw_findings(findings: Sequence[Finding]) -> None:
    """Draws what the audit found. Files that fail in the same words share a line."""
    screen = Screen()
    alike: dict[tuple[str, ...], list[Finding]] = {}
    for each in findings:
        alike.setdefault((each.rule, each.message, each.file if screen.verbose else ""), []).append(each)
    lines = (
        f"{first.file}: [{first.rule}] {first.message}" + (f" (and {len(rest)} more like it)" if rest else "")
        for first, *rest in alike.values()
    )
    screen.some(lines, "findings")
    screen.draw()


def draw_bundle(bundle: BundleRow) -> None:
    ran = {"emulated": "run under emulation", "hardware": "run on this host"}.get(bundle["evidence"], "not run")
    tell(bundle["path"])
    tell(f"  {bundle['board']}: {_work_done(bundle)}; audited, and {ran}")
    if application := bundle["application"]:
        files = "1 source file" if application["compiled"] == 1 else f"{application['compiled']} source files"
        how = "unchanged" if application["unchanged"] else f"{files} compiled" if application["log"] else "packed"
        tell(f"  {application['name']}: {how}; audited; `deploy` runs its health command")
        _draw_size(application["size"])
    tell(f"  sha256 {bundle['sha256']}")
    for path in filter(None, (bundle["debug_path"], bundle["signature"])):
        tell(str(path))


def _draw_size(parts: Sequence[SizePart]) -> None:
    tell(f"  {sum(part['bytes'] for part in parts) / 2**20:.1f} MB unpacked:")
    for part in (part for part in parts[:_LARGEST_PARTS] if part["bytes"] >= 2**20):
        cause = (
            " and what only it loads" if part["kind"] == "library" else " (wheel)" if part["kind"] == "wheel" else ""
        )
        through = f", above all {part['through']}" if part["through"] else ""
        tell(f"  {part['bytes'] / 2**20:8.1f} MB  {part['name']}{cause}{through}")


def _work_done(bundle: BundleRow) -> str:
    if bundle["unchanged"]:
        return "unchanged"
    seconds = sum(each["cpu_seconds"] for each in bundle["compiled"])
    return f"compiled in {seconds:.0f} CPU seconds" if seconds else "nothing compiled"
