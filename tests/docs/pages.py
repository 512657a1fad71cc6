"""The manual's pages, as code blocks, links and headings. docs/contributing.md has the rules."""

import re
import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    file: str | None
    runs: bool

    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    comment = ""
    for token in _tokens(page):
        if token.type == "fence":
            named = re.search(r"file: (\S+)", comment) or re.match(r"# (\S+\.\w+)\n", token.content)
            place = f"{page.name}:{token.map[0] + 1}"
            runs = not re.search(r"not run: \S", comment)
            yield Block(place, token.info, token.content, named and named[1], runs)
        comment = token.content if token.type == "html_block" else ""


def links(page):
    found = (token.attrGet("href") or token.attrGet("src") for token in _inline(page))
    return [link for link in found if link and "://" not in link]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def anchors(page):
    """Name the headings as GitHub does."""
    tokens = _tokens(page)
    titles = [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
