"""A light reading of C++ text: which names a file keeps to itself, and which it could collide with.

Joining files removes the wall between their private names. A clash usually fails to compile, but two
overloads can also merge silently, so the names are found beforehand instead of by trial.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

_COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:[^\n\\]|\\.)*)", re.M | re.S)
_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_FREE_CALL = re.compile(r"(?<![\w.>:])([A-Za-z_]\w*)\s*\(")
_FROM_STD = re.compile(r"\bstd::(\w+)")
_LASTING_PRAGMA = re.compile(r"pack|STDC|(GCC|clang)\s+(target|optimize|visibility|attribute)")
_TOKEN = re.compile(r"[A-Za-z_]\w*|\d[\w.]*|::|\S")
_TYPE_WORDS = {"struct", "class", "union", "enum"}
_PRIVATE_WORDS = {"static", "constexpr", "const", "using", "typedef", "inline", *_TYPE_WORDS}
_CLOSING = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Text:
    """The facts of one file, read without the preprocessor: every #if branch counts."""

    code: str
    identifiers: frozenset[str]
    includes: tuple[str, ...]
    macros: tuple[str, ...]
    guarded: bool
    guard: str  # the macro of its include guard, if it has one
    set_for_headers: frozenset[str]  # macros defined or removed ahead of an #include
    changes_the_compiler: bool


@dataclass(frozen=True)
class Names:
    """What decides whether a source file can share a translation unit."""

    renamable: frozenset[str]  # private, and unknown to the file's headers
    fixed: frozenset[str]  # private, but a header uses the same word, so a macro cannot rename it
    mentioned: frozenset[str]
    called: frozenset[str]
    macros: tuple[str, ...]
    unguarded_headers: dict[str, set[str]]  # each with the files that would read it again
    guards: dict[str, str]  # the header that each include guard belongs to
    must_stand_alone: bool
    size: int


