"""The kinds of file that can be read, and the text in each."""

import io
import re
import time
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NotRequired, TypeAlias, TypedDict

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .workbooks import read_sheets

if TYPE_CHECKING:
    from pypdf import PageObject

DELIMITED_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BINARY_SUFFIXES = (".pdf", ".docx", *WORKBOOK_SUFFIXES)
PROSE_SUFFIXES = (".txt", ".md", ".rst", ".tex", ".log", ".srt", ".vtt")
DATA_SUFFIXES = (".json", ".jsonl", ".xml", ".html", ".yaml", ".yml", ".toml", ".ini")
CODE_SUFFIXES = (".sql", ".py", ".js", ".ts", ".sh")
SUFFIXES = (*DELIMITED_SUFFIXES, *BINARY_SUFFIXES, *PROSE_SUFFIXES, *DATA_SUFFIXES, *CODE_SUFFIXES)

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # A ZIP archive, and the older Office format.
MARKUP_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(html|!doc|\?xml|table|meta|head)", re.I)
# What Windows writes in the bot's languages. Given every encoding there is, the library misreads most short files.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]

PAGE_CHARACTERS = 3000
PART_CHARACTERS = 12_000
SEARCH_SECONDS = 8
PROSE_CHARACTERS = 1_600_000
PROSE_SECONDS = 45
SCANNED_PAGE_CHARACTERS = 40  # A scanning app leaves a line of its own on each page.
LAST_PAGE = rf".{{1,{PAGE_CHARACTERS}}}\Z"
FULL_PAGE = rf".{{{PAGE_CHARACTERS // 2},{PAGE_CHARACTERS}}}"
PAGE = re.compile(rf"{LAST_PAGE}|{FULL_PAGE}\n|{FULL_PAGE} |{FULL_PAGE}", re.S)  # It ends with a line, or else a word.

Kind: TypeAlias = Literal["pdf", "delimited", "workbook", "word", "text"]


class Part(TypedDict):
    """As much of a document as the model gets at once."""

    next_page: NotRequired[int]
    pages: int  # In the whole document.
    text: str


class Prose(NamedTuple):
    text: str
    is_scan: bool  # It is a PDF with next to no text.


def is_prose(name: str) -> bool:
    """Whether a file of this name is written for people to read, as data, code and tables are not."""
    return not name.lower().endswith((*DELIMITED_SUFFIXES, *WORKBOOK_SUFFIXES, *DATA_SUFFIXES, *CODE_SUFFIXES, ".log"))


def read_prose(name: str, content: bytes) -> Prose:
    """A document's text, up to a limit of characters and of time."""
    deadline = time.monotonic() + PROSE_SECONDS
    texts = []
    size = 0
    for page in _pages(name, content):
        if size > PROSE_CHARACTERS or time.monotonic() > deadline:
            break
        texts.append(page if isinstance(page, str) else f"{page.extract_text()}\n")
        size += len(texts[-1].strip())
    is_scan = kind_of(name, content) == "pdf" and size < SCANNED_PAGE_CHARACTERS * len(texts)
    return Prose("".join(texts), is_scan)


def kind_of(name: str, content: bytes) -> Kind:
    """Which reader a file needs. A PDF is often sent with no suffix, and many a bank's .xls is really text."""
    name = name.lower()
    if content.startswith(b"%PDF-"):
        return "pdf"
    if content.startswith(b"\xff\xfe") and b"\t\0" in content[:400]:  # Excel's "Unicode Text"
        return "delimited"
    if name.endswith(DELIMITED_SUFFIXES + WORKBOOK_SUFFIXES) and not MARKUP_START.match(content):
        return "workbook" if content.startswith(WORKBOOK_STARTS) else "delimited"
    return "word" if name.endswith(".docx") else "text"


def read_part(name: str, content: bytes, first: int, find: str) -> Part:
    """Read as many pages as make one part, from `first` on, keeping those that have all the words in `find`.

    Text is extracted from only those pages of a PDF that are needed.
    """
    pages = _pages(name, content)
    deadline = time.monotonic() + SEARCH_SECONDS
    if not 1 <= first <= len(pages):
        raise ToolError(f"It has pages 1 to {len(pages)}.")
    wanted_words = find.casefold().split()
    text = ""
    number = first
    while number <= len(pages) and len(text) < PART_CHARACTERS and time.monotonic() < deadline:
        page = pages[number - 1]
        page_text = page if isinstance(page, str) else page.extract_text()
        if page_text.strip() and all(word in page_text.casefold() for word in wanted_words):
            if len(pages) > 1:
                text += f"\n[page {number}]\n"
            text += page_text
        number += 1
    if not text:
        text = "(No page read so far has all those words.)" if find else "(These pages have no text. Perhaps a scan?)"
    if number <= len(pages):
        return Part(next_page=number, pages=len(pages), text=text)
    return Part(pages=len(pages), text=text)


def decode_text(content: bytes) -> str:
    """Turn bytes in any of ENCODINGS into text."""
    import charset_normalizer

    # However odd it looks, what is valid UTF-8 is UTF-8: left to itself the library takes emoji for noise.
    candidates = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=99)
    best = max(candidates, key=lambda candidate: "utf_8" in candidate.could_be_from_charset, default=None)
    if best is None:
        raise ToolError(N_("I cannot read that as text. Save it as UTF-8 and send it again."))
    return unicodedata.normalize("NFC", str(best).replace("\0", ""))


def _pages(name: str, content: bytes) -> "Sequence[str | PageObject]":
    """A PDF's own pages, or any other file's text cut into pages."""
    match kind_of(name, content):
        case "pdf":
            import pypdf

            return pypdf.PdfReader(io.BytesIO(content)).pages
        case "word":
            import docx

            text = "\n".join(_word_lines(docx.Document(io.BytesIO(content))))
        case "workbook":
            text = "\n".join(_workbook_lines(content))
        case _:
            text = decode_text(content)
    return PAGE.findall(text) or [""]


def _word_lines(container: Any) -> Iterator[str]:
    """A line for each paragraph and each row of a table, in a Word document or in one of its cells."""
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            for row in block.rows:
                cell_texts = [" ".join(_word_lines(cell)) for cell in row.cells]
                yield " | ".join(cell_texts)
        else:
            yield block.text


def _workbook_lines(content: bytes) -> Iterator[str]:
    for grid in read_sheets(content):
        yield grid.title
        for row in grid.rows:
            yield "\t".join(map(str, row))
