"""The kinds of file that can be read, and which of them a file is."""

import re
from typing import Literal, TypeAlias

from tools.kit.spool import Content

DELIMITED_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *WORKBOOK_SUFFIXES)
BINARY_SUFFIXES = (".pdf", ".docx", *WORKBOOK_SUFFIXES)
PROSE_SUFFIXES = (".txt", ".md", ".rst", ".tex", ".log", ".srt", ".vtt")
CARD_SUFFIXES = (".vcf", ".vcard")
JSON_SUFFIXES = (".json", ".jsonl")
DATA_SUFFIXES = (*JSON_SUFFIXES, ".xml", ".html", ".yaml", ".yml", ".toml", ".ini")
CODE_SUFFIXES = (".sql", ".py", ".js", ".ts", ".sh")
SUFFIXES = (*DELIMITED_SUFFIXES, *BINARY_SUFFIXES, *PROSE_SUFFIXES, *CARD_SUFFIXES, *DATA_SUFFIXES, *CODE_SUFFIXES)

ZIP_START = b"PK\x03\x04"
OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
MARKUP_START = re.compile(
    rb"[\xef\xbb\xbf\xfe\xff]*\s*<(html|!doc|!--|\?xml|table|meta|head|body|div|style|link)", re.I
)
START_BYTES = 4000

Kind: TypeAlias = Literal["pdf", "delimited", "workbook", "markup", "word", "email", "cards", "text"]


def is_prose(name: str) -> bool:
    """Whether a file of this name is written for people to read, as data, code and tables are not."""
    return not name.lower().endswith((*TABLE_SUFFIXES, *DATA_SUFFIXES, *CODE_SUFFIXES, ".log"))


def kind_of(name: str, content: Content) -> Kind:
    """Which reader a file needs. A PDF is often sent with no suffix, and many a bank's .xls is text or a web page."""
    name = name.lower()
    start = bytes(content[:START_BYTES])
    if start.startswith(b"%PDF-"):
        return "pdf"
    if name.endswith(TABLE_SUFFIXES):
        if start.startswith((ZIP_START, OLD_OFFICE_START)):
            return "workbook"
        return "markup" if is_markup(start) else "delimited"
    if name.endswith(".docx"):
        return "word"
    if name.endswith(".eml"):
        return "email"
    return "cards" if name.endswith(CARD_SUFFIXES) else "text"


def is_markup(content: bytes) -> bool:
    return bool(MARKUP_START.match(content[:START_BYTES].replace(b"\0", b"")))
