"""The manual is true: its reference is current, and its links, commands and messages exist."""

import re
import runpy
import shlex
from functools import cache
from itertools import takewhile

import pytest
from invoke.parser import Parser
from invoke.program import Program
from markdown_it import MarkdownIt
from support.cli import ROOT

from nnship import paths
from nnship.commands.program import namespace

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")])
REFERENCE = runpy.run_path(str(ROOT / "scripts/reference.py"))
PARSER = Parser(namespace.to_contexts(), Program(namespace=namespace).initial_context)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    found = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [link for link in found if link and "://" not in link]


def anchors(page):
    parsed = tokens(page)
    return {REFERENCE["anchor"](parsed[at + 1].content) for at, it in enumerate(parsed) if it.type == "heading_open"}


def test_the_reference_is_current():
    stale = [page.name for page, text in REFERENCE["pages"]().items() if page.read_text() != text]
    assert not stale, "run .venv/bin/python scripts/reference.py"


@each_page
def test_every_link_leads_somewhere(page):
    broken = []
    for link in set(links(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    listed = {(index.parent / link.partition("#")[0]).resolve() for link in links(index)}
    assert not [page.name for page in ROOT.glob("docs/**/*.md") if page not in {*listed, index}]


@each_page
def test_every_command_has_a_task_and_flags_that_exist(page):
    blocks = "\n".join(token.content for token in tokens(page) if token.type in ("fence", "code_block"))
    for command in re.findall(r"(?:^|\$ |=\S+ )\./invoke (.*)", blocks.replace("\\\n", " "), re.M):
        words = takewhile(lambda word: word not in ("|", ">", "&&"), shlex.split(command, comments=True))
        PARSER.parse_argv(list(words))


def test_every_message_in_troubleshooting_is_in_the_source():
    files = [ROOT / "invoke", *paths.PACKAGE.rglob("*.py")]
    source = re.sub(r'"\s+f?"', "", "\n".join(path.read_text() for path in files))
    messages = re.findall(r"^\| `(.*?)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    parts = [part.strip() for message in messages for part in message.split("...")]
    assert len(messages) > 40 and not [part for part in parts if part not in source]
