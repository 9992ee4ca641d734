"""The calendar's lines of `scrubjay doctor`."""

from tools.kit.checks import check
from tools.kit.http import Http
from tools.kit.settings import SettingsSection

from .backends.google_api import GoogleApi
from .backends.google_key import key_from
from .servers import open_settings_calendar
from .settings import CALDAV_NEEDS, GOOGLE_NEEDS, CalendarSettings


@check("CalDAV", needs=CALDAV_NEEDS)
async def check_caldav(settings: SettingsSection) -> str:
    """Count the entries of the calendar at CALDAV_URL, or raise a ToolError that says what is wrong with it."""
    async with open_settings_calendar(settings) as calendar:
        etags = await calendar.etags()
    return f"The calendar answers. Entries: {len(etags)}."


@check("Google Calendar", needs=GOOGLE_NEEDS)
async def check_google(settings: SettingsSection) -> str:
    """Look at the service account's own calendar, which needs a valid key and the API switched on."""
    section = settings.section(CalendarSettings)
    http = Http()
    async with http.client:
        await GoogleApi(http, section, "primary").describe()
    return f"The key works. Users share their calendars with {key_from(section).address}."
