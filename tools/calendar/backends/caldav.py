"""A calendar on a CalDAV server."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote, unquote, urlsplit

import httpx

from memory.store.batches import batches
from tools.calendar.parsers.remote import READ_SECONDS, read_resources, resource_for
from tools.calendar.rows import FeedEvent, ParsedEvent, ServerEvent
from tools.kit.changes import CHANGED
from tools.kit.child_process import ALL_MEGABYTES, HALF_MEGABYTES, in_child
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .protocol import BATCH, CalendarState, Changes, Denied, Refused, StoredCopy
from .webdav import NAMESPACES, Resource, Session, propfind_body, resources_in

FETCHED_AT_ONCE = 500
BATCH_CHARACTERS = 1_500_000
LIGHT_CHARACTERS = 50_000  # Of one resource.
STATE = "<S:getctag/><sync-token/><displayname/><current-user-privilege-set/>"
WRITE_PRIVILEGES = ("all", "write", "write-content", "bind")
GONE = N_("The server no longer shows me that calendar. Send /connect again, or disconnect it in /accounts.")


class CalDavBackend:
    def __init__(self, session: Session, url: str) -> None:
        self._session = session
        self._url = httpx.URL(url)
        self._folder = _path_of(url)

    async def changes(self, copy: StoredCopy) -> AsyncIterator[Changes | CalendarState]:
        """Compare every event's tag, unless the calendar's own tag is the same.

        A server's list of changes since a token is not used, since some servers lose changes in it.
        """
        state = await self._state()
        if not state.version or state.version != copy.version:
            known = await copy.etags()
            current = await self.etags()
            changed = [href for href, etag in current.items() if known.get(href) != etag]
            async for fetched in self._fetch({href: current[href] for href in changed}):
                yield Changes(await _read(fetched))
            yield Changes(gone=known.keys() - current.keys())
        yield state

    async def etags(self) -> dict[str, str]:
        """The tag of each resource in the calendar, by href."""
        answer = await self._session.query("PROPFIND", self._url, propfind_body("<getetag/>"), depth=1)
        tags = {_path_of(resource.href): resource.text("getetag") async for resource in resources_in(answer)}
        return {href: etag for href, etag in tags.items() if etag and href.rstrip("/") + "/" != self._folder}

    def uid_for(self, call: str) -> str:
        return call

    async def draft(self, old: ServerEvent | None, new: ParsedEvent) -> ServerEvent:
        href = old.href if old else f"{self._folder}{new.uid}.ics"
        return ServerEvent(href, None, new.ical, None)

    async def write(self, old: ServerEvent | None, new: ServerEvent | None) -> FeedEvent | None:
        condition = {"If-Match": old.etag or ""} if old else {"If-None-Match": "*"}
        if new:
            return await self._put(old, new, condition)
        assert old
        answer = await self._session.request("DELETE", self._url_of(old.href), headers=condition)
        if answer.status == HTTPStatus.PRECONDITION_FAILED and await self._get(old.href):
            raise ToolError(CHANGED)
        if answer.status not in (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.NOT_FOUND):
            _require_success(answer.status)
        return None

    async def _put(self, old: ServerEvent | None, new: ServerEvent, condition: dict[str, str]) -> FeedEvent:
        content, meant = await asyncio.to_thread(resource_for, new.href, _with_later_sequence(new.ical, old))
        headers = {"Content-Type": "text/calendar; charset=utf-8", **condition}
        answer = await self._session.request("PUT", self._url_of(new.href), content, headers)
        if answer.status == HTTPStatus.PRECONDITION_FAILED:
            found = await self._get(new.href)
            if not found or found.event.outline != meant.event.outline:
                raise ToolError(CHANGED)
            return found  # This very write got there before a kill.
        _require_success(answer.status)
        if answer.headers.get("etag"):  # A server gives the tag only if it has stored the text as it came.
            return meant._replace(etag=answer.headers["etag"])
        with suppress(ToolError):
            return await self._get(new.href) or meant
        return meant

    async def _state(self) -> CalendarState:
        try:
            _url, resources = await self._session.propfind(self._url, STATE, depth=0)
        except Refused as refusal:
            if refusal.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise Denied(GONE) from None
            raise
        calendar = resources[0] if resources else Resource("", {})
        privileges = "current-user-privilege-set"
        may_write = any(calendar.within(privileges, name) for name in WRITE_PRIVILEGES)
        read_only = bool(calendar.within(privileges, "privilege")) and not may_write
        version = calendar.text("getctag") or calendar.text("sync-token") or None
        return CalendarState(version, calendar.text("displayname"), read_only)

    async def _fetch(self, etags: Mapping[str, str]) -> AsyncIterator[list[ServerEvent]]:
        """The resources at the hrefs that key `etags`, in batches that one child can read."""
        batch: list[ServerEvent] = []
        size = 0
        for hrefs in batches(list(etags), FETCHED_AT_ONCE):
            async for event in self._multiget({href: etags[href] for href in hrefs}):
                batch.append(event)
                size += len(event.ical)
                if len(batch) >= BATCH or size >= BATCH_CHARACTERS:
                    yield batch
                    batch = []
                    size = 0
        if batch:
            yield batch

    async def _multiget(self, etags: dict[str, str]) -> AsyncIterator[ServerEvent]:
        wanted = "".join(f"<href>{quote(href, '/@')}</href>" for href in etags)
        query = f"<C:calendar-multiget {NAMESPACES}><prop><C:calendar-data/></prop>{wanted}</C:calendar-multiget>"
        async for resource in resources_in(await self._session.query("REPORT", self._url, query, depth=1)):
            href = _path_of(resource.href)
            text = resource.text("calendar-data")
            if text and href in etags:
                yield ServerEvent(href, etags.pop(href), text, None)
        for href in etags:  # With no tag, one that the server did not give is asked for again.
            yield ServerEvent(href, None, "", None)

    async def _get(self, href: str) -> FeedEvent | None:
        answer = await self._session.request("GET", self._url_of(href))
        if answer.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            return None
        _require_success(answer.status)
        fetched = ServerEvent(href, answer.headers.get("etag"), str(answer.content, errors="replace"), None)
        (event,) = await _read([fetched])
        return event

    def _url_of(self, href: str) -> httpx.URL:
        return self._url.copy_with(path=quote(href, "/@"))


async def _read(resources: list[ServerEvent]) -> list[FeedEvent]:
    is_light = all(len(resource.ical) < LIGHT_CHARACTERS for resource in resources)
    megabytes = HALF_MEGABYTES if is_light else ALL_MEGABYTES
    return await in_child(read_resources, resources, seconds=READ_SECONDS, megabytes=megabytes)


def _path_of(link: str) -> str:
    """A link without its host, since iCloud's name either of two."""
    return unquote(urlsplit(link).path)


def _require_success(status: int) -> None:
    if not httpx.codes.is_success(status):
        raise Refused(status)


def _with_later_sequence(ical: str, old: ServerEvent | None) -> str:
    """Number an earlier text as the latest version, since calendar apps ignore one whose SEQUENCE has gone back."""
    line = re.compile(r"(?m)^SEQUENCE:(\d+)\r\n")
    latest = max(map(int, line.findall(old.ical if old else "")), default=0)
    if max(map(int, line.findall(ical)), default=0) >= latest:
        return ical
    return re.sub(r"(?m)^BEGIN:VEVENT\r\n", rf"\g<0>SEQUENCE:{latest + 1}\r\n", line.sub("", ical))
