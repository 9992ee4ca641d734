"""Prices from Finnhub. Its free plan has United States listings only, so they are in dollars."""

import re
from typing import NotRequired, TypedDict

from tools.kit.context import Context

from .prices import Quote
from .settings import MarketSettings
from .tickers import SHARE_CLASS, TICKER, finnhub_spelling, yahoo_spelling

FINNHUB = "Finnhub"
UNITED_STATES_TICKER = re.compile(r"[A-Z]{1,5}")


class SearchMatch(TypedDict):
    symbol: str


class SearchReply(TypedDict, total=False):
    result: list[SearchMatch] | None


class QuoteReply(TypedDict):
    c: float  # the current price, or 0 for an unknown ticker
    pc: NotRequired[float | None]  # the previous close
    t: float  # the time of the price


async def fetch_quote(ctx: Context, symbol: str, max_age: float) -> Quote | None:
    """Fetch the price for a ticker or a company's name. None if there is no key, or no such listing."""
    settings = ctx.settings_of(MarketSettings)
    if not settings.finnhub_api_key:
        return None
    api = f"{settings.finnhub_url}/api/v1"
    token = settings.finnhub_api_key.get_secret_value()
    if not TICKER.fullmatch(symbol):
        query = {"q": symbol, "exchange": "US", "token": token}
        found: SearchReply = await ctx.http.json(FINNHUB, f"{api}/search", query, max_age=max_age)
        matches = found.get("result")
        symbol = matches[0]["symbol"] if matches else symbol.upper()
    if not UNITED_STATES_TICKER.fullmatch(symbol) and not SHARE_CLASS.fullmatch(symbol):
        return None
    query = {"symbol": finnhub_spelling(symbol), "token": token}
    reply: QuoteReply = await ctx.http.json(FINNHUB, f"{api}/quote", query, max_age=max_age)
    if not reply.get("c"):
        return None
    ticker = yahoo_spelling(symbol)
    return Quote(ticker, ticker, reply["c"], "USD", reply.get("pc"), reply["t"], FINNHUB)
