"""A calendar that is followed at an iCal address."""

import hashlib
from collections.abc import AsyncIterator

from tools.calendar.parsers.ics import MOST_BYTES, READ_SECONDS, read_calendar
from tools.calendar.rows import FeedEvent
from tools.kit.child_process import in_child
from tools.kit.fetch import fetch_public

from .protocol import CalendarState, Changes, StoredCopy


class Subscription:
    def __init__(self, url: str) -> None:
        self._url = url

    async def download(self) -> tuple[CalendarState, list[FeedEvent]]:
        """Fetch the whole calendar. An event's UID stands in for its href, and a digest for its tag."""
        fetched = await fetch_public(self._url, MOST_BYTES)
        keep_alarms = False  # The app that such a calendar comes from gives those already.
        calendar = await in_child(read_calendar, fetched.content, keep_alarms, seconds=READ_SECONDS)
        events = [FeedEvent(event, event.uid, _digest(event.ical)) for event in calendar.events]
        return CalendarState(None, calendar.name, read_only=True), events

    async def changes(self, copy: StoredCopy) -> AsyncIterator[Changes | CalendarState]:
        state, events = await self.download()
        known = await copy.etags()
        written = [event for event in events if known.get(event.href) != event.etag]
        yield Changes(written, known.keys() - {event.href for event in events})
        yield state


def _digest(ical: str) -> str:
    return hashlib.blake2b(ical.encode(), digest_size=8).hexdigest()
