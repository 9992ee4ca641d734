"""The text of a PDF's pages, with what has been filled in or written on them."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

DEEPEST_FIELD = 10


class PdfPages(Sequence[str]):
    """Text is extracted from a page only when that is asked for."""

    def __init__(self, content: bytes) -> None:
        import pypdf

        self._pages = pypdf.PdfReader(io.BytesIO(content)).pages

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, index: Any) -> Any:
        page = self._pages[index]
        written = dict.fromkeys(_written_on(page))  # Each button of a group gives the group's value.
        return "\n".join([page.extract_text(), *written])

    def has_picture(self, number: int) -> bool:
        return bool(self._pages[number - 1].images)


def _entry(holder: Any, key: str) -> Any:
    """An entry of a PDF dictionary, followed to where it is. None if it is missing or null."""
    value = holder[key] if isinstance(holder, dict) and key in holder else None
    return value if isinstance(value, str | list | dict) else None


def _written_on(page: Any) -> Iterator[str]:
    for reference in _entry(page, "/Annots") or ():
        annotation = reference.get_object()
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
