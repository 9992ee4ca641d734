"""Finding and reversing what a group's member wrote into another's event, so that erasing them can take it out."""

import asyncio

from tools.kit.rewording import Rewording

from .rows import ParsedEvent, StoredEvent


async def find_rewordings(old: StoredEvent, new: ParsedEvent, user: int) -> list[Rewording]:
    """How the user's edit changes an event's texts. Nothing is noted for the event's own author."""
    if old.author == user:
        return []
    return await asyncio.to_thread(_compare, old.ical, new.ical, user)


async def reverse_rewordings(ical: str, rewordings: list[Rewording]) -> ParsedEvent:
    return await asyncio.to_thread(_reverse, ical, rewordings)


# These two run in a thread, since their import loads icalendar.


def _compare(old: str, new: str, user: int) -> list[Rewording]:
    from .parsers.texts import compare_texts

    return compare_texts(old, new, user)


def _reverse(ical: str, rewordings: list[Rewording]) -> ParsedEvent:
    from .parsers.texts import restore_texts

    return restore_texts(ical, rewordings)
