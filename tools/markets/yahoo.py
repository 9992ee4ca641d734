"""Prices and their history, from Yahoo's chart endpoint."""

import time
import urllib.parse
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NotRequired, TypedDict

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import N_

from .prices import Quote, rounded
from .settings import MarketSettings
from .tickers import TICKER, bare_symbol, yahoo_spelling

YAHOO = "Yahoo Finance"
HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ILA": "ILS"}
DAY_SECONDS = 86400
LONGEST_HISTORY_SECONDS = 99 * 365 * DAY_SECONDS  # Yahoo gives daily bars for less than a century at a time.
EPOCH = date(1970, 1, 1)


class Meta(TypedDict):
    symbol: str
    regularMarketPrice: float
    regularMarketTime: float
    regularMarketChangePercent: NotRequired[float | None]
    longName: NotRequired[str | None]
    shortName: NotRequired[str | None]
    currency: NotRequired[str | None]
    gmtoffset: NotRequired[int]


class Bars(TypedDict, total=False):
    close: list[float | None]


class Indicators(TypedDict):
    quote: list[Bars]


class ChartResult(TypedDict):
    meta: Meta
    indicators: Indicators
    timestamp: NotRequired[list[int]]


class ChartResults(TypedDict):
    result: list[ChartResult] | None


class ChartReply(TypedDict):
    chart: ChartResults


class SearchMatch(TypedDict, total=False):
    symbol: str


class SearchReply(TypedDict, total=False):
    quotes: list[SearchMatch]


@dataclass(frozen=True)
class Chart:
    """A ticker's daily bars. Its prices are as Yahoo quotes them, until they go through `in_currency`."""

    result: ChartResult

    @property
    def symbol(self) -> str:
        return self.result["meta"]["symbol"]

    @property
    def name(self) -> str:
        meta = self.result["meta"]
        return meta.get("longName") or meta.get("shortName") or meta["symbol"]

    @property
    def currency(self) -> str | None:
        quoted_in = self.result["meta"].get("currency")
        if quoted_in is None:
            return None
        return HUNDREDTHS.get(quoted_in, quoted_in)

    def in_currency(self, price: float) -> float:
        """A quoted price in `currency`, rounded. London quotes in pence."""
        divisor = 100 if self.result["meta"].get("currency") in HUNDREDTHS else 1
        return rounded(price / divisor)

    def closes(self) -> list[tuple[date, float]]:
        instants = self.result.get("timestamp", [])
        prices = self.result["indicators"]["quote"][0].get("close", [])
        return [(self._day_of(instant), price) for instant, price in zip(instants, prices, strict=False) if price]

    def previous_close(self) -> float | None:
        """The close before the latest price. Yahoo's `chartPreviousClose` is the one before the whole range."""
        meta = self.result["meta"]
        today = self._day_of(meta["regularMarketTime"])
        recent = [price for day, price in self.closes() if 0 < (today - day).days <= 10]
        if recent:
            return recent[-1]
        percent = meta.get("regularMarketChangePercent")
        if percent is None:
            return None
        return meta["regularMarketPrice"] / (1 + percent / 100)

    def _day_of(self, instant: float) -> date:
        """The exchange's date, by arithmetic, since `fromtimestamp` refuses years before 1970 on Windows."""
        return EPOCH + timedelta(seconds=instant + self.result["meta"].get("gmtoffset", 0))


async def fetch_quote(ctx: Context, symbol: str, max_age: float) -> Quote:
    chart = await fetch_chart(ctx, symbol, "5d", max_age=max_age)
    meta = chart.result["meta"]
    previous_close = chart.previous_close()
    if previous_close:
        previous_close = chart.in_currency(previous_close)
    price = chart.in_currency(meta["regularMarketPrice"])
    return Quote(chart.symbol, chart.name, price, chart.currency, previous_close, meta["regularMarketTime"], YAHOO)


async def fetch_chart(ctx: Context, symbol: str, period: str, *, max_age: float = 30) -> Chart:
    """Fetch the daily bars for a ticker or a company's name."""
    symbol = yahoo_spelling(bare_symbol(symbol))
    could_be_ticker = TICKER.fullmatch(symbol.upper())
    # "Ford" is a name, though FORD is another company's ticker. So only capitals are tried as a ticker first.
    in_capitals = symbol == symbol.upper()
    chart = None
    if could_be_ticker and in_capitals:
        chart = await _chart_of_ticker(ctx, symbol, period, max_age)
    if not chart:
        ticker = await _search(ctx, symbol)
        if not ticker and could_be_ticker and not in_capitals:
            ticker = symbol.upper()
        if ticker:
            chart = await _chart_of_ticker(ctx, ticker, period, max_age)
    if not chart:
        problem = N_("I found no share, fund or coin called “{symbol}”.")
        raise ToolError(problem, symbol=symbol, hint="Give its ticker if you know it, or ask the user.")
    return chart


async def _chart_of_ticker(ctx: Context, ticker: str, period: str, max_age: float) -> Chart | None:
    address = ctx.settings_of(MarketSettings).yahoo_finance_url
    url = f"{address}/v8/finance/chart/{urllib.parse.quote(ticker, safe='')}"
    query = _span_query(period) | {"interval": "1d"}
    try:
        reply: ChartReply = await ctx.http.json(YAHOO, url, query, max_age=max_age)
    except ServiceError as error:
        if error.status == 404:
            return None
        raise
    for result in reply["chart"]["result"] or []:
        if result["meta"].get("regularMarketPrice"):
            return Chart(result)
    return None


def _span_query(period: str) -> dict[str, str | int]:
    """The parameters for a period. "max" goes by dates, since `range=max` gives monthly bars whatever the interval."""
    if period != "max":
        return {"range": period}
    end = (int(time.time()) // DAY_SECONDS + 1) * DAY_SECONDS
    return {"period1": end - LONGEST_HISTORY_SECONDS, "period2": end}


async def _search(ctx: Context, name: str) -> str | None:
    """Find the ticker that best matches a name."""
    url = f"{ctx.settings_of(MarketSettings).yahoo_finance_url}/v1/finance/search"
    query = {"q": name[:100], "quotesCount": 5, "newsCount": 0}
    reply: SearchReply = await ctx.http.json(YAHOO, url, query, max_age=3600)
    for match in reply.get("quotes", []):
        if "symbol" in match:
            return match["symbol"]
    return None
