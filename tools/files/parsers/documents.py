"""The text of a file of any kind, by the page."""

import time
import unicodedata
from typing import NamedTuple, NotRequired, TypedDict

from tools.kit.decoding import CodePage
from tools.kit.errors import ToolError

from .formats import kind_of
from .pdfs import PdfPages
from .text_pages import TextPages, text_pages

PART_CHARACTERS = 12_000
SEARCH_SECONDS = 8
PROSE_CHARACTERS = 1_600_000
PROSE_SECONDS = 45
SCANNED_PAGE_CHARACTERS = 40  # A scanning app leaves a line of its own on each page.
MOST_PAGES_NAMED = 20


class Part(TypedDict):
    """As much of a document as the model gets at once."""

    next_page: NotRequired[int]
    pages: NotRequired[int]  # In the whole document, unless counting them takes too long.
    text: str
    note: NotRequired[str]
    scanned_pages_with_no_text: NotRequired[list[int]]  # Among those that were looked at.


class Prose(NamedTuple):
    text: str
    is_scan: bool  # It is a PDF with next to no text.


def read_prose(name: str, content: bytes, code_page: CodePage | None = None) -> Prose:
    """A document's text, up to a limit of characters and of time."""
    deadline = time.monotonic() + PROSE_SECONDS
    is_pdf = kind_of(name, content) == "pdf"
    texts = []
    size = 0
    for page in _pages(name, content, code_page).starting_at(1):
        texts.append(page)
        size += len(page.strip())
        if size > PROSE_CHARACTERS or time.monotonic() > deadline:
            break
    is_scan = is_pdf and size < SCANNED_PAGE_CHARACTERS * len(texts)
    return Prose(("\n" if is_pdf else "").join(texts), is_scan)


def read_part(name: str, content: bytes, first: int, find: str, code_page: CodePage | None = None) -> Part:
    """Read as many pages as make one part, from `first` on, keeping those that have all the words in `find`."""
    pages = _pages(name, content, code_page)
    wanted_words = _searchable(find).split()
    found = {}
    scanned = []
    last = 0
    deadline = 0.0
    for last, page in enumerate(pages.starting_at(first), first):
        deadline = deadline or time.monotonic() + SEARCH_SECONDS  # Getting to the first page may have taken a while.
        if isinstance(pages, PdfPages) and len(page.strip()) < SCANNED_PAGE_CHARACTERS and pages.has_picture(last):
            scanned.append(last)
        searchable = _searchable(page)
        if page.strip() and all(word in searchable for word in wanted_words):
            found[last] = page
        if sum(map(len, found.values())) >= PART_CHARACTERS or time.monotonic() > deadline:
            break
    count = pages.count()
    if not last:
        raise ToolError(f"It has pages 1 to {count}." if count else "It has no such page.")
    text = "".join(page if count == 1 else f"\n[page {number}]\n{page}" for number, page in found.items())
    text = text or _why_no_text(find, are_all_scanned=len(scanned) == last + 1 - first)
    part = Part(pages=count, text=text) if count else Part(text=text)
    if isinstance(pages, TextPages) and pages.in_code_page and code_page:
        part["note"] = f"It is not Unicode. If its letters are wrong in {code_page}, call correct_reading."
    if scanned:
        part["scanned_pages_with_no_text"] = scanned[:MOST_PAGES_NAMED]
    if last != count:
        return {"next_page": last + 1, **part}  # Ahead of the text, whose end may be cut off.
    return part


def _searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _why_no_text(find: str, *, are_all_scanned: bool) -> str:
    if are_all_scanned:
        return "(These pages are a scan, and have no text. open_attachment looks at them.)"
    return "(No page read so far has all those words.)" if find else "(These pages have no text.)"


def _pages(name: str, content: bytes, code_page: CodePage | None) -> PdfPages | TextPages:
    """A PDF's own pages, or any other file's text cut into pages."""
    if kind_of(name, content) == "pdf":
        return PdfPages(content)
    return text_pages(name, content, code_page)
