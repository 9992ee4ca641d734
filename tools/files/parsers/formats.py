"""The kinds of file that can be read, and which of them a file is."""

import re
from typing import Literal, TypeAlias

from tools.kit.decoding import WESTERN, CodePage, Decoded, decode
from tools.kit.errors import ToolError
from tools.kit.language import N_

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

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # A ZIP archive, and the older Office format.
MARKUP_START = re.compile(
    rb"[\xef\xbb\xbf\xfe\xff]*\s*<(html|!doc|!--|\?xml|table|meta|head|body|div|style|link)", re.I
)
START_BYTES = 4000

Kind: TypeAlias = Literal["pdf", "delimited", "workbook", "markup", "word", "email", "cards", "text"]


def is_prose(name: str) -> bool:
    """Whether a file of this name is written for people to read, as data, code and tables are not."""
    return not name.lower().endswith((*TABLE_SUFFIXES, *DATA_SUFFIXES, *CODE_SUFFIXES, ".log"))


def kind_of(name: str, content: bytes) -> Kind:
    """Which reader a file needs. A PDF is often sent with no suffix, and many a bank's .xls is text or a web page."""
    name = name.lower()
    if content.startswith(b"%PDF-"):
        return "pdf"
    if name.endswith(TABLE_SUFFIXES):
        if content.startswith(WORKBOOK_STARTS):
            return "workbook"
        return "markup" if _is_markup(content) else "delimited"
    if name.endswith(".docx"):
        return "word"
    if name.endswith(".eml"):
        return "email"
    return "cards" if name.endswith(CARD_SUFFIXES) else "text"


def decode_text(content: bytes, code_page: CodePage | None = None) -> Decoded:
    """Read a file as text, or raise a ToolError if it is none."""
    from bs4.dammit import EncodingDetector

    declared = EncodingDetector.find_declared_encoding(content, is_html=True) if _is_markup(content) else None
    decoded = decode(content, code_page or WESTERN, declared or "")
    if decoded.is_garbled:
        raise ToolError(N_("I cannot read that as text. Save it as UTF-8 and send it again."))
    return decoded


def _is_markup(content: bytes) -> bool:
    return bool(MARKUP_START.match(content[:START_BYTES].replace(b"\0", b"")))
