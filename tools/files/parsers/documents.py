"""The text of a file of any kind, by the page."""

import json
import re
import time
import unicodedata
from typing import NamedTuple, NotRequired, TypedDict

from tools.kit.decoding import CodePage, html_to_text
from tools.kit.errors import ToolError

from .cards import card_text
from .formats import JSON_SUFFIXES, decode_text, kind_of
from .pdfs import PdfPages
from .word import word_text
from .workbooks import read_sheets

PAGE_CHARACTERS = 3000
PART_CHARACTERS = 12_000
SEARCH_SECONDS = 8
PROSE_CHARACTERS = 1_600_000
PROSE_SECONDS = 45
SCANNED_PAGE_CHARACTERS = 40  # A scanning app leaves a line of its own on each page.
MOST_PAGES_NAMED = 20
LAST_PAGE = rf".{{1,{PAGE_CHARACTERS}}}\Z"
FULL_PAGE = rf".{{{PAGE_CHARACTERS // 2},{PAGE_CHARACTERS}}}"
PAGE = re.compile(rf"{LAST_PAGE}|{FULL_PAGE}\n|{FULL_PAGE} |{FULL_PAGE}", re.S)  # It ends with a line, or else a word.
# The second form is a backslash itself, after which "u00e9" is no escape.
ESCAPED_LETTERS = re.compile(r"(\\u(?!00[0-7])[0-9a-fA-F]{4})+|\\\\")


class Part(TypedDict):
    """As much of a document as the model gets at once."""

    next_page: NotRequired[int]
    pages: int  # In the whole document.
    text: str
    note: NotRequired[str]
    scanned_pages_with_no_text: NotRequired[list[int]]  # Among those that were looked at.


class TextPages(list[str]):
    in_code_page = False


class Prose(NamedTuple):
    text: str
    is_scan: bool  # It is a PDF with next to no text.


def read_prose(name: str, content: bytes, code_page: CodePage | None = None) -> Prose:
    """A document's text, up to a limit of characters and of time."""
    deadline = time.monotonic() + PROSE_SECONDS
    is_pdf = kind_of(name, content) == "pdf"
    texts = []
    size = 0
    for page in _pages(name, content, code_page):
        texts.append(page)
        size += len(page.strip())
        if size > PROSE_CHARACTERS or time.monotonic() > deadline:
            break
    is_scan = is_pdf and size < SCANNED_PAGE_CHARACTERS * len(texts)
    return Prose(("\n" if is_pdf else "").join(texts), is_scan)


def read_part(name: str, content: bytes, first: int, find: str, code_page: CodePage | None = None) -> Part:
    """Read as many pages as make one part, from `first` on, keeping those that have all the words in `find`."""
    pages = _pages(name, content, code_page)
    deadline = time.monotonic() + SEARCH_SECONDS
    if not 1 <= first <= len(pages):
        raise ToolError(f"It has pages 1 to {len(pages)}.")
    wanted_words = _searchable(find).split()
    text = ""
    scanned = []
    number = first
    while number <= len(pages) and len(text) < PART_CHARACTERS and time.monotonic() < deadline:
        page = pages[number - 1]
        if isinstance(pages, PdfPages) and len(page.strip()) < SCANNED_PAGE_CHARACTERS and pages.has_picture(number):
            scanned.append(number)
        searchable = _searchable(page)
        if page.strip() and all(word in searchable for word in wanted_words):
            if len(pages) > 1:
                text += f"\n[page {number}]\n"
            text += page
        number += 1
    part = Part(pages=len(pages), text=text or _why_no_text(find, are_all_scanned=len(scanned) == number - first))
    if isinstance(pages, TextPages) and pages.in_code_page and code_page:
        part["note"] = f"It is not Unicode. If its letters are wrong in {code_page}, call correct_reading."
    if scanned:
        part["scanned_pages_with_no_text"] = scanned[:MOST_PAGES_NAMED]
    if number <= len(pages):
        return {"next_page": number, **part}  # Ahead of the text, whose end may be cut off.
    return part


def _searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _why_no_text(find: str, *, are_all_scanned: bool) -> str:
    if are_all_scanned:
        return "(These pages are a scan, and have no text. open_attachment looks at them.)"
    return "(No page read so far has all those words.)" if find else "(These pages have no text.)"


def _pages(name: str, content: bytes, code_page: CodePage | None) -> PdfPages | TextPages:
    """A PDF's own pages, or any other file's text cut into pages."""
    kind = kind_of(name, content)
    if kind == "pdf":
        return PdfPages(content)
    pages = TextPages()
    if kind in BINARY_READERS:
        text = BINARY_READERS[kind](content)
    else:
        text, pages.in_code_page, _is_garbled = decode_text(content, code_page)
    if kind == "cards":
        text = card_text(text)
    elif kind == "markup":
        text = html_to_text(text)
    elif name.lower().endswith(JSON_SUFFIXES):
        text = ESCAPED_LETTERS.sub(_unescaped, text)
    pages += PAGE.findall(text) or [""]
    return pages


def _unescaped(escapes: re.Match[str]) -> str:
    if not escapes[1]:
        return escapes[0]
    letters: str = json.loads(f'"{escapes[0]}"')
    return letters.encode(errors="backslashreplace").decode()  # Half a surrogate pair stays as it was.


def _workbook_text(content: bytes) -> str:
    lines = []
    for grid in read_sheets(content):
        lines.append(grid.title)
        lines += ("\t".join(map(str, row)) for row in grid.read_rows())
    return "\n".join(lines)


def _email_text(content: bytes) -> str:
    from tools.kit.emails import parse_email

    email = parse_email(content)
    headers = {
        "From": email.sender,
        "To": email.to,
        "Cc": email.cc,
        "Date": email.date,
        "Subject": email.subject,
        "Attached": ", ".join(attachment.name for attachment in email.attachments),
    }
    return "".join(f"{name}: {value}\n" for name, value in headers.items() if value) + f"\n{email.text}"


BINARY_READERS = {"word": word_text, "workbook": _workbook_text, "email": _email_text}
