"""What a group's member wrote into another's row, so that erasing them takes those words and leaves the row."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from memory.store.database import Record


class Rewording(NamedTuple):
    by: int
    field: str
    was: str
    now: str


def noted(row: Record, rewordings: Iterable[Rewording]) -> dict[str, Any]:
    """The column to write along with a change to the row, if another member made it."""
    theirs = [each for each in rewordings if each.by != row.author and each.now not in ("", each.was)]
    return {"rewordings": [*(row.rewordings or []), *theirs]} if theirs else {}


def take_back(row: Record, user: int) -> tuple[list[Rewording], list[Rewording]]:
    """The user's rewordings, to be reversed in this order, and the others', now without the user's words."""
    rewordings = [Rewording(*each) for each in row.rewordings or []]
    theirs = [each for each in reversed(rewordings) if each.by == user]
    remaining = [each for each in rewordings if each.by != user]
    return theirs, [each._replace(was=reversed_text(theirs, each.field, each.was)) for each in remaining]


def reversed_text(rewordings: Iterable[Rewording], field: str, text: str) -> str:
    """The text without these rewordings of its field."""
    for each in rewordings:
        if each.field == field:
            text = each.was if text == each.now else _without_added_words(text, each)
    return text


def _without_added_words(text: str, rewording: Rewording) -> str:
    """For a text that someone has built on since. One with under half of the added words is a new text."""
    added = _words(rewording.now) - _words(rewording.was)
    if not added or len(added & _words(text)) < len(added) / 2:
        return text
    rest = re.sub(r"(\w+) ?", lambda word: "" if word[1].casefold() in added else word[0], text).strip()
    return rest if _words(rest) else rewording.was


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def rewriters_of(row: Mapping[str, Any]) -> set[int]:
    """The other members who wrote into a row, which is given as an Undo record holds it."""
    return {Rewording(*each).by for each in row.get("rewordings") or []}
