"""The settings for the calendar."""

from pydantic import SecretStr

from tools.kit.settings import SettingsSection

CALDAV_NEEDS = ("CALDAV_URL",)


class CalendarSettings(SettingsSection):
    caldav_url: SecretStr | None = None
    """The owner's CalDAV calendar, as `https://USER:PASSWORD@HOST/PATH`."""
