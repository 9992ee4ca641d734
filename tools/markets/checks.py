"""Whether the services for prices and rates answer."""

from tools.kit.checks import check, probe

from .settings import FINNHUB_NEEDS, MarketSettings


@check("Stocks")
async def check_yahoo(settings: MarketSettings) -> str:
    return await probe(
        settings,
        "YAHOO_FINANCE_URL",
        "/v8/finance/chart/AAPL",
        {"range": "1d", "interval": "1d"},
        "FINNHUB_API_KEY gives a second source.",
    )


@check("Currencies")
async def check_frankfurter(settings: MarketSettings) -> str:
    return await probe(settings, "FRANKFURTER_URL", "/v2/rate/EUR/USD", {})


@check("Finnhub", needs=FINNHUB_NEEDS)
async def check_finnhub(settings: MarketSettings) -> str:
    assert settings.finnhub_api_key
    query = {"symbol": "AAPL", "token": settings.finnhub_api_key.get_secret_value()}
    return await probe(settings, "FINNHUB_URL", "/api/v1/quote", query, "Check FINNHUB_API_KEY.")
