"""The settings for the calendar."""

from pydantic import SecretStr

from tools.kit.settings import Address, SettingsSection

CALDAV_NEEDS = ("CALDAV_URL",)
GOOGLE_NEEDS = ("GOOGLE_SERVICE_ACCOUNT",)


class CalendarSettings(SettingsSection):
    google_service_account: SecretStr | None = None
    """A service account's JSON key, or the path of its file. With it, users can `/connect` their Google calendars."""
    google_calendar_url: Address = "https://www.googleapis.com"
    """Scheme and host of the Google Calendar API."""
    caldav_url: SecretStr | None = None
    """A CalDAV calendar of the owner's, as `https://USER:PASSWORD@HOST/PATH`. See also `/connect`."""
