"""The settings for prices and exchange rates."""

from tools.kit.settings import Address, Key, SettingsSection

FINNHUB_NEEDS = ("FINNHUB_API_KEY",)


class MarketSettings(SettingsSection):
    finnhub_api_key: Key | None = None
    """A free key from finnhub.io, for United States prices when Yahoo refuses."""
    yahoo_finance_url: Address = "https://query2.finance.yahoo.com"
    """Scheme and host of Yahoo Finance."""
    finnhub_url: Address = "https://finnhub.io"
    """Scheme and host of Finnhub."""
    frankfurter_url: Address = "https://api.frankfurter.dev"
    """Scheme and host of the exchange-rate service."""
