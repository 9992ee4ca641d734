"""The tools for prices, their history, price watches and exchange rates."""

import re
from datetime import date
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field

from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.times import iso
from tools.kit.tool import tool

from .exchange_rates import convert, fetch_rate
from .history import HistoryFigures, chart_message, fetch_history, figures_of
from .portfolio import portfolio_lines, set_shares
from .prices import rounded
from .quotes import fetch_quote
from .watches import ShownWatch, add_watch

Period = Literal["5d", "1mo", "3mo", "6mo", "ytd", "1y", "2y", "5y", "10y", "max"]
Mark = Annotated[float | None, Field(gt=0)]
ABILITY = Ability("get_stock_price", "📈", N_("Stock prices and exchange rates"), N_("How is Apple's stock doing?"))


class LatestPrice(TypedDict):
    symbol: str
    name: str
    price: float
    currency: str | None
    as_of: str
    source: str
    change: NotRequired[float]
    change_percent: NotRequired[float]
    note: NotRequired[str]


class Portfolio(TypedDict):
    portfolio: list[str]


class Conversion(TypedDict):
    result: str
    currency: str
    rate: float
    rate_date: str


@tool(example=N_("Chart Nvidia's last six months."), status=N_("Drawing the chart"), timeout=45)
async def get_stock_history(ctx: Context, symbol: str, period: Period = "6mo") -> ToolResult[HistoryFigures]:
    """A share's or coin's past prices. Sends a chart."""
    history = await fetch_history(ctx, symbol, period)
    figures = figures_of(history)
    try:
        message = await chart_message(ctx, history)
    except ToolError:
        figures["chart"] = "It could not be drawn. Say so."
        return ToolResult(figures)
    figures["chart"] = "Sent to the chat."
    async with changing(ctx, acts=False) as change:
        await change.send(message)
        return change.done(figures)


@tool(example=N_("How is Apple's share doing?"), status=N_("Looking up the price"))
async def get_stock_price(ctx: Context, symbol: str = "") -> LatestPrice | Portfolio:
    """Latest price of a share, fund or coin.

    Args:
        symbol: Ticker (AAPL, OCDO.L, BTC-USD) or company name. Omit for the user's portfolio.
    """
    if not symbol.strip():
        lines = await portfolio_lines(ctx)
        if not lines:
            raise ToolError(N_("Your portfolio is empty."), hint="Give a symbol, or add holdings with set_holding.")
        return Portfolio(portfolio=lines)
    quote = await fetch_quote(ctx, symbol)
    latest = LatestPrice(
        symbol=quote.symbol,
        name=quote.name,
        price=quote.price,
        currency=quote.currency,
        as_of=iso(quote.at, ctx.user.zone),
        source=quote.source,
    )
    if quote.previous_close:
        change = quote.price - quote.previous_close
        latest["change"] = rounded(change)
        latest["change_percent"] = round(100 * change / quote.previous_close, 2)
    if not quote.is_live:
        latest["note"] = "Not a live price: it is the last trade, at as_of. Say so."
    return latest


@tool(example=N_("I own 10 shares of Apple."), status=N_("Looking up the price"), words=())
async def set_holding(
    ctx: Context, symbol: str, shares: Annotated[float | None, Field(ge=0, lt=1e15)] = None
) -> ToolResult[str]:
    """Note how many shares the user owns in all. Omit shares to only follow it; 0 removes it."""
    return await set_shares(ctx, symbol, shares)


@tool(example=N_("Tell me when Apple drops below 200."), status=N_("Looking up the price"))
async def watch_price(ctx: Context, symbol: str, above: Mark = None, below: Mark = None) -> ToolResult[ShownWatch]:
    """Alert once when a share or coin passes a price, in its own currency."""
    if not above and not below:
        raise ToolError("Give above, below or both.")
    return await add_watch(ctx, symbol, above, below)


@tool(example=N_("How much is 200 euros in dollars?"), status=N_("Looking up the rate"))
async def convert_currency(ctx: Context, amount: float, source: str, target: str, on: date | None = None) -> Conversion:
    """Convert money by ISO codes, now or on a past YYYY-MM-DD. Mention the rate's date."""
    source = source.strip().upper()
    target = target.strip().upper()
    pair = f"{source}/{target}"
    if not re.fullmatch("[A-Z]{3}/[A-Z]{3}", pair) or abs(amount) >= 1e15:
        raise ToolError("Use three-letter codes, such as EUR, and an amount of at most 15 digits.")
    try:
        rate = await fetch_rate(ctx, source, target, on)
    except ServiceError as error:
        if error.status in (404, 422):
            raise ToolError(f"There is no rate for {pair}. For a coin, use get_stock_price.") from None
        raise
    converted = convert(amount, rate, target)
    return Conversion(result=f"{converted:f}", currency=target, rate=float(f"{rate.value:.6g}"), rate_date=rate.date)
