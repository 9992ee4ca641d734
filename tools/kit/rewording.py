"""What a group's member wrote into another's row, so that erasing them takes those words and leaves the row."""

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
    for each in rewordings:
        if (each.field, each.now) == (field, text):
            text = each.was
    return text


def rewriters_of(row: Mapping[str, Any]) -> set[int]:
    """The other members who wrote into a row, which is given as an Undo record holds it."""
    return {Rewording(*each).by for each in row.get("rewordings") or []}
