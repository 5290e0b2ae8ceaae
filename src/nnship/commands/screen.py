"""A view that fits one screen, unless --verbose asks for everything."""

from collections.abc import Iterable, Sequence

from nnship.commands import console, layout
from nnship.commands.layout import Section

# Of a terminal's 24 lines, the rest are for the command, its steps, and an error with its hint.
HEIGHT = 19


class Screen:
    """Gathers a view's sections in order, and draws as much of them as fits."""

    def __init__(self, height: int = HEIGHT) -> None:
        self.verbose = console.is_verbose()
        self._height, self._width = height, console.width()
        self._sections: list[Section] = []
        self._abridged = False

    def say(self, *texts: str) -> None:
        """Adds statements that always stay."""
        self.some(texts, least=len(texts))

    def some(self, texts: Iterable[str], noun: str = "", head: str = "", least: int = 1, weight: float = 1) -> None:
        """Adds statements, the most important first."""
        heads = [self._wrapped(head)] if head else []
        self._sections.append(Section([self._wrapped(text) for text in texts if text], heads, noun, least, weight))

    def table(
        self,
        headings: Sequence[str],
        rows: Iterable[Sequence[object]],
        right: Sequence[str] = (),
        noun: str = "",
        least: int = 1,
        weight: float = 1,
    ) -> None:
        """Adds rows, the most important first."""
        head, *entries = layout.columns(headings, rows, right, None if self.verbose else self._width)
        self._sections.append(Section(entries, [head], noun, least, weight))

    def findings(self, kind: str, texts: Sequence[str], weight: float = 1) -> None:
        """Adds warnings or problems. Those that are alike share a line."""
        shown = list(texts) if self.verbose else layout.grouped(texts)
        self._abridged |= shown != list(texts)
        self.some((f"{kind}: {text}" for text in shown), "routes" if kind == "dropped" else f"{kind}s", weight=weight)

    def problems(self, texts: Sequence[str]) -> None:
        """Adds problems. The last one stays, since that is where a result tells the way forward."""
        *earlier, last = (list(texts) if self.verbose else layout.grouped(texts)) or [""]
        self._abridged |= bool(texts) and [*earlier, last] != list(texts)
        self.some((f"problem: {text}" for text in earlier), "problems", weight=4)
        self.say(last and f"problem: {last}")

    def draw(self) -> None:
        if not self.verbose:
            layout.fit(self._sections, self._height)
        for section in self._sections:
            for line in section.lines:
                console.say(line)
        if self._abridged or any(each.left_out and each.noun for each in self._sections):
            console.say("(--verbose shows everything)")

    def _wrapped(self, text: str) -> str:
        shown = text if self.verbose else layout.clipped(text, 500)
        self._abridged |= shown != text
        return layout.wrapped(shown, self._width)
