"""The kinds of file that can be read, and the text or cells in each."""

import csv
import io
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from ..kit.errors import ToolError
from ..kit.language import N_

DELIMITED, WORKBOOKS = (".csv", ".tsv"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BINARY = (".pdf", ".docx", *WORKBOOKS)
TEXT = ".txt .md .rst .tex .log .srt .vtt .json .jsonl .xml .html .yaml .yml .toml .ini .sql .py .js .ts .sh"
SUFFIXES = (*DELIMITED, *BINARY, *TEXT.split())
# What Windows writes in the bot's languages. Given every encoding there is, the library misreads most short files.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
PAGE_CHARACTERS, PART_CHARACTERS, SEARCH_SECONDS = 3000, 12_000, 8
MOST_CELLS, MOST_COLUMNS = 3_000_000, 500
# A signed figure is no formula. Another country's spreadsheet may split a cell at another separator.
FORMULA = re.compile(r"(?<![^,;\t])(?=[-=+@])(?!-[$€£]?[\d., ]*[%€]?$|\+\d{1,3}([.,]\d+)?%?$)")

Rows = list[list[Any]]  # A cell is text, or a workbook's own number.


def kind_of(name: str, content: bytes) -> str:
    """Which reader a file needs. A PDF is often sent with no suffix, and many a bank's .xls is really text."""
    if content.startswith(b"%PDF-"):
        return "pdf"
    if content.startswith(b"\xff\xfe") and b"\t\0" in content[:400]:  # Excel's "Unicode Text"
        return "delimited"
    if name.lower().endswith(DELIMITED + WORKBOOKS) and content[:5].lower() not in (b"<html", b"<!doc", b"<?xml"):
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
            text = "\n".join("\t".join(map(str, row)) for title, rows in sheets(content) for row in [[title], *rows])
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


def sheets(content: bytes) -> Iterator[tuple[str, Rows]]:
    from python_calamine import CalamineWorkbook

    workbook, cells = CalamineWorkbook.from_filelike(io.BytesIO(content)), 0
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        height, width = sheet.end or (0, 0)
        check_size(cells := cells + height * width, width + 1)
        yield name, [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]


def _cell(value: Any) -> Any:
    if type(value) in (int, float):
        return int(value) if value % 1 == 0 and abs(value) < 1e15 else value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return unicodedata.normalize("NFC", str(getattr(value, "value", value))).strip()


def delimited(text: str) -> tuple[str, Rows]:
    """The separator of a CSV text, and its rows."""

    def read(separator: str, strict: bool = False) -> Any:
        return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)

    def agreeing_rows(separator: str) -> int:
        return max(Counter(len(row) for row in islice(read(separator), 100) if len(row) > 1).values(), default=0)

    csv.field_size_limit(1 << 30)
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.I):
        separator, text = hint[1], text[hint.end() :]
    elif re.fullmatch(r"[^,;|\t\n]*(?:\n-?[\d.]*(?:,\d+)?\r?)++", text):
        separator = ";"  # One column, whose commas are decimal.
    else:
        separator = max("\t;|,", key=agreeing_rows)
    check_size(text.count(separator) + text.count("\n"), 0)
    rows: Rows = []
    try:
        rows.extend(list(map(str.strip, row)) for row in read(separator, strict=True))
    except csv.Error:
        raise ToolError(N_("A quotation mark in row {row} is not closed properly."), row=len(rows) + 1) from None
    check_size(len(rows) * (width := max(map(len, rows), default=0)), width)
    return separator, rows


def check_size(cells: int, columns: int) -> None:
    if cells > MOST_CELLS or columns > MOST_COLUMNS:
        message = N_("A file can have up to {cells} cells, in up to {columns} columns.")
        raise ToolError(message, cells=MOST_CELLS, columns=MOST_COLUMNS)


def without_formulas(text: str) -> bytes:
    """A CSV text as a spreadsheet should get it: no cell runs as a formula, and accents survive."""
    separator, rows = delimited(text)
    safe = [[FORMULA.sub("'", cell) for cell in row] for row in rows]
    if safe != rows:
        csv.writer(rewritten := io.StringIO(), delimiter=separator).writerows(safe)
        text = rewritten.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
