"""The settings for Open-Meteo."""

from tools.kit.settings import Address, SettingsSection


class OpenMeteoSettings(SettingsSection):
    open_meteo_url: Address = "https://api.open-meteo.com"
    """Scheme and host of the forecast service."""
    open_meteo_geocoding_url: Address = "https://geocoding-api.open-meteo.com"
    """Scheme and host of the place search."""
