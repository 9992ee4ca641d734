"""The calendar's line of `scrubjay doctor`."""

from tools.kit.checks import check
from tools.kit.settings import SettingsSection

from . import dav
from .settings import CALDAV_NEEDS, CalendarSettings


@check("CalDAV", needs=CALDAV_NEEDS)
async def check_caldav(settings: SettingsSection) -> str:
    """Count the entries of the calendar at CALDAV_URL, or raise a ToolError that says what is wrong with it."""
    etags = await dav.ask(settings.section(CalendarSettings), dav.Server.etags)
    return f"The calendar answers. Entries: {len(etags)}."
