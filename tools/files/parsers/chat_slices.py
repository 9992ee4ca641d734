"""Handing a chat's export to its importer a little at a time."""

import json
import re
from collections.abc import Iterator

from memory.importers.exports import WHATSAPP_LINE, ExportKind
from memory.importers.notes import BadImport, Note, checked_note
from memory.importers.reading import read_export
from memory.importers.whatsapp import days_in, rows_on_days

from .pieces import cut_before
from .texts import Text

OUTER_ARRAY = re.compile(r"\[")
MESSAGES_ARRAY = re.compile(r'"messages"\s*:\s*\[')
BEFORE_AN_ITEM = re.compile(r"[\s,]*")
LONGEST_ARRAY_START = 100
LONGEST_ITEM = 5_000_000


def read_notes(kind: ExportKind, text: Text, day_first: bool | None) -> Iterator[Note]:
    if kind == "WhatsApp":
        days = days_in(text.pieces(), day_first)
        for piece in cut_before(WHATSAPP_LINE, text.pieces()):
            yield from map(checked_note, rows_on_days(piece, days))
    elif kind == "Telegram":
        arrays = JsonArrays(text.pieces())
        while arrays.find(MESSAGES_ARRAY):
            for message in arrays.items():
                yield from read_export(kind, f'{{"messages": [{message}]}}', day_first)
    else:
        arrays = JsonArrays(text.pieces())
        arrays.find(OUTER_ARRAY)
        for conversation in arrays.items():
            yield from read_export(kind, f"[{conversation}]", day_first)


class JsonArrays:
    """Goes through the arrays of objects in a JSON text, and holds little more than one item."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text = ""
        self._place = 0

    def find(self, start: re.Pattern[str]) -> bool:
        """Go into the next array that starts so, if there is one."""
        while not (found := start.search(self._text, self._place)):
            self._place = max(self._place, len(self._text) - LONGEST_ARRAY_START)
            if not self._read_more():
                return False
        self._place = found.end()
        return True

    def items(self) -> Iterator[str]:
        """The JSON of each item, to the end of the array."""
        decoder = json.JSONDecoder()
        while True:
            gap = BEFORE_AN_ITEM.match(self._text, self._place)
            start = gap.end() if gap else self._place
            if self._text.startswith("]", start):
                return
            try:
                self._place = decoder.raw_decode(self._text, start)[1]
            except (ValueError, RecursionError):
                if not self._read_more():
                    raise BadImport("it is not JSON") from None
            else:
                yield self._text[start : self._place]

    def _read_more(self) -> bool:
        piece = next(self._pieces, "")
        if len(self._text) - self._place > LONGEST_ITEM:
            raise BadImport("it is not JSON, or one conversation is too long")
        self._text = self._text[self._place :] + piece
        self._place = 0
        return bool(piece)
