"""The settings for files."""

from pydantic import PositiveInt

from tools.kit.settings import SettingsSection


class FileSettings(SettingsSection):
    file_quota_mb: PositiveInt = 50
    """How much each user may store in files."""
