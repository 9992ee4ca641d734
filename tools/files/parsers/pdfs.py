"""The text of a PDF's pages, with what has been filled in or written on them."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

DEEPEST_FIELD = 10
TEXT_BLOCK = re.compile(rb"\bBT\s.*?\sET\b", re.S)
TOO_INTRICATE = "(This page is too intricate to read. open_attachment looks at it.)"


class PdfPages:
    """Text is extracted from a page only when that is asked for."""

    def __init__(self, content: bytes) -> None:
        import pypdf

        self._reader = pypdf.PdfReader(io.BytesIO(content))
        self._pages = self._reader.pages
        self._cached = 0  # How many of the objects that the library keeps are known to be small.

    def count(self) -> int:
        return len(self._pages)

    def starting_at(self, first: int) -> Iterator[str]:
        for number in range(first, self.count() + 1) if first > 0 else ():
            page = self._pages[number - 1]
            written = dict.fromkeys(_written_on(page))  # Each button of a group gives the group's value.
            yield "\n".join([_text_of(page), *written])
            self._forget_streams()

    def _forget_streams(self) -> None:
        """The library keeps each page's content and pictures once it has read them."""
        cache = self._reader.resolved_objects
        for key in list(islice(reversed(cache), len(cache) - self._cached)):
            if hasattr(cache[key], "get_data"):
                del cache[key]
        self._cached = len(cache)

    def has_picture(self, number: int) -> bool:
        """A drawing of more strokes than the library can hold counts as one."""
        with suppress(MemoryError):
            return bool(self._pages[number - 1].images)
        return True


def _text_of(page: Any) -> str:
    """The library holds every stroke of a page, so a map or a plot is read again without them."""
    from pypdf.generic import DecodedStreamObject, NameObject

    with suppress(MemoryError):
        return str(page.extract_text())
    with suppress(MemoryError):
        plain = DecodedStreamObject()
        plain.set_data(b"\n".join(TEXT_BLOCK.findall(page.get_contents().get_data())))
        page[NameObject("/Contents")] = plain
        return str(page.extract_text())
    return TOO_INTRICATE


def _entry(holder: Any, key: str) -> Any:
    """An entry of a PDF dictionary, followed to where it is. None if it is missing or null."""
    value = holder[key] if isinstance(holder, dict) and key in holder else None
    return value if isinstance(value, str | list | dict) else None


def _written_on(page: Any) -> list[str]:
    from pypdf.errors import PyPdfError

    unless_damaged = suppress(AttributeError, PyPdfError)  # What is damaged costs only itself.
    lines: list[str] = []
    with unless_damaged:
        for reference in _entry(page, "/Annots") or ():
            with unless_damaged:
                lines += _annotation_line(reference.get_object())
    return lines


def _annotation_line(annotation: Any) -> Iterator[str]:
    subtype = _entry(annotation, "/Subtype")
    if subtype == "/Widget":
        yield from _field_line(annotation)
    elif subtype not in ("/Link", "/Popup") and _entry(annotation, "/Contents"):
        yield f"[note] {_entry(annotation, '/Contents')}"


def _field_line(widget: Any) -> Iterator[str]:
    """A form field's name and value, either of which it may inherit."""
    family = [widget]
    while len(family) < DEEPEST_FIELD and _entry(family[-1], "/Parent"):
        family.append(_entry(family[-1], "/Parent"))

    def inherited(key: str) -> Any:
        return next(filter(None, (_entry(field, key) for field in family)), "")

    value = inherited("/V")
    if inherited("/FT") == "/Btn":
        value = str(value).removeprefix("/")
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    if value and isinstance(value, str):  # A signature is a dictionary.
        yield f"[field] {inherited('/TU') or inherited('/T')}: {value}"
