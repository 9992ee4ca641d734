"""A strict grammar for times in English. It reads a phrase wholly or not at all."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from zoneinfo import ZoneInfo

from .ambiguity import ABOUT_A_DAY, EVENING_TASK, may_begin_time, may_continue_time, mentions_time
from .doubt import Doubt
from .foreign import may_be_foreign
from .interpretation import Reading, interpret
from .patterns import Piece, Said, scan
from .periods import Period, read_period

__all__ = ["LONGEST_PHRASE", "Period", "Reading", "is_time_of_day", "read_period", "read_reminder", "read_time"]

OPENING = re.compile(
    r"(?:(?:please|pls|remind|(?:can|could) you)\b[ ,]*)*"
    r"(?P<me>(?:me|(?-i:us))\b(?!\S*[\w'’])[ ,:]*)?(?:please )?",
    re.I,
)
CLOSING = re.compile(r"(?:[ ,]+(?:please|pls|thanks|thx))?(?:(?<!\.)\.)?$", re.I)
ISO_DATE_AND_T = re.compile(r"\b(\d{4}-\d\d-\d\d)T(?=\d\d:)")
WORD_START = re.compile(r"(?<=\s)\S")
LONGEST_PHRASE = 120
LONGEST_TEXT = 1200


def read_time(text: str, now: datetime, zone: Callable[[], ZoneInfo]) -> Reading | None:
    """Read text that is a time and nothing else. `zone` is asked only when the answer depends on it."""
    text = " ".join(text.split())
    pieces, end = scan(text[:LONGEST_PHRASE], 0)
    if end != len(text):
        return None
    return _read_pieces(pieces, "", now, zone)


def is_time_of_day(text: str) -> bool:
    """Whether text is a time of day that names no day, such as "4pm"."""
    text = " ".join(text.split())
    pieces, end = scan(text[:LONGEST_PHRASE], 0)
    return end == len(text) and {piece.slot for piece in pieces} - {"daypart"} == {"clock"}


def read_reminder(
    text: str, now: datetime, zone: Callable[[], ZoneInfo], languages: Collection[str] = ()
) -> Reading | None:
    """Read a task with its time before it, after it, or as in "tomorrow call mum at 5pm" around it.

    `languages` are those that its writer may have used.
    """
    text = re.sub(r"[^\S\n]+", " ", text.strip())
    if len(text) > LONGEST_TEXT:
        return None
    opening = OPENING.match(text)
    assert opening  # All of it is optional.
    text = CLOSING.sub("", text[opening.end() :])
    text = ISO_DATE_AND_T.sub(r"\1 ", text)
    before, task, after = _split(text)
    if _is_split_in_doubt(before, task, after):
        return None
    link = r"^(to|about|that)\s+" if opening["me"] else r"^to\s+"
    task = re.sub(link, "", task, flags=re.I)
    pieces = before + after
    if not any(map(str.isalpha, task)) or mentions_time(task, pieces) or may_be_foreign(task, pieces, languages):
        return None
    return _read_pieces(pieces, task, now, zone)


def _split(text: str) -> tuple[list[Piece], str, list[Piece]]:
    """Split a text into the pieces that begin it, the task, and the longest run of pieces that ends it."""
    before, task_start = scan(text, 0)
    if before and re.search(f"{ABOUT_A_DAY}$", text, re.I):
        return before, text[task_start:], []
    for word in WORD_START.finditer(text, max(task_start, len(text) - LONGEST_PHRASE)):
        after, end = scan(text, word.start())
        if end == len(text):
            return before, text[task_start : word.start()].rstrip(" \n,;:–—-"), after
    return before, text[task_start:], []


def _is_split_in_doubt(before: list[Piece], task: str, after: list[Piece]) -> bool:
    """Whether a word beside the task may be on the wrong side, or the two sides may be two times."""
    if before and (before[-1].may_begin_task or may_continue_time(task)):
        return True
    if after and may_begin_time(task, after[0].text):
        return True
    return bool(before and after) and not _is_one_time(before, after)


def _is_one_time(before: list[Piece], after: list[Piece]) -> bool:
    """Whether the pieces around a task are a day and then a time of day.

    Any other split, as in "at 5pm confirm the lunch on Friday", is likely to be two times.
    """
    if any(piece.slot == "span" for piece in before):
        return False
    return all(piece.slot in ("clock", "daypart") for piece in after)


def _read_pieces(pieces: list[Piece], task: str, now: datetime, zone: Callable[[], ZoneInfo]) -> Reading | None:
    """Read the pieces as one time. None if there are none, if two say the same thing, or if it is in doubt."""
    said: Said = {}
    for piece in pieces:
        if said.keys() & piece.said.keys():
            return None
        said |= piece.said
    if not said:
        return None
    try:
        reading = interpret(said, now, zone, evening_task=bool(EVENING_TASK.search(task)))
    except Doubt:
        return None
    return Reading(reading.start, reading.rule, task)
