"""The latest price: from Yahoo, or from Finnhub when Yahoo refuses."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError

from . import finnhub, yahoo
from .prices import Quote
from .tickers import bare_symbol, yahoo_spelling

FETCHES_AT_ONCE = 4


async def fetch_quote(ctx: Context, symbol: str, *, max_age: float = 30) -> Quote:
    """Fetch the price for a ticker or a company's name.

    A ticker keeps the spelling that it was asked by, whichever source answers, so that a watch recognises it.
    """
    asked = bare_symbol(symbol)
    respelled = yahoo_spelling(asked)
    quote = await _from_either_source(ctx, respelled, max_age)
    if quote.symbol == respelled:
        return replace(quote, symbol=asked.upper())
    return quote


async def fetch_quotes(ctx: Context, symbols: Sequence[str]) -> list[Quote | ToolError]:
    """Fetch several prices, a few at a time. One that fails costs only itself."""
    fetching = asyncio.Semaphore(FETCHES_AT_ONCE)

    async def fetch(symbol: str) -> Quote | ToolError:
        async with fetching:
            try:
                return await fetch_quote(ctx, symbol)
            except ToolError as error:
                return error

    return await asyncio.gather(*map(fetch, symbols))


async def _from_either_source(ctx: Context, symbol: str, max_age: float) -> Quote:
    try:
        return await yahoo.fetch_quote(ctx, symbol, max_age)
    except ServiceError:
        fallback = await finnhub.fetch_quote(ctx, symbol, max_age)
        if fallback:
            return fallback
        raise
