"""Opening the backend of a connected calendar, with its login."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

from tools.kit.accounts import Login
from tools.kit.context import Services
from tools.kit.hosts import HostRefused
from tools.kit.language import N_
from tools.kit.sealing import KEY_CHANGED, KeyChanged, NoKey, unseal
from tools.kit.settings import SettingsSection

from .backends.caldav import CalDavBackend
from .backends.caldav_discovery import find_calendars, read_address
from .backends.google import GoogleBackend
from .backends.google_api import GoogleApi
from .backends.protocol import Backend, Denied
from .backends.webdav import WRONG_PASSWORD, Reach, Session
from .rows import GOOGLE, Feed
from .settings import CalendarSettings

UNSAFE = N_("Its server is no longer one that I may send the password to. /connect says why, if you try it again.")
WRONG_IN_SETTINGS = N_("The calendar server refuses the user name or password in CALDAV_URL.")
_found_calendars: dict[str, str] = {}  # The calendar that CALDAV_URL leads to.


@asynccontextmanager
async def open_backend(services: Services, feed: Feed) -> AsyncIterator[Backend]:
    settings = services.settings
    if feed.kind == GOOGLE:
        yield GoogleBackend(google_api(services, feed.url), feed.zone or "UTC")
    elif feed.is_from_settings:
        async with open_settings_calendar(settings) as backend:
            yield backend
    else:
        try:
            login = Login(feed.url, feed.username or "", unseal(settings, feed.password or ""))
            async with Session(settings, login, Reach(private=bool(feed.may_be_private))) as session:
                yield CalDavBackend(session, feed.url)
        except (KeyChanged, NoKey):
            raise Denied(KEY_CHANGED) from None
        except HostRefused:
            raise Denied(UNSAFE) from None


def google_api(services: Services, calendar_id: str) -> GoogleApi:
    return GoogleApi(services.http, services.settings.section(CalendarSettings), calendar_id)


@asynccontextmanager
async def open_settings_calendar(settings: SettingsSection) -> AsyncIterator[CalDavBackend]:
    """Open the calendar at CALDAV_URL, or else that account's first."""
    setting = settings.section(CalendarSettings).caldav_url
    written = setting.get_secret_value() if setting else ""
    url = read_address(written)
    with_login = httpx.URL(written)
    login = Login(str(url), with_login.username, with_login.password)
    try:
        async with Session(settings, login, Reach(private=True, plain_host=url.raw_host.decode())) as session:
            if written not in _found_calendars:
                _found_calendars[written] = (await find_calendars(session, url))[0].url
            yield CalDavBackend(session, _found_calendars[written])
    except Denied as denial:
        if denial.sentence == WRONG_PASSWORD:
            raise Denied(WRONG_IN_SETTINGS) from None
        raise
