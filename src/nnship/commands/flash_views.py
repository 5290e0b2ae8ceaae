"""Results of `flash`, drawn for the terminal."""

from collections.abc import Sequence

from nnship.commands.console import table, tell
from nnship.commands.device_views import device_label
from nnship.results.flash import CardResult, DiskResult, EnrollmentResult


def draw_disks(disks: Sequence[DiskResult]) -> None:
    from nnship.flash.meter import size_text

    rows = [
        (each["path"], size_text(each["size"]), each["model"], each["holds"], each["refusal"] or "ready")
        for each in disks
    ]
    if rows:
        table(("disk", "size", "model", "holds", "state"), rows, right=["size"])
    if not any(disk["candidate"] for disk in disks):
        tell("No disk is ready to be flashed. Put a card in, and unmount it if the desktop mounts it.")


def draw_cards(cards: Sequence[CardResult]) -> None:
    from nnship.flash.meter import size_text

    headings = ["target", "written", "read back", *(["address", "host key"] if "address" in cards[0] else [])]
    rows = [
        (
            card["target"],
            size_text(card["written_bytes"]),
            "matches" if card["verified"] else "skipped",
            *((card["address"], card["host_key"]) if "address" in card else ()),
        )
        for card in cards
    ]
    table(headings, rows, right=["written"])


def draw_enrollments(results: Sequence[EnrollmentResult]) -> None:
    rows = [(device_label(each), each["model"] or "?", each["os"] or "?", each["release"], "PASS") for each in results]
    table(("device", "model", "system", "release", "smoke"), rows)
    for each in results:
        for warning in each["warnings"]:
            tell(f"warning: {each['device']}: {warning}")
    tell(f"{results[0]['inventory']} now has {', '.join(each['device'] for each in results)}")
