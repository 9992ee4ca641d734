"""Finding the listed row that a message means, so that a small model need not pick an id."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from bot.models.base import Turn
from memory.json_types import JsonObject
from memory.words import terms
from tools.kit.phrases.finding import FoundTimes

NAMING_FIELDS = ("task", "title", "kind", "who", "place", "subject", "from")
POINTS_BACK = re.compile(r"\b(?:it|that|this one)\b", re.IGNORECASE)


def row_meant(listing: object, times: FoundTimes, history: Sequence[Turn]) -> object:
    """The id of the row whose words the message shares most, or that "it" means. None unless that is one row."""
    rows = list(_rows_in(listing))
    said = set(terms(times.rest))
    shared = [len(said.intersection(terms(name_of(row)))) for row in rows]
    if not any(shared):
        return _last_mentioned(rows, history) if POINTS_BACK.search(times.rest) else None
    best = [row for row, count in zip(rows, shared, strict=True) if count == max(shared)]
    if len({name_of(row) for row in best}) > 1:
        return None
    return next((row for row in best if _is_on_named_day(row, times)), best[0])["id"]


def _rows_in(output: object) -> Iterator[JsonObject]:
    if isinstance(output, dict) and "id" in output:
        yield output
    elif isinstance(output, dict | list):
        for inner in output.values() if isinstance(output, dict) else output:
            yield from _rows_in(inner)


def name_of(row: JsonObject) -> str:
    return " ".join(str(row[field]) for field in NAMING_FIELDS if field in row)


def _is_on_named_day(row: JsonObject, times: FoundTimes) -> bool:
    """Whether a row of a series is on the weekday or the day of the month that the message names first."""
    said = times.phrases[0][0].said if times.phrases else {}
    with suppress(ValueError):
        day = date.fromisoformat(str(row.get("start") or row.get("due"))[:10])
        return said.get("days", "-")[:3] == f"{day:%a}".lower() or said.get("day") == str(day.day)
    return False


def _last_mentioned(rows: list[JsonObject], history: Sequence[Turn]) -> object:
    """The row that the last turn made or changed."""
    last = next((turn for turn in reversed(history) if turn.steps), Turn(""))
    results = [_rows_in(result.response) for result in last.results[-1:]]
    touched = [(row["id"], name_of(row)) for found in results for row in found]
    matches = [row["id"] for row in rows if (row["id"], name_of(row)) in touched]
    return matches[0] if len(matches) == 1 else None
