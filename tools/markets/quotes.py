"""Prices from Yahoo's chart endpoint, or from Finnhub when Yahoo refuses."""

import re
import time
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import N_
from tools.kit.times import iso
from tools.kit.tool import tool

YAHOO = "Yahoo Finance"
HUNDREDTHS = {"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ILA": "ILS"}
TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.=-]{0,14}")
# Berkshire's class B is BRK-B at Yahoo and BRK.B at Finnhub. Other endings name an exchange, as in OCDO.L.
SHARE_CLASS = re.compile(r"([A-Z]{1,5})[./-]([ABC])")
LIVE_SECONDS = 30 * 60
DAY_SECONDS = 86400
LONGEST_HISTORY_SECONDS = 99 * 365 * DAY_SECONDS  # Yahoo gives daily bars for less than a century at a time.
EPOCH = date(1970, 1, 1)


@dataclass
class Quote:
    symbol: str
    name: str
    price: float
    currency: str | None
    previous_close: float | None
    at: float
    source: str = YAHOO

    @property
    def is_live(self) -> bool:
        return time.time() - self.at < LIVE_SECONDS


@tool(example=N_("How is Apple's share doing?"), status=N_("Looking up the price"))
async def get_stock_price(ctx: Context, symbol: str) -> dict[str, Any]:
    """Latest price of a share, fund or coin.

    Args:
        symbol: Ticker (AAPL, OCDO.L, BTC-USD) or company name.
    """
    found = await fetch_quote(ctx, symbol)
    result: dict[str, Any] = {"symbol": found.symbol, "name": found.name, "price": found.price}
    result |= {"currency": found.currency, "as_of": iso(found.at, ctx.user.zone), "source": found.source}
    if found.previous_close:
        change = found.price - found.previous_close
        result |= {"change": rounded(change), "change_percent": round(100 * change / found.previous_close, 2)}
    if not found.is_live:
        result["note"] = "Not a live price: it is the last trade, at as_of. Say so."
    return result


async def fetch_quote(ctx: Context, symbol: str, *, max_age: float = 30) -> Quote:
    """A ticker keeps the spelling that it was asked by, whichever source answers, so that a watch recognises it."""
    symbol = symbol.strip().lstrip("$")
    found = await _from_either_source(ctx, _respelled(symbol, "-"), max_age)
    if found.symbol == _respelled(symbol, "-"):
        found.symbol = symbol.upper()
    return found


async def _from_either_source(ctx: Context, symbol: str, max_age: float) -> Quote:
    try:
        chart = await fetch_chart(ctx, symbol, "5d", max_age=max_age)
    except ServiceError:
        if fallback := await _from_finnhub(ctx, symbol, max_age):
            return fallback
        raise
    meta = chart["meta"]
    currency, divisor = money(meta)
    price, previous = meta["regularMarketPrice"], _previous_close(chart)
    name = meta.get("longName") or meta.get("shortName") or meta["symbol"]
    previous = previous and rounded(previous / divisor)
    return Quote(meta["symbol"], name, rounded(price / divisor), currency, previous, meta["regularMarketTime"])


async def fetch_chart(ctx: Context, symbol: str, period: str, *, max_age: float = 30) -> dict[str, Any]:
    """Daily bars for a ticker or a company's name."""
    symbol = _respelled(symbol.strip().lstrip("$"), "-")

    async def chart_of(ticker: str | None) -> Any:
        if not ticker:
            return None
        url = f"{ctx.settings.yahoo_finance_url}/v8/finance/chart/{quote(ticker, safe='')}"
        try:
            reply = await ctx.http.json(YAHOO, url, _span(period) | {"interval": "1d"}, max_age=max_age)
        except ServiceError as error:
            if error.status == 404:
                return None
            raise
        return next((r for r in reply["chart"]["result"] or [] if r["meta"].get("regularMarketPrice")), None)

    # "Ford" is a name, though FORD is another company's ticker. So only capitals are tried as a ticker first.
    ticker = symbol.upper() if TICKER.fullmatch(symbol.upper()) else None
    chart = await chart_of(ticker) if symbol == ticker else None
    chart = chart or await chart_of(await _search(ctx, symbol) or (None if symbol == ticker else ticker))
    if not chart:
        raise ToolError(N_("I found no share, fund or coin called “{symbol}”."), symbol=symbol)
    return dict(chart)


