"""Waiting for a price."""

from typing import Annotated, Any

from babel.numbers import format_decimal
from pydantic import Field

from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.times import locale_for
from tools.kit.tool import tool
from tools.schedule import timetable

from .quotes import fetch_quote

Mark = Annotated[float | None, Field(gt=0)]


@tool(example=N_("Tell me when Apple drops below 200."), status=N_("Looking up the price"))
async def watch_price(ctx: Context, symbol: str, above: Mark = None, below: Mark = None) -> ToolResult[dict[str, Any]]:
    """Ring once when a price crosses a mark, in get_stock_price's currency."""
    marks = {sign: mark for sign, mark in (("≥", above), ("≤", below)) if mark}
    if not marks:
        raise ToolError("Give above, below or both.")
    quote = await fetch_quote(ctx, symbol, max_age=0)
    data = {"symbol": quote.symbol, "above": above, "below": below}
    if crossed(data, quote.price):
        raise ToolError(f"{quote.symbol} is at {quote.price} {quote.currency or ''}, already past that mark.")
    locale = locale_for(ctx.user.zone)
    limits = " / ".join(f"{sign} {format_decimal(mark, '#,##0.##########', locale)}" for sign, mark in marks.items())
    async with changing(ctx) as change:
        watch = await timetable.add(change, "watch", f"{quote.symbol} {limits} {quote.currency or ''}", None, data)
        return change.done(watch.output | {"price_now": quote.price}, change.receipt)


def crossed(watch: dict[str, Any], price: float) -> bool:
    return not (watch["below"] or float("-inf")) < price < (watch["above"] or float("inf"))
