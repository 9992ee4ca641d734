"""What a group's member wrote into another's row, so that erasing them takes those words and leaves the row."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol


class Rewording(NamedTuple):
    by: int
    field: str
    was: str
    now: str


class RewordedRow(Protocol):
    @property
    def author(self) -> int: ...

    @property
    def rewordings(self) -> Iterable[Sequence[Any]] | None:
        """Each is a Rewording, or the list that it is stored as."""


def rewordings_of(row: RewordedRow) -> list[Rewording]:
    return [Rewording(*stored) for stored in row.rewordings or []]


def writers_of(row: RewordedRow) -> set[int]:
    return {row.author, *(rewording.by for rewording in rewordings_of(row))}


def made_by_others(row: RewordedRow, rewordings: Iterable[Rewording]) -> list[Rewording]:
    """Those of these rewordings in which someone other than the row's author wrote new words."""
    return [each for each in rewordings if each.by != row.author and each.now not in ("", each.was)]


def noted(row: RewordedRow, rewordings: Iterable[Rewording]) -> dict[str, list[Rewording]]:
    """The column to write along with a change to the row, if another member made it."""
    added = made_by_others(row, rewordings)
    if not added:
        return {}
    return {"rewordings": rewordings_of(row) + added}


def take_back(row: RewordedRow, user: int) -> tuple[list[Rewording], list[Rewording]]:
    """The user's rewordings, to be reversed in this order, and the others', now without the user's words."""
    rewordings = rewordings_of(row)
    theirs = [each for each in reversed(rewordings) if each.by == user]
    remaining = []
    for each in rewordings:
        if each.by != user:
            was = reversed_text(theirs, each.field, each.was)
            remaining.append(Rewording(each.by, each.field, was, each.now))
    return theirs, remaining


def reversed_text(rewordings: Iterable[Rewording], field: str, text: str) -> str:
    """The text without these rewordings of its field."""
    for each in rewordings:
        if each.field == field:
            text = each.was if text == each.now else _without_added_words(text, each)
    return text


def rewriters_of(row: Mapping[str, Any]) -> set[int]:
    """The other members who wrote into a row, which is given as an Undo record holds it."""
    return {Rewording(*stored).by for stored in row.get("rewordings") or []}


def _without_added_words(text: str, rewording: Rewording) -> str:
    """Take the words that a rewording added out of a text that someone has built on since.

    A text with under half of those words is a new text, and stays as it is.
    """
    added = _words(rewording.now) - _words(rewording.was)
    if not added or len(added & _words(text)) < len(added) / 2:
        return text

    def unless_added(word: re.Match[str]) -> str:
        return "" if word[1].casefold() in added else word[0]

    rest = re.sub(r"(\w+) ?", unless_added, text).strip()
    return rest if _words(rest) else rewording.was


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
