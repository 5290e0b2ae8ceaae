"""Job summaries for CI systems, in the Markdown that GitHub and GitLab share."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from nnship.reports.answer_tables import answer_sentences, answer_table
from nnship.reports.gpu import gpu_lines
from nnship.reports.titles import badge_of, has_failed, title_of
from nnship.results.answers import AnswerResult
from nnship.results.builds import BundleRow
from nnship.results.models import AbsentDevice, Comparison, ReportEntry, RunResult
from nnship.text import milliseconds, printable, short_name, time_unit

_LAYERS_SHOWN = 10  # GitHub cuts a summary at 1 MB
_PROBLEMS_SHOWN = 10


def summary(kind: str, entries: Sequence[ReportEntry]) -> str:
    passed, failed = sum(entry["passed"] for entry in entries), sum(map(has_failed, entries))
    rows = [
        (f"**{badge_of(each).upper()}**" if has_failed(each) else badge_of(each), _text(_title(each)), _time(each))
        for each in entries
    ]
    parts = [
        f"## nnship {kind}: {passed} passed, {failed} failed",
        _table(("Result", "What", "Time"), rows),
    ]
    for entry in entries:
        notes = [*entry["problems"][:_PROBLEMS_SHOWN], *entry["warnings"][:_PROBLEMS_SHOWN]]
        notes += gpu_lines(entry["gpu"], entry["emulated"]) if "gpu" in entry else ()
        details = [
            "\n".join(f"- {_text(note)}" for note in notes),
            *(_answer(entry["answer"]) if "answer" in entry else ()),
            _slowed(entry) if "total" in entry else _slowest(entry),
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
        return f"{milliseconds(total['base_ms'])} to {milliseconds(total['new_ms'])} {unit}: {total['verdict']}"
    return f"{milliseconds(entry['latency_ms']['p50'])} {unit}" if "latency_ms" in entry else ""


def _answer(answer: AnswerResult) -> list[str]:
    first = answer_table(answer, answer["shown"][0])
    rows = [(_text(name), *numbers) for name, *numbers in first.rows]
    sentences = "\n".join(f"- {line}" for line in answer_sentences(answer))
    return [_text(first.title), _table(first.headings, rows) if rows else "", first.note, sentences]


def _slowest(entry: RunResult | AbsentDevice) -> str:
    timed = sorted((each for each in entry["layers"] if each.get("mean_ms")), key=lambda each: -(each["mean_ms"] or 0))
    rows = [
        (_text(short_name(each["name"])), _text(each["type"]), _text(each["backend"]), milliseconds(each["mean_ms"]))
        for each in timed[:_LAYERS_SHOWN]
    ]
    return _table(("Slowest layers", "Type", "Backend", time_unit(entry["emulated"])), rows) if rows else ""


def _slowed(entry: Comparison) -> str:
    slower = [each for each in entry["layers"] if each["verdict"] == "slower"]
    slower.sort(key=lambda each: (each["base_ms"] or 0) - (each["new_ms"] or 0))
    rows = [
        (_text(short_name(each["name"])), milliseconds(each["base_ms"]), milliseconds(each["new_ms"]))
        for each in slower[:_LAYERS_SHOWN]
    ]
    return _table(("Slower layers", f"Base, {time_unit(entry['emulated'])}", "New"), rows) if rows else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
