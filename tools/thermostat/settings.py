"""The settings for the thermostat."""

from tools.kit.settings import Address, Key, SettingsSection

NEEDS = ("HOME_ASSISTANT_URL", "HOME_ASSISTANT_TOKEN", "THERMOSTAT_ENTITY")


class ThermostatSettings(SettingsSection):
    home_assistant_url: Address | None = None
    """Scheme, host and port of Home Assistant."""
    home_assistant_token: Key | None = None
    """A long-lived access token from your Home Assistant profile."""
    thermostat_entity: str | None = None
    """The thermostat there, such as `climate.living_room`."""
