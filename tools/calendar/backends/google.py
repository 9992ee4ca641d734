"""A Google calendar, as a service account sees it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from http import HTTPStatus

from memory.json_types import JsonObject
from tools.calendar.google_items import CODE_PREFIX, in_order, is_cancelled, kept_part
from tools.calendar.parsers.remote import READ_SECONDS, items_for, read_items
from tools.calendar.rows import FeedEvent, ParsedEvent, ServerEvent
from tools.kit.child_process import in_child

from . import google_writing
from .google_api import GoogleApi
from .protocol import BATCH, CalendarState, Changes, Refused, StoredCopy

WRITER_ROLES = ("writerWithoutPrivateAccess", "writer", "owner")
OCCURRENCE_ID = re.compile(r".+_\d{8}(T\d{6}Z)?")  # That of a split-off series has an R before its time.


class GoogleBackend:
    def __init__(self, api: GoogleApi, zone: str) -> None:
        self._api = api
        self._zone = zone  # The calendar's, for events that name none.

    async def changes(self, copy: StoredCopy) -> AsyncIterator[Changes | CalendarState]:
        if copy.version:
            try:
                async for changes in self._changes_since(copy, copy.version):
                    yield changes
                return
            except Refused as refusal:
                if refusal.status not in (
                    HTTPStatus.GONE,
                    HTTPStatus.BAD_REQUEST,
                ):  # Those mean that the token is dead.
                    raise
        async for changes in self._changes_since(copy, None):
            yield changes

    def uid_for(self, call: str) -> str:
        return call.replace("-", "") + "@google.com"

    async def draft(self, old: ServerEvent | None, new: ParsedEvent) -> ServerEvent:
        href = old.href if old else new.uid.partition("@")[0]
        return ServerEvent(href, None, new.ical, await asyncio.to_thread(items_for, href, old, new.ical))

    async def write(self, old: ServerEvent | None, new: ServerEvent | None) -> FeedEvent | None:
        written = await google_writing.write(self._api, old, new)
        if not written:
            return None
        (event,) = await asyncio.to_thread(read_items, [written], self._zone)
        return event

    async def _changes_since(self, copy: StoredCopy, token: str | None) -> AsyncIterator[Changes | CalendarState]:
        """What has changed since a token, or with none everything."""
        listed: set[str] = set()
        arriving: list[JsonObject] = []
        async for page in self._api.pages({"syncToken": token} if token else {}):
            self._zone = page.get("timeZone", self._zone)
            arriving += [item for item in page.pop("items", []) if not item["id"].startswith(CODE_PREFIX)]
            is_last = not page.get("nextPageToken")
            if arriving and (is_last or len(arriving) >= BATCH):
                yield await self._merge(copy, arriving, None if token else listed)
                listed.update(map(_href_of, arriving))
                arriving = []
        if not token:
            yield Changes(gone=(await copy.etags()).keys() - listed)
        read_only = page.get("accessRole") not in WRITER_ROLES
        yield CalendarState(page.get("nextSyncToken"), page.get("summary", ""), read_only, self._zone)

    async def _merge(self, copy: StoredCopy, arriving: list[JsonObject], relisted: set[str] | None) -> Changes:
        """Put each item with the others of its series. In a full listing only those `relisted` so far count."""
        etags = await copy.etags()
        families = {_family_of(item["id"]) for item in arriving}
        stored = await copy.items([href for href in etags if _family_of(href) in families])
        merged: defaultdict[str, dict[str, JsonObject]] = defaultdict(dict)
        for href, items in stored.items():
            if relisted is None or href in relisted:
                merged[href] = {item["id"]: item for item in items}
        homes = {item_id: href for href, items in merged.items() for item_id in items}
        deleted = {item["id"] for item in arriving if is_cancelled(item) and "recurringEventId" not in item}
        for item in arriving:
            home = homes.get(item["id"])
            if home:  # Splitting a series takes occurrences over to the new one.
                merged[home].pop(item["id"], None)
            if item["id"] in deleted:
                series = home or _family_of(item["id"])
                is_of_living_series = series not in deleted and series in merged
                is_occurrence = is_of_living_series and OCCURRENCE_ID.fullmatch(item["id"])
                item = await self._cancelled_occurrence(item["id"]) if is_occurrence else {}
            if item:
                merged[_href_of(item)][item["id"]] = kept_part(item)
        new_etags = {item["id"]: item.get("etag") for item in arriving}
        changed = []
        gone = set()
        for href, by_id in merged.items():
            items = in_order(list(by_id.values()))
            etag = new_etags.get(href) or etags.get(href)
            if href in deleted or not items:
                gone.add(href)
            elif items != stored.get(href) or etag != etags.get(href):
                changed.append(ServerEvent(href, etag, "", items))
        written = await in_child(read_items, changed, self._zone, seconds=READ_SECONDS) if changed else []
        return Changes(written, gone | (deleted & etags.keys()))

    async def _cancelled_occurrence(self, item_id: str) -> JsonObject:
        """Ask what a bare id means: a cancelled occurrence, or the end of an exception that the series has outgrown."""
        item = await self._api.get(item_id)
        if not item or not is_cancelled(item):
            return {}
        return _with_original_start(item)


def _href_of(item: JsonObject) -> str:
    return str(item.get("recurringEventId") or item["id"])


def _family_of(item_id: str) -> str:
    """The id of the first series that an item comes from. Occurrences and split-off series add to it."""
    return item_id.rpartition("_")[0] or item_id


def _with_original_start(item: JsonObject) -> JsonObject:
    """A cancelled occurrence with the two keys that place it, which its id also gives."""
    series, _separator, stamp = item["id"].rpartition("_")
    original_start = {"dateTime" if "T" in stamp else "date": stamp}
    return {"recurringEventId": series, "originalStartTime": original_start} | item
