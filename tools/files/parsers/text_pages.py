"""The text of any file but a PDF, cut into pages as it is read."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from tools.kit.decoding import CodePage, html_to_text

from .cards import card_text
from .formats import JSON_SUFFIXES, kind_of
from .pieces import cut_before
from .texts import open_text
from .word import word_lines
from .workbooks import read_sheets

PAGE_CHARACTERS = 3000
COUNT_SECONDS = 1
LAST_PAGE = rf".{{1,{PAGE_CHARACTERS}}}\Z"
FULL_PAGE = rf".{{{PAGE_CHARACTERS // 2},{PAGE_CHARACTERS}}}"
PAGE = re.compile(rf"{LAST_PAGE}|{FULL_PAGE}\n|{FULL_PAGE} |{FULL_PAGE}", re.S)  # It ends with a line, or else a word.
# The second form is a backslash itself, after which "u00e9" is no escape.
ESCAPED_LETTERS = re.compile(r"(\\u(?!00[0-7])[0-9a-fA-F]{4})+|\\\\")
OUTSIDE_AN_ESCAPE = re.compile(r"[ ,]|(?<=[^\\]{6})")
CARD_START = re.compile("^BEGIN:VCARD", re.I | re.M)
BLOCK_START = re.compile(r"<(tr|p|div|row)\b", re.I)


class TextPages:
    """They can be gone through once."""

    def __init__(self, pieces: Iterable[str], *, in_code_page: bool = False) -> None:
        self.in_code_page = in_code_page
        self._count = 0
        self._unread = self._cut(pieces)

    def starting_at(self, first: int) -> Iterable[str]:
        return islice(self._unread, first - 1, None) if first > 0 else ()

    def count(self) -> int | None:
        """Read on to the end, unless that takes too long."""
        deadline = time.monotonic() + COUNT_SECONDS
        for _page in self._unread:
            if time.monotonic() > deadline:
                return None
        return self._count

    def _cut(self, pieces: Iterable[str]) -> Iterator[str]:
        rest = ""
        for piece in pieces:
            rest += piece
            if len(rest) > PAGE_CHARACTERS:
                *pages, rest = PAGE.findall(rest)
                self._count += len(pages)
                yield from pages
        self._count += 1
        yield rest


def text_pages(name: str, content: bytes, code_page: CodePage | None) -> TextPages:
    kind = kind_of(name, content)
    if kind in LINE_READERS:
        return TextPages(_joined("\n", LINE_READERS[kind](content)))
    text = open_text(content, code_page)
    pieces = text.pieces()
    if kind == "cards":
        pieces = _joined("\n\n", map(card_text, cut_before(CARD_START, pieces)))
    elif kind == "markup":
        pieces = _joined("\n", map(html_to_text, cut_before(BLOCK_START, pieces)))
    elif name.lower().endswith(JSON_SUFFIXES):
        pieces = map(partial(ESCAPED_LETTERS.sub, _unescaped), cut_before(OUTSIDE_AN_ESCAPE, pieces))
    return TextPages(pieces, in_code_page=text.in_code_page)


def _joined(separator: str, pieces: Iterable[str]) -> Iterator[str]:
    for index, piece in enumerate(pieces):
        yield separator + piece if index else piece


def _unescaped(escapes: re.Match[str]) -> str:
    if not escapes[1]:
        return escapes[0]
    letters: str = json.loads(f'"{escapes[0]}"')
    return letters.encode(errors="backslashreplace").decode()  # Half a surrogate pair stays as it was.


def _workbook_lines(content: bytes) -> Iterator[str]:
    for grid in read_sheets(content):
        yield grid.title
        yield from ("\t".join(map(str, row)) for row in grid.read_rows())


def _email_lines(content: bytes) -> Iterator[str]:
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
    yield from (f"{name}: {value}" for name, value in headers.items() if value)
    yield ""
    yield email.text


LINE_READERS = {"word": word_lines, "workbook": _workbook_lines, "email": _email_lines}
