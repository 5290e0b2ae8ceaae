"""Text in columns, and views that fit a screen. Nothing here prints, and a width of None cuts and wraps nothing."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from nnship.text import printable

_NARROWEST = 10  # of a column that has given way
_GAP = "  "
_LONGEST_FINDING = 400


def wrapped(text: str, width: int | None) -> str:
    """One statement. A newline in it, as in a tensor's name, is shown as an escape, and paths stay whole."""
    text = printable(text)
    if width is None or len(text) <= width:
        return text
    indent = " " * (len(text) - len(text.lstrip()) + 2)
    return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def clipped(text: str, most: int = _LONGEST_FINDING) -> str:
    """The text without its middle, since both a name and a message say most at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def grouped(texts: Iterable[str]) -> list[str]:
    """The first of each set of findings that differ only in their numbers and quoted names."""
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(re.sub(r"(?<!\w)'.*?'(?!\w)|\b\d[\d.]*(e[+-]?\d+)?\b", "", text), []).append(text)
    return [clipped(first) + (f" (and {len(rest)} more like it)" if rest else "") for first, *rest in alike.values()]


def columns(
    headings: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str], width: int | None
) -> list[str]:
    """The headings and each row. The widest columns give way: their prose wraps, and their names lose the middle."""
    cells = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    least = [
        max(map(len, (*heading.split(), *column, ""))) if heading in right else _NARROWEST
        for heading, *column in zip(*cells, strict=True)
    ]
    while width and sum(widths) + len(_GAP) * (len(widths) - 1) > width:
        if not (yielding := [at for at, each in enumerate(widths) if each > least[at]]):
            break
        widths[max(yielding, key=widths.__getitem__)] -= 1

    def lines(cell: str, room: int) -> list[str]:
        is_prose = len(cell) > room and " " in cell.strip()
        return textwrap.wrap(cell, room, break_on_hyphens=False) if is_prose else [clipped(cell, room)]

    def laid_out(row: list[str]) -> str:
        stacks = list(map(lines, row, widths))
        return "\n".join(
            _GAP.join(
                (str.rjust if heading in right else str.ljust)("".join(stack[at : at + 1]), room)
                for stack, room, heading in zip(stacks, widths, headings, strict=True)
            ).rstrip()
            for at in range(max(map(len, stacks)))
        )

    return list(map(laid_out, cells))


@dataclass
class Section:
    """A part of a view, of which the last entries may be left out. An entry may take several lines."""

    entries: list[str]
    head: list[str] = field(default_factory=list)  # shown with any entry
    noun: str = ""  # counts what was left out, as in "and 3 more warnings"
    least: int = 1  # entries that always stay
    weight: float = 1  # its claim on the screen
    left_out: int = 0

    @property
    def lines(self) -> list[str]:
        more = [f"  and {self.left_out} more {self.noun}"] if self.left_out and self.noun else []
        return [line for entry in (*self.head, *self.entries, *more) for line in entry.split("\n") if self.entries]


def fit(sections: Sequence[Section], height: int) -> None:
    """Leaves out entries until the sections fit. The one that is longest for its weight gives way first."""

    def cut(section: Section, keep: int) -> None:
        section.left_out += len(section.entries[keep:])
        del section.entries[keep:]

    for section in sections:
        cut(section, max(height, section.least))
    while sum(len(each.lines) for each in sections) > height:
        if not (yielding := [each for each in sections if len(each.entries) > each.least]):
            break
        longest = max(yielding, key=lambda each: len(each.lines) / each.weight)
        cut(longest, len(longest.entries) - 1)
