"""Listing events for the model, within the size of a tool's result."""

import json
from dataclasses import replace
from typing import NotRequired, TypedDict

from tools.kit.context import Context
from tools.kit.results import ToolResult
from tools.kit.toolbox import RESULT_CHARACTERS

from .occurrences import EventDetails, Occurrence, occurrences_between
from .syncing import sync_and_warn

MOST_WITH_WHOLE_NOTES = 5
SHORT_NOTES_CHARACTERS = 150
SPARE_CHARACTERS = 200  # For the line that says where the listing stops.


class EventListing(TypedDict):
    events: list[EventDetails]
    warnings: NotRequired[list[str]]
    more: NotRequired[str]


async def list_events(ctx: Context, start: float, end: float, search: str) -> ToolResult[EventListing]:
    """List the occurrences between two instants that have every word of `search`."""
    warnings = await sync_and_warn(ctx)
    found = await occurrences_between(ctx, start, end)
    words = search.casefold().split()
    if words:
        found = [occurrence for occurrence in found if _has_words(occurrence, words)]
    listing: EventListing = {"events": []}
    if warnings:
        listing["warnings"] = warnings
    room = RESULT_CHARACTERS - len(json.dumps(listing)) - SPARE_CHARACTERS
    longest_notes = None if len(found) <= MOST_WITH_WHOLE_NOTES else SHORT_NOTES_CHARACTERS
    for listed, occurrence in enumerate(found):
        details = occurrence.for_model(longest_notes)
        room -= len(json.dumps(details, ensure_ascii=False)) + len(", ")
        if room < 0:
            listing["more"] = f"{len(found) - listed} more did not fit. List from {details['start']}."
            break
        listing["events"].append(details)
    result = ctx.showing(listing, [occurrence.event for occurrence in found[: len(listing["events"])]])
    return replace(result, outside=result.outside or bool(warnings))


def _has_words(occurrence: Occurrence, words: list[str]) -> bool:
    entry = occurrence.entry
    text = f"{entry.title} {entry.place} {entry.notes} {entry.who}".casefold()
    return all(word in text for word in words)
