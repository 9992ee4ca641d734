"""Talking to the CalDAV server. No error quotes its address, which holds a password."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from memory.store.batches import batches
from tools.kit.changes import CHANGED
from tools.kit.checks import check
from tools.kit.context import Settings
from tools.kit.errors import ToolError
from tools.kit.language import N_

Answer = TypeVar("Answer")
SECONDS = 8
NAMESPACES = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:S="http://calendarserver.org/ns/"'
UNREACHABLE = N_("The calendar server is not answering properly. Try again later.")


class Server:
    """Every method waits for the network, so call them through `ask`."""

    def __init__(self, url: str) -> None:
        from caldav.davclient import DAVClient

        client: Any = DAVClient(url, timeout=SECONDS, enable_rfc6764=False)
        self._client, self._url = client, client.url
        if not any("}calendar'" in str(kind) for kind in self._properties("<resourcetype/>", 0).values()):
            calendars = (c for c in client.get_calendars() if "VEVENT" in c.get_supported_components())
            if not (first := next(calendars, None)):
                raise ToolError(N_("There is no calendar at CALDAV_URL, which the bot's owner has to fix."))
            self._url = first.url
        self.folder = unquote(self._url.path).rstrip("/") + "/"

    def version(self) -> str | None:
        """Changes whenever any event does, on the servers that offer it."""
        return next(iter(self._properties("<S:getctag/>", 0).values()), None)

    def etags(self) -> dict[str, str]:
        found = self._properties("<getetag/>", 1)
        return {href: etag for href, etag in found.items() if f"{href.rstrip('/')}/" != self.folder}

    def texts(self, hrefs: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for batch in batches(hrefs):
            wanted = "".join(f"<href>{quote(href, '/@')}</href>" for href in batch)
            query = f"<C:calendar-multiget {NAMESPACES}><prop><C:calendar-data/></prop>{wanted}</C:calendar-multiget>"
            results = self._client.report(str(self._url), query, depth=1).parse_calendar_query()
            found |= {result.href: result.calendar_data for result in results if result.calendar_data}
        return found

    def write(self, href: str, etag: str | None, ical: str | None) -> str:
        """Create (with no `etag`), replace or delete (with no `ical`), and return the new tag if one is given."""
        from .parsers.series import calendar_file

        url = str(self._url.join(quote(href, "/@")))
        headers = {"If-Match": etag} if etag else {"If-None-Match": "*"}
        headers["Content-Type"] = "text/calendar; charset=utf-8"
        response = self._client.request(
            url, "PUT" if ical else "DELETE", calendar_file([ical]) if ical else "", headers
        )
        if response.status == 412 and etag:
            raise ToolError(CHANGED)
        if response.status >= 300 and response.status != (412 if ical else 404):  # These mean that it is done already.
            raise ToolError(N_("The calendar server refused that, with error {status}."), status=response.status)
        return str(response.headers.get("ETag", ""))

    def _properties(self, name: str, depth: int) -> dict[str, Any]:
        response = self._client.propfind(
            str(self._url), f"<propfind {NAMESPACES}><prop>{name}</prop></propfind>", depth
        )
        if response.status != 207:
            raise ToolError(N_("The calendar server refused that, with error {status}."), status=response.status)
        return {result.href: value for result in response.results for value in result.properties.values() if value}


connect = lru_cache(1)(Server)


async def ask(settings: Settings, request: Callable[[Server], Answer]) -> Answer:
    url = settings.caldav_url.get_secret_value() if settings.caldav_url else ""
    try:
        return await asyncio.to_thread(lambda: request(connect(url)))
    except ToolError:
        raise
    except ImportError:
        raise ToolError(
            N_("CALDAV_URL needs the caldav extra. In the project's folder: pip install '.[caldav]'")
        ) from None
    except Exception as error:  # caldav lets those of its HTTP and XML libraries through.
        if type(error).__name__ == "AuthorizationError":
            raise ToolError(N_("The calendar server refuses the user name or password in CALDAV_URL.")) from None
        raise ToolError(UNREACHABLE) from None


@check("CalDAV", needs=("CALDAV_URL",))
async def check_caldav(settings: Settings) -> str:
    """A line on the calendar at CALDAV_URL, or a ToolError that says what is wrong with it."""
    return f"The calendar answers. Entries: {len(await ask(settings, Server.etags))}."