def _span(period: str) -> dict[str, Any]:
    """All of a history is asked for by dates, since `range=max` gives monthly bars whatever the interval."""
    if period != "max":
        return {"range": period}
    end = (int(time.time()) // DAY_SECONDS + 1) * DAY_SECONDS
    return {"period1": end - LONGEST_HISTORY_SECONDS, "period2": end}


def _respelled(symbol: str, separator: str) -> str:
    """A share class's ticker with this separator. Anything else stays as it is."""
    share_class = SHARE_CLASS.fullmatch(symbol.upper())
    return separator.join(share_class.groups()) if share_class else symbol


def money(meta: dict[str, Any]) -> tuple[str | None, int]:
    """The currency of a chart, and what to divide its prices by: London quotes in pence."""
    currency = meta.get("currency")
    return (HUNDREDTHS[currency], 100) if currency in HUNDREDTHS else (currency, 1)


def closes(chart: dict[str, Any]) -> list[tuple[date, float]]:
    prices = chart["indicators"]["quote"][0].get("close", [])
    return [(_day(chart, at), price) for at, price in zip(chart.get("timestamp", []), prices, strict=False) if price]


def _day(chart: dict[str, Any], instant: float) -> date:
    """By arithmetic, since `fromtimestamp` refuses the years before 1970 on Windows."""
    return EPOCH + timedelta(seconds=instant + chart["meta"].get("gmtoffset", 0))


def _previous_close(chart: dict[str, Any]) -> float | None:
    """Not `chartPreviousClose`, which is the close before the whole range."""
    meta = chart["meta"]
    today = _day(chart, meta["regularMarketTime"])
    if recent := [price for day, price in closes(chart) if 0 < (today - day).days <= 10]:
        return recent[-1]
    percent = meta.get("regularMarketChangePercent")
    return None if percent is None else meta["regularMarketPrice"] / (1 + percent / 100)


async def _search(ctx: Context, name: str) -> str | None:
    url = f"{ctx.settings.yahoo_finance_url}/v1/finance/search"
    reply = await ctx.http.json(YAHOO, url, {"q": name[:100], "quotesCount": 5, "newsCount": 0}, max_age=3600)
    return next((found["symbol"] for found in reply.get("quotes", []) if "symbol" in found), None)


async def _from_finnhub(ctx: Context, symbol: str, max_age: float) -> Quote | None:
    """Its free plan has United States listings only, so the price is in dollars."""
    if not (key := ctx.settings.finnhub_api_key):
        return None

    async def ask(path: str, **query: str) -> Any:
        url = f"{ctx.settings.finnhub_url}/api/v1/{path}"
        return await ctx.http.json("Finnhub", url, query | {"token": key.get_secret_value()}, max_age=max_age)

    if not TICKER.fullmatch(symbol):
        matches = (await ask("search", q=symbol, exchange="US")).get("result")
        symbol = matches[0]["symbol"] if matches else symbol.upper()
    if not (re.fullmatch(r"[A-Z]{1,5}", symbol) or SHARE_CLASS.fullmatch(symbol)):
        return None
    reply = await ask("quote", symbol=_respelled(symbol, "."))
    if not reply.get("c"):
        return None
    symbol = _respelled(symbol, "-")
    return Quote(symbol, symbol, reply["c"], "USD", reply.get("pc"), reply["t"], "Finnhub")


def rounded(price: float) -> float:
    """Without float noise, and without flattening a coin worth a millionth."""
    return round(price, 4) if abs(price) >= 0.1 else float(f"{price:.4g}")
