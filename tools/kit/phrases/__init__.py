"""A strict grammar for times in English. It reads a phrase wholly or not at all."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from zoneinfo import ZoneInfo

from .ambiguity import ABOUT_A_DAY, EVENING, holds_time, leans_back, leans_forward
from .foreign import may_be_foreign
from .interpretation import Doubt, Reading, interpret
from .patterns import Piece, scan

__all__ = ["Reading", "read_reminder", "read_time"]
OPENING = re.compile(
    r"(?:(?:please|pls|remind|(?:can|could) you)\b[ ,]*)*"
    r"(?P<me>(?:me|(?-i:us))\b(?!\S*[\w'’])[ ,:]*)?(?:please )?",
    re.I,
)
CLOSING = re.compile(r"(?:[ ,]+(?:please|pls|thanks|thx))?(?:(?<!\.)\.)?$", re.I)
LONGEST_PHRASE, LONGEST_TEXT = 120, 1200


def read_time(text: str, now: datetime, zone: Callable[[], ZoneInfo]) -> Reading | None:
    """Text that is a time and nothing else. `zone` is asked only when the answer depends on it."""
    text = " ".join(text.split())
    pieces, end = scan(text[:LONGEST_PHRASE], 0)
    return _read(pieces, "", now, zone) if end == len(text) else None


def read_reminder(
    text: str, now: datetime, zone: Callable[[], ZoneInfo], languages: Collection[str] = ()
) -> Reading | None:
    """A task with its time before it, after it, or as in "tomorrow call mum at 5pm" around it.

    `languages` are those that its writer may have used.
    """
    text = re.sub(r"[^\S\n]+", " ", text.strip())
    if len(text) > LONGEST_TEXT or not (opening := OPENING.match(text)):
        return None
    text = re.sub(r"\b(\d{4}-\d\d-\d\d)T(?=\d\d:)", r"\1 ", CLOSING.sub("", text[opening.end() :]))
    before, start = scan(text, 0)
    after, end = _closing_pieces(text, len(text) if before and re.search(f"{ABOUT_A_DAY}$", text, re.I) else start)
    task = text[start:end].rstrip(" \n,;:–—-") if after else text[start:]
    if before and (before[-1].weak or leans_back(task)):
        return None
    if after and (leans_forward(task, after[0].text) or (before and not _frames(before, after))):
        return None
    task = re.sub(r"^(to|about|that)\s+" if opening["me"] else r"^to\s+", "", task, flags=re.I)
    if not any(map(str.isalpha, task)) or holds_time(task, before + after):
        return None
    if may_be_foreign(task, before + after, languages):
        return None
    return _read(before + after, task, now, zone)


def _closing_pieces(text: str, start: int) -> tuple[list[Piece], int]:
    """The longest run of pieces that ends the text, and where it begins."""
    for word in re.compile(r"(?<=\s)\S").finditer(text, max(start, len(text) - LONGEST_PHRASE)):
        pieces, end = scan(text, word.start())
        if end == len(text):
            return pieces, word.start()
    return [], len(text)


def _frames(before: list[Piece], after: list[Piece]) -> bool:
    """Any other split, as in "at 5pm confirm the lunch on Friday", is likely to be two times."""
    return all(piece.slot in ("clock", "daypart") for piece in after) and all(p.slot != "span" for p in before)


def _read(pieces: list[Piece], task: str, now: datetime, zone: Callable[[], ZoneInfo]) -> Reading | None:
    said = [item for piece in pieces for item in piece.said.items()]
    if not said or len(dict(said)) < len(said):
        return None
    try:
        return interpret(dict(said), now, zone, evening=bool(EVENING.search(task)))._replace(task=task)
    except Doubt:
        return None
