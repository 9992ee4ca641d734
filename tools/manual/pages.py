"""The manual's pages, cut into passages that each make sense alone."""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

FOLDER = Path(__file__).parents[2] / "docs"  # The wheel has it beside the packages too.
COMMANDS_PAGE = "commands.md"
QUESTIONS_PAGE = "questions.md"
FOR_DEVELOPERS = ("architecture.md", "performance.md")
LINK = re.compile(r"\[([^\]]+)\]\([^)]+\)")


@dataclass(frozen=True)
class Passage:
    section: str  # Such as "Memory: Forget".
    text: str


@dataclass(frozen=True)
class ListedCommand:
    name: str  # With its slash.
    summary: str  # In English, as the catalogues know it.
    only_for: str


@cache
def passages() -> list[Passage]:
    """The paragraphs, list items and table rows of the pages for users and hosts, but for those read below."""
    left_out = (COMMANDS_PAGE, QUESTIONS_PAGE, *FOR_DEVELOPERS)
    pages = [page for page in sorted(FOLDER.glob("*.md")) if page.name not in left_out]
    return [passage for page in pages for passage in _passages_of(page)]


@cache
def common_questions() -> list[Passage]:
    _introduction, *questions = _passages_of(FOLDER / QUESTIONS_PAGE)
    return questions


@cache
def commands() -> dict[str, ListedCommand]:
    table = next(block for block in _blocks(FOLDER / COMMANDS_PAGE) if block.type == "table")
    return {cells[0]: ListedCommand(*cells) for cells in _rows(table)}


def _passages_of(page: Path) -> list[Passage]:
    found: list[Passage] = []
    title = ""
    section = ""
    for block in _blocks(page):
        if block.tag == "h1":
            title = _text(block)
            section = title
        elif block.type == "heading":
            section = f"{title}: {_text(block)}"
        elif block.type == "table":
            found += [Passage(section, " | ".join(filter(None, cells))) for cells in _rows(block)]
        elif block.type in ("bullet_list", "ordered_list"):
            found += [Passage(section, _text(item)) for item in block.children]
        elif block.type == "paragraph":
            found.append(Passage(section, _text(block)))
        elif block.tag == "code" and found and found[-1].section == section:  # It belongs to what introduces it.
            found[-1] = replace(found[-1], text=f"{found[-1].text}\n{block.content.strip()}")
        elif block.tag == "code":
            found.append(Passage(section, block.content.strip()))
    return found


def _blocks(page: Path) -> list[SyntaxTreeNode]:
    tokens = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return SyntaxTreeNode(tokens).children


def _rows(table: SyntaxTreeNode) -> list[list[str]]:
    _header, body = table.children
    return [[_text(cell) for cell in row.children] for row in body.children]


def _text(block: SyntaxTreeNode) -> str:
    """A block's words on one line, without its links' addresses and its code marks."""
    source = " ".join(node.content for node in block.walk() if node.type == "inline")
    return " ".join(LINK.sub(r"\1", source).replace("`", "").split())
