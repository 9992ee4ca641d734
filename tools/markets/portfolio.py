"""What a user owns or follows, and what it is worth."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from babel.numbers import format_currency, format_decimal

from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.currency import local_currency
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.times import locale_for, show, show_day

from . import store
from .exchange_rates import Rate, fetch_rate
from .prices import Quote, price_of
from .quotes import fetch_quote, fetch_quotes
from .store import Holding
from .tickers import bare_symbol

MOST_HOLDINGS = 50


class Position(NamedTuple):
    """What some shares are worth, and by how much that has changed today."""

    currency: str
    value: float
    change: float


async def set_shares(ctx: Context, symbol: str, shares: float | None) -> ToolResult[str]:
    """Store how many shares are held. With None they are only followed, and with 0 no longer."""
    held = {holding.symbol for holding in await store.holdings_of(ctx, ctx.db)}
    ticker = bare_symbol(symbol).upper()
    if ticker not in held:  # One that is held needs no look-up, so that it can go even after it has been delisted.
        ticker = (await fetch_quote(ctx, symbol)).symbol
    async with changing(ctx) as change:
        holdings = await store.holdings_of(ctx, change.tx)
        holding = next((each for each in holdings if each.symbol == ticker), None)
        if shares == 0:
            if not holding:
                raise ToolError(f"{ticker} is not held. To follow it without owning any, omit shares.")
            await store.remove(change, holding)
            return change.done(f"Removed {ticker}.", f"🗑 {_held(ctx, holding)}")
        if holding and shares is None and holding.shares:
            raise ToolError(f"{holding.shares:g} of {ticker} are held, so nothing changed. If they were sold, give 0.")
        if holding:
            await store.set_shares(change, holding, shares)
        elif len(holdings) < MOST_HOLDINGS:
            await store.add(change, ticker, shares)
        else:
            raise ToolError(N_("A portfolio can have up to {count} holdings."), count=MOST_HOLDINGS)
        line = _held(ctx, Holding(0, ticker, shares))
        if shares is None:
            line = _("Following {symbol}", symbol=ticker)
        return change.done(f"Stored: {line}", f"💼 {line}")


async def portfolio_lines(ctx: Context) -> list[str]:
    """The total of what is owned, and a line for each holding. Nothing if there are none."""
    holdings = await store.holdings_of(ctx, ctx.db)
    quotes = await fetch_quotes(ctx, [holding.symbol for holding in holdings])
    lines = []
    positions = []
    left_out = []
    for holding, quote in zip(holdings, quotes, strict=True):
        # A ticker that has been withdrawn is looked up as a name, which may find another company.
        is_priced = isinstance(quote, Quote) and quote.symbol == holding.symbol
        if not isinstance(quote, Quote) or not is_priced:
            lines.append(f"{_held(ctx, holding)}: " + _("Not available at the moment."))
        else:
            lines.append(_holding_line(ctx, holding, quote))
        if holding.shares and isinstance(quote, Quote) and is_priced and quote.currency:
            positions.append(_position(holding.shares, quote))
        elif holding.shares:
            left_out.append(holding.symbol)
    if not positions or len(lines) == 1:
        return lines
    total = await _total_line(ctx, positions)
    if left_out:
        total += "\n⚠️ " + _("Not in the total: {symbols}", symbols=", ".join(left_out))
    return [total, *lines]


def _held(ctx: Context, holding: Holding) -> str:
    if holding.shares is None:
        return holding.symbol
    return f"{format_decimal(holding.shares, '#,##0.########', locale_for(ctx.user.zone))} × {holding.symbol}"


def _position(shares: float, quote: Quote) -> Position:
    change = quote.price - (quote.previous_close or quote.price)
    return Position(quote.currency or "", shares * quote.price, shares * change)


def _holding_line(ctx: Context, holding: Holding, quote: Quote) -> str:
    worth = _worth(ctx, _position(holding.shares, quote)) if holding.shares else price_of(ctx, quote)
    line = f"{_held(ctx, holding)}: {worth}"
    if not quote.is_live:
        line += " · " + _("Last trade: {time}", time=show(quote.at, ctx.user.zone))
    return line


def _worth(ctx: Context, position: Position) -> str:
    """Such as "2,697.00 USD (+12.30, +0.46%)"."""
    locale = locale_for(ctx.user.zone)
    value = f"{format_currency(position.value, position.currency, '#,##0.00', locale)} {position.currency}".strip()
    change = format_currency(position.change, position.currency, "+#,##0.00;−#,##0.00", locale)
    share = format_decimal(position.change / (position.value - position.change or 1), "+0.00%;−0.00%", locale)
    return f"{value} ({change}, {share})"


async def _total_line(ctx: Context, positions: Sequence[Position]) -> str:
    """The total in one currency, with the date of the rates. If those are not to be had, in each by itself."""
    currencies = Counter(position.currency for position in positions)
    sums = [_sum(currency, [each for each in positions if each.currency == currency]) for currency in currencies]
    if len(sums) == 1:
        return _("Total: {worth}", worth=_worth(ctx, sums[0]))
    target = local_currency(ctx.user.zone) or currencies.most_common(1)[0][0]
    foreign = [each for each in sums if each.currency != target]
    try:
        rates: list[Rate] = await asyncio.gather(*(fetch_rate(ctx, each.currency, target, None) for each in foreign))
    except ToolError:
        return _("Total: {worth}", worth=" + ".join(_worth(ctx, each) for each in sums))
    converted = [each for each in sums if each.currency == target]
    for each, rate in zip(foreign, rates, strict=True):
        converted.append(Position(target, each.value * float(rate.value), each.change * float(rate.value)))
    day = show_day(date.fromisoformat(min(rate.date for rate in rates)), ctx.user.zone)
    return _("Total: {worth}, at the exchange rates of {day}", worth=_worth(ctx, _sum(target, converted)), day=day)


def _sum(currency: str, positions: Sequence[Position]) -> Position:
    return Position(currency, sum(each.value for each in positions), sum(each.change for each in positions))
