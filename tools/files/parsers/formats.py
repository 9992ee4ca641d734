"""The kinds of file that can be read, and the text in each."""

import io
import re
import time
import unicodedata
from collections.abc import Iterator
from typing import Any

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .grids import sheets

DELIMITED, WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BINARY = (".pdf", ".docx", *WORKBOOKS)
TEXT = ".txt .md .rst .tex .log .srt .vtt .json .jsonl .xml .html .yaml .yml .toml .ini .sql .py .js .ts .sh"
SUFFIXES = (*DELIMITED, *BINARY, *TEXT.split())
# What Windows writes in the bot's languages. Given every encoding there is, the library misreads most short files.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(html|!doc|\?xml|table|meta|head)", re.I)
PAGE_CHARACTERS, PART_CHARACTERS, SEARCH_SECONDS = 3000, 12_000, 8


def kind_of(name: str, content: bytes) -> str:
    """Which reader a file needs. A PDF is often sent with no suffix, and many a bank's .xls is really text."""
    if content.startswith(b"%PDF-"):
        return "pdf"
    if content.startswith(b"\xff\xfe") and b"\t\0" in content[:400]:  # Excel's "Unicode Text"
        return "delimited"
    if name.lower().endswith(DELIMITED + WORKBOOKS) and not MARKUP.match(content):
        return "workbook" if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else "delimited"
    return "word" if name.lower().endswith(".docx") else "text"


def read_part(name: str, content: bytes, first: int, find: str) -> dict[str, Any]:
    """Pages from `first` on, as many as make one part. Only the pages of a PDF that are needed are worked out."""
    pages, deadline = _pages(name, content), time.monotonic() + SEARCH_SECONDS
    if not 1 <= first <= len(pages):
        raise ToolError(f"It has pages 1 to {len(pages)}.")
    text, number = "", first
    while number <= len(pages) and len(text) < PART_CHARACTERS and time.monotonic() < deadline:
        page = pages[number - 1] if isinstance(pages, list) else pages[number - 1].extract_text()
        if page.strip() and all(word in page.casefold() for word in find.casefold().split()):
            text += f"\n[page {number}]\n{page}" if len(pages) > 1 else page
        number += 1
    nothing = "(No page read so far has all those words.)" if find else "(These pages have no text. Perhaps a scan?)"
    return ({"next_page": number} if number <= len(pages) else {}) | {"pages": len(pages), "text": text or nothing}


def _pages(name: str, content: bytes) -> Any:
    match kind_of(name, content):
        case "pdf":
            import pypdf

            return pypdf.PdfReader(io.BytesIO(content)).pages
        case "word":
            import docx

            text = "\n".join(_paragraphs(docx.Document(io.BytesIO(content))))
        case "workbook":
            rows = (row for grid in sheets(content) for row in [[grid.title], *grid.rows])
            text = "\n".join("\t".join(map(str, row)) for row in rows)
        case _:
            text = decoded(content)
    # A page ends with a line, or failing that with a word.
    size = f"{{{PAGE_CHARACTERS // 2},{PAGE_CHARACTERS}}}"
    return re.findall(rf".{{1,{PAGE_CHARACTERS}}}\Z|.{size}\n|.{size} |.{size}", text, re.S) or [""]


def _paragraphs(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            yield from (" | ".join(" ".join(_paragraphs(cell)) for cell in row.cells) for row in block.rows)
        else:
            yield block.text


def decoded(content: bytes) -> str:
    import charset_normalizer

    # However odd it looks, what is valid UTF-8 is UTF-8: left to itself the library takes emoji for noise.
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=99)
    if (text := max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset, default=None)) is None:
        raise ToolError(N_("I cannot read that as text. Save it as UTF-8 and send it again."))
    return unicodedata.normalize("NFC", str(text).replace("\0", ""))
