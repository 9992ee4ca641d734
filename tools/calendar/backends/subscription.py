"""A calendar that is followed at an iCal address."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator

from tools.calendar.event_files import EventFile, read_event_file
from tools.calendar.parsers.ics import MOST_BYTES
from tools.calendar.rows import FeedEvent
from tools.kit.fetch import fetch_public

from .protocol import CalendarState, Changes, StoredCopy


class Subscription:
    def __init__(self, url: str) -> None:
        self._url = url

    async def download(self) -> tuple[CalendarState, Iterator[list[FeedEvent]]]:
        """Fetch and read the whole calendar, and return its events in batches."""
        fetched = await fetch_public(self._url, MOST_BYTES)
        # The app that such a calendar comes from gives its alarms already.
        file = await read_event_file(fetched.content, keep_alarms=False)
        return CalendarState(None, file.name, read_only=True), _feed_events(file)

    async def changes(self, copy: StoredCopy) -> AsyncIterator[Changes | CalendarState]:
        state, batches = await self.download()
        unmet = await copy.etags()
        for events in batches:
            yield Changes([event for event in events if unmet.pop(event.href, None) != event.etag])
            await asyncio.sleep(0)
        yield Changes(gone=set(unmet))
        yield state


def _feed_events(file: EventFile) -> Iterator[list[FeedEvent]]:
    """An event's UID stands in for its href, and a digest for its tag."""
    for events in file.batches():
        yield [FeedEvent(event, event.uid, _digest(event.ical)) for event in events]


def _digest(ical: str) -> str:
    return hashlib.blake2b(ical.encode(), digest_size=8).hexdigest()
