"""The settings for what is on the schedule."""

from pydantic import Field

from tools.kit.settings import SettingsSection


class ScheduleSettings(SettingsSection):
    watch_interval_seconds: float = Field(300, ge=1)
    """How often watched prices and mailboxes are checked."""
