"""Job summaries for CI systems, in the Markdown that GitHub and GitLab share."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from nnship.reports.answer_tables import answer_sentences, answer_table
from nnship.reports.compare import growth
from nnship.reports.cost_tables import (
    NOT_A_TIME,
    advice_lines,
    compared_cells,
    compared_unit,
    cost_cell,
    cost_columns,
    cost_of,
)
from nnship.reports.gpu import gpu_lines
from nnship.reports.titles import badge_of, has_failed, title_of
from nnship.results.answers import AnswerResult
from nnship.results.builds import BundleRow
from nnship.results.models import AbsentDevice, Comparison, ReportEntry, RunResult
from nnship.text import milliseconds, printable, quantity, short_name, time_unit

_LAYERS_SHOWN = 10  # GitHub cuts a summary at 1 MB
_PROBLEMS_SHOWN = 10


def summary(kind: str, entries: Sequence[ReportEntry]) -> str:
    passed, failed = sum(entry["passed"] for entry in entries), sum(map(has_failed, entries))
    rows = [
        (f"**{badge_of(each).upper()}**" if has_failed(each) else badge_of(each), _text(_title(each)), _time(each))
        for each in entries
    ]
    counted = any("instructions" in each or each.get("measure") == "instructions" for each in entries)
    parts = [
        f"## nnship {kind}: {passed} passed, {failed} failed",
        _table(("Result", "What", "Instructions or time" if counted else "Time"), rows),
        *([f"Instructions are counted on one emulated thread: {NOT_A_TIME}."] if counted else []),
    ]
    for entry in entries:
        notes = [*entry["problems"][:_PROBLEMS_SHOWN], *entry["warnings"][:_PROBLEMS_SHOWN]]
        notes += gpu_lines(entry["gpu"], entry["emulated"]) if "gpu" in entry else ()
        details = [
            "\n".join(f"- {_text(note)}" for note in notes),
            *(_answer(entry["answer"]) if "answer" in entry else ()),
            _slowed(entry) if "total" in entry else _slowest(entry),
            "\n".join(f"- {_text(line)}" for line in advice_lines(entry)) if "latency_ms" in entry else "",
            f"Sustained: {entry['sustained']['text']}" if "sustained" in entry else "",
        ]
        if any(details):
            parts += [f"### {_text(_title(entry))}", *filter(None, details)]
    return "\n\n".join(parts) + "\n\n"


def build_summary(bundles: Sequence[BundleRow]) -> str:
    rows = [
        (
            _text(each["board"]),
            _text(PurePath(each["path"]).name),
            each["evidence"],
            f"{sum(package['cpu_seconds'] for package in each['compiled']):.0f}",
            "yes" if each["signature"] else "no",
            f"`{each['sha256']}`",
        )
        for each in bundles
    ]
    return f"## nnship build\n\n{_table(('Board', 'Bundle', 'Evidence', 'CPU seconds', 'Signed', 'SHA-256'), rows)}\n\n"


def _text(value: object) -> str:
    """A value as inline code. Outside that, a name can become a link or a mention whatever is escaped."""
    text = printable(str(value)).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if text.strip() else ""


def _title(entry: ReportEntry) -> str:
    return f"{title_of(entry)}, via {entry['route']}" if "route" in entry else entry["device"]


def _time(entry: ReportEntry) -> str:
    unit = time_unit(entry["emulated"])
    if "total" in entry:
        total = entry["total"]
        return f"{' to '.join(compared_cells(total))} {compared_unit(total, entry['emulated'])}: {total['verdict']}"
    if "instructions" in entry:
        return f"{quantity(entry['instructions'])} instructions"
    return f"{milliseconds(entry['latency_ms']['p50'])} {unit}" if "latency_ms" in entry else ""


def _answer(answer: AnswerResult) -> list[str]:
    first = answer_table(answer, answer["shown"][0])
    rows = [(_text(name), *numbers) for name, *numbers in first.rows]
    sentences = "\n".join(f"- {line}" for line in answer_sentences(answer))
    return [_text(first.title), _table(first.headings, rows) if rows else "", first.note, sentences]


def _slowest(entry: RunResult | AbsentDevice) -> str:
    if "latency_ms" not in entry:
        return ""
    columns = cost_columns(entry)
    rows = [
        (
            *map(_text, (short_name(each["name"]), each["type"], each["backend"])),
            *(cost_cell(each, key) for key in columns),
        )
        for each in sorted(filter(cost_of, entry["layers"]), key=cost_of, reverse=True)[:_LAYERS_SHOWN]
    ]
    title = "Costliest layers" if "instructions" in entry else "Slowest layers"
    return _table((title, "Type", "Backend", *columns.values()), rows) if rows else ""


def _slowed(entry: Comparison) -> str:
    slower = sorted((each for each in entry["layers"] if each["verdict"] == "slower"), key=growth, reverse=True)
    rows = [(_text(short_name(each["name"])), *compared_cells(each)) for each in slower[:_LAYERS_SHOWN]]
    title = "Layers that grew" if entry.get("measure") == "instructions" else "Slower layers"
    return _table((title, f"Base, {compared_unit(entry['total'], entry['emulated'])}", "New"), rows) if rows else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
