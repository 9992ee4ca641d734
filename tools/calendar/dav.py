"""Talking to the CalDAV server. No error quotes its address, which holds a password."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from memory.store.batches import batches
from tools.kit.changes import CHANGED
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .settings import CalendarSettings

Answer = TypeVar("Answer")
TIMEOUT_SECONDS = 8
NAMESPACES = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:S="http://calendarserver.org/ns/"'
UNREACHABLE = N_("The calendar server is not answering properly. Try again later.")
REFUSED = N_("The calendar server refused that, with error {status}.")


class Server:
    """The calendar at a URL, or else the account's first. Every method waits for the network: see `ask`."""

    def __init__(self, url: str) -> None:
        from caldav.davclient import DAVClient

        self._client: Any = DAVClient(url, timeout=TIMEOUT_SECONDS, enable_rfc6764=False)
        self._url = self._client.url
        if not self._is_calendar():
            self._url = self._first_calendar_url()
        self.folder: str = unquote(self._url.path).rstrip("/") + "/"

    def version(self) -> str | None:
        """The tag that changes whenever any event does, on the servers that offer it."""
        tags = self._property_by_href("<S:getctag/>", depth=0)
        return next(iter(tags.values()), None)

    def etags(self) -> dict[str, str]:
        """The tag of each resource in the calendar, by href."""
        tags = self._property_by_href("<getetag/>", depth=1)
        return {href: etag for href, etag in tags.items() if href.rstrip("/") + "/" != self.folder}

    def texts(self, hrefs: list[str]) -> dict[str, str]:
        """The iCalendar text of these resources, by href."""
        found: dict[str, str] = {}
        for batch in batches(hrefs):
            wanted = "".join(f"<href>{quote(href, '/@')}</href>" for href in batch)
            query = f"<C:calendar-multiget {NAMESPACES}><prop><C:calendar-data/></prop>{wanted}</C:calendar-multiget>"
            results = self._client.report(str(self._url), query, depth=1).parse_calendar_query()
            found |= {result.href: result.calendar_data for result in results if result.calendar_data}
        return found

    def write(self, href: str, etag: str | None, ical: str | None) -> str:
        """Create (with no `etag`), replace or delete (with no `ical`), and return the new tag if one is given."""
        from .parsers.vevents import calendar_file

        url = str(self._url.join(quote(href, "/@")))
        headers = {"If-Match": etag} if etag else {"If-None-Match": "*"}
        headers["Content-Type"] = "text/calendar; charset=utf-8"
        if ical:
            response = self._client.request(url, "PUT", calendar_file([ical]), headers)
            done_already = response.status == HTTPStatus.PRECONDITION_FAILED
        else:
            response = self._client.request(url, "DELETE", "", headers)
            done_already = response.status == HTTPStatus.NOT_FOUND
        if etag and response.status == HTTPStatus.PRECONDITION_FAILED:
            raise ToolError(CHANGED)
        if response.status >= HTTPStatus.MULTIPLE_CHOICES and not done_already:
            raise ToolError(REFUSED, status=response.status)
        return str(response.headers.get("ETag", ""))

    def _is_calendar(self) -> bool:
        """Whether the URL's resource types, which come as a list of "{namespace}name", include a calendar."""
        types = self._property_by_href("<resourcetype/>", depth=0)
        return any("}calendar'" in str(names) for names in types.values())

    def _first_calendar_url(self) -> Any:
        for calendar in self._client.get_calendars():
            if "VEVENT" in calendar.get_supported_components():
                return calendar.url
        raise ToolError(N_("There is no calendar at CALDAV_URL, which the bot's owner has to fix."))

    def _property_by_href(self, element: str, depth: int) -> dict[str, str]:
        query = f"<propfind {NAMESPACES}><prop>{element}</prop></propfind>"
        response = self._client.propfind(str(self._url), query, depth)
        if response.status != HTTPStatus.MULTI_STATUS:
            raise ToolError(REFUSED, status=response.status)
        found = {}
        for result in response.results:
            for value in result.properties.values():
                if value:
                    found[result.href] = value
        return found


_connect = lru_cache(1)(Server)


async def ask(settings: CalendarSettings, request: Callable[[Server], Answer]) -> Answer:
    """Make a request to the server in a thread. Any failure is raised as a ToolError."""
    url = settings.caldav_url.get_secret_value() if settings.caldav_url else ""
    try:
        return await asyncio.to_thread(_make_request, url, request)
    except ToolError:
        raise
    except ImportError:
        message = N_("CALDAV_URL needs the caldav extra. In the project's folder: pip install '.[caldav]'")
        raise ToolError(message) from None
    except Exception:  # caldav lets those of its HTTP and XML libraries through.
        raise ToolError(UNREACHABLE) from None


def _make_request(url: str, request: Callable[[Server], Answer]) -> Answer:
    from caldav.lib.error import AuthorizationError

    try:
        return request(_connect(url))
    except AuthorizationError:
        raise ToolError(N_("The calendar server refuses the user name or password in CALDAV_URL.")) from None