class Reader:
    """Reads sources and their headers below one folder, each file once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._texts: dict[str, Text] = {}
        self._headers: dict[tuple[str, tuple[str, ...]], list[str]] = {}

    def names(self, source: str, include_folders: tuple[str, ...]) -> Names:
        text = self._text(source)
        headers = self._closure(source, include_folders)
        in_headers = frozenset[str]().union(*(self._text(header).identifiers for header in headers))
        private = private_names(text.code)
        foreign = in_headers | set(_FROM_STD.findall(text.code))
        unguarded: dict[str, set[str]] = {}
        for reader in (source, *headers):
            for header in self._direct_headers(reader, include_folders):
                if not self._text(header).guarded:
                    unguarded.setdefault(header, set()).add(reader)
        # The system's headers are not read, but the macros that steer them start with an underscore.
        steers_headers = any(name in in_headers or name.startswith("_") for name in text.set_for_headers)
        return Names(
            renamable=private - foreign,
            fixed=private & foreign,
            mentioned=text.identifiers | in_headers,
            called=frozenset(_FREE_CALL.findall(text.code)),
            macros=text.macros,
            unguarded_headers=unguarded,
            guards={self._text(header).guard: header for header in sorted(headers) if self._text(header).guard},
            must_stand_alone=text.changes_the_compiler or steers_headers,
            size=len(text.code),
        )

    def _text(self, path: str) -> Text:
        if path not in self._texts:
            self._texts[path] = read_text((self._folder / path).read_text(errors="replace"))
        return self._texts[path]

    def _closure(self, source: str, include_folders: tuple[str, ...]) -> set[str]:
        found: set[str] = set()
        pending = [source]
        while pending:
            fresh = set(self._direct_headers(pending.pop(), include_folders)) - found
            found |= fresh
            pending += fresh
        return found

    def _direct_headers(self, path: str, include_folders: tuple[str, ...]) -> list[str]:
        if (path, include_folders) not in self._headers:
            headers = self._headers[path, include_folders] = []
            for name in self._text(path).includes:
                for folder in (os.path.dirname(path), *include_folders):
                    candidate = os.path.normpath(os.path.join(folder, name))
                    if os.path.isfile(os.path.join(self._folder, candidate)):
                        headers.append(candidate)
                        break
        return self._headers[path, include_folders]


def read_text(text: str) -> Text:
    stripped = _COMMENT_OR_LITERAL.sub(" ", text)
    directives = [(kind, rest.strip()) for kind, rest in _DIRECTIVE.findall(_COMMENT.sub(" ", text))]
    kinds = [kind for kind, _ in directives]
    macros = _macros(directives)
    last_include = max((index for index, kind in enumerate(kinds) if kind == "include"), default=0)
    tested = {name for kind, rest in directives[:3] if kind.startswith("if") for name in _IDENTIFIER.findall(rest)}
    code = re.sub(r"\s+", " ", _DIRECTIVE.sub("", stripped)).strip()
    return Text(
        code=code,
        identifiers=frozenset(_IDENTIFIER.findall(stripped)),
        includes=tuple(rest[1:-1] for kind, rest in directives if kind == "include"),
        macros=tuple(dict.fromkeys(macros)),
        guarded=("pragma", "once") in directives or not tested.isdisjoint(macros[:1]) or not code,
        guard="".join(tested.intersection(macros[:1])),
        set_for_headers=frozenset(_macros(directives[:last_include])),
        changes_the_compiler=any(kind == "pragma" and _LASTING_PRAGMA.match(rest) for kind, rest in directives),
    )


def _macros(directives: list[tuple[str, str]]) -> list[str]:
    changes = [rest for kind, rest in directives if kind in ("define", "undef")]
    return [name for rest in changes for name in _IDENTIFIER.findall(rest)[:1]]


def private_names(code: str) -> frozenset[str]:
    """Names declared at namespace scope that other files cannot see."""
    tokens = _TOKEN.findall(code)
    private: set[str] = set()
    instantiated: set[str] = set()
    anonymous: list[bool] = []
    statement: list[str] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        if token == "{" and ("namespace" in statement[:2] or statement == ["extern"]):
            anonymous.append(statement == ["namespace"])
            statement = []
        elif token == "}":
            anonymous, statement = anonymous[:-1], []
        elif token in ("{", ";"):
            is_forward_declaration = token == ";" and not _TYPE_WORDS.isdisjoint(statement[-2:-1])
            if statement[:1] == ["template"] and statement[1:2] != ["<"]:
                instantiated.update(_declared(statement))
            elif any(anonymous) or (_is_private(statement) and not is_forward_declaration):
                private.update(_declared(statement))
            statement = []
            position = _matching(tokens, position) if token == "{" else position
        else:
            statement.append(token)
            position = _matching(tokens, position) if token in _CLOSING else position
        position += 1
    return frozenset(private - instantiated)


def _matching(tokens: list[str], position: int) -> int:
    opening, closing, depth = tokens[position], _CLOSING[tokens[position]], 0
    for index in range(position, len(tokens)):
        depth += (tokens[index] == opening) - (tokens[index] == closing)
        if depth == 0:
            return index
    return len(tokens)


def _is_private(statement: list[str]) -> bool:
    head = _without_template_arguments(statement)
    if "extern" in head:
        return False
    if "(" in head and "=" not in head[: head.index("(")]:
        is_template = statement[:2] == ["template", "<"] and statement[2:3] != [">"]
        return is_template or not {"static", "inline", "constexpr"}.isdisjoint(head)
    return not _PRIVATE_WORDS.isdisjoint(head)


def _without_template_arguments(statement: list[str]) -> list[str]:
    kept, depth = [], 0
    for token in statement:
        if token == "<":
            depth += 1
        elif token == ">" and depth:
            depth -= 1
        elif not depth:
            kept.append(token)
    return kept


def _declared(statement: list[str]) -> list[str]:
    """The unqualified name that a declaration introduces, if it introduces one."""
    text = " ".join(_without_template_arguments(statement))
    words = re.sub(r"\b(__attribute__|alignas) \(|\bfinal\b|^\[", "", text).split()
    if "operator" in words or "namespace" in words or "static_assert" in words:
        return []
    end = next((index for index, word in enumerate(words) if word in ("(", "=", "[", ":")), len(words))
    if end < 2 or words[end - 2] == "::" or not _IDENTIFIER.fullmatch(words[end - 1]):
        return []
    return [] if words[end - 1] in _PRIVATE_WORDS or words[end - 1] == "void" else [words[end - 1]]
