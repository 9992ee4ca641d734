"""Finding an account's calendars from whatever address its user gave."""

from http import HTTPStatus
from typing import NamedTuple

import httpx

from tools.kit.errors import ToolError
from tools.kit.fetch import NOT_AN_ADDRESS
from tools.kit.hosts import HostRefused
from tools.kit.language import N_

from .protocol import Denied, Refused
from .webdav import Resource, Session, joined

PROVIDERS = {"icloud": "https://caldav.icloud.com/", "fastmail": "https://caldav.fastmail.com/"}
WELL_KNOWN = "/.well-known/caldav"
DESCRIPTION = "<resourcetype/><displayname/><C:supported-calendar-component-set/>"
SIGNPOSTS = "<current-user-principal/><C:calendar-home-set/>"
NO_CALENDAR = N_("I found no calendar at that address. Your provider's help pages give its CalDAV address.")


class FoundCalendar(NamedTuple):
    url: str
    name: str


def read_address(address: str) -> httpx.URL:
    """The URL that a provider's short name, a bare host or a whole address stands for."""
    address = PROVIDERS.get(address.lower(), address)
    try:
        url = httpx.URL(address if "://" in address else f"https://{address}")
    except httpx.InvalidURL:
        raise ToolError(NOT_AN_ADDRESS) from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ToolError(NOT_AN_ADDRESS)
    return url.copy_with(userinfo=b"")


async def find_calendars(session: Session, url: httpx.URL) -> list[FoundCalendar]:
    """The calendar at an address, or else all of the account's calendars for events."""
    failures: list[ToolError] = []
    for start in (url, url.join(WELL_KNOWN)):
        try:
            found = await _calendars_from(session, start)
        except Refused as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND and start == url and url.path != "/":
                raise  # A mistyped calendar must not turn into all the others.
        except ToolError as error:
            failures.append(error)
        else:
            if found:
                return found
    telling = [error for error in failures if isinstance(error, Denied | HostRefused)]
    raise next(iter(telling or failures), ToolError(NO_CALENDAR))


async def _calendars_from(session: Session, url: httpx.URL) -> list[FoundCalendar]:
    url, resources = await session.propfind(url, DESCRIPTION + SIGNPOSTS, depth=0)
    if any(map(_holds_events, resources)):
        return [FoundCalendar(_as_folder(url), resources[0].text("displayname"))]
    homes = _links(url, resources, "calendar-home-set")
    principals = _links(url, resources, "current-user-principal")
    if principals and not homes:
        url, resources = await session.propfind(principals[0], SIGNPOSTS, depth=0)
        homes = _links(url, resources, "calendar-home-set")
    if not homes:
        return []
    home, children = await session.propfind(homes[0], DESCRIPTION, depth=1)
    # The first one takes new events, which others should not get to see unasked.
    calendars = sorted(filter(_holds_events, children), key=_is_shared)
    return [FoundCalendar(_as_folder(joined(home, each.href)), each.text("displayname")) for each in calendars]


def _links(base: httpx.URL, resources: list[Resource], name: str) -> list[httpx.URL]:
    return [joined(base, link.text or "") for resource in resources for link in resource.within(name, "href")]


def _holds_events(resource: Resource) -> bool:
    """Whether it is a calendar, and not one for tasks alone."""
    components = {each.get("name") for each in resource.within("supported-calendar-component-set", "comp")}
    return bool(resource.within("resourcetype", "calendar")) and (not components or "VEVENT" in components)


def _is_shared(resource: Resource) -> bool:
    return any(resource.within("resourcetype", name) for name in ("shared", "shared-owner"))


def _as_folder(url: httpx.URL) -> str:
    return str(url.copy_with(query=None, fragment=None)).rstrip("/") + "/"
