"""A price over time: its figures, a straight line through it, and a chart."""

from datetime import date, datetime
from statistics import linear_regression
from typing import Any, Literal

from babel.dates import format_skeleton
from babel.numbers import format_decimal

from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult
from tools.kit.times import locale_for, show_day
from tools.kit.tool import tool

from .chart import draw
from .quotes import YAHOO, closes, fetch_chart, money, rounded

Period = Literal["5d", "1mo", "3mo", "6mo", "ytd", "1y", "2y", "5y", "10y", "max"]
CAUTION = "A straight line through past closes, extended. Call it an extrapolation: it is not a forecast."


@tool(example=N_("Chart Nvidia's last six months."), status=N_("Drawing the chart"), timeout=45)
async def get_stock_history(ctx: Context, symbol: str, period: Period = "6mo") -> ToolResult[dict[str, Any]]:
    """Past prices and trend. Sends a chart."""
    chart = await fetch_chart(ctx, symbol, period)
    meta, (currency, divisor) = chart["meta"], money(chart["meta"])
    series = {day.toordinal(): rounded(price / divisor) for day, price in closes(chart)}
    if len(series) < 2:
        raise ToolError("There are too few prices in that period. Try a longer one, or get_stock_price.")
    days, prices = list(series), list(series.values())
    slope, intercept = linear_regression(days, prices)
    ahead = days[-1] + max(1, (days[-1] - days[0]) // 6)
    trend = {day: intercept + slope * day for day in (days[0], ahead)}
    gain = prices[-1] / prices[0] - 1

    def close(day: int) -> dict[str, Any]:
        return {"date": date.fromordinal(day), "price": series[day]}

    name = meta.get("longName") or meta.get("shortName") or meta["symbol"]
    result = {"symbol": meta["symbol"], "name": name, "currency": currency, "change_percent": round(100 * gain, 2)}
    result |= {"first_close": close(days[0]), "latest": close(days[-1]), "average": rounded(sum(prices) / len(prices))}
    result |= {
        "lowest_close": close(min(days, key=series.__getitem__)),
        "highest_close": close(max(days, key=series.__getitem__)),
    }
    extended = {"date": date.fromordinal(ahead), "price": rounded(max(0, trend[ahead]))}
    result["trend"] = {"per_day": rounded(slope), "extrapolation": extended, "note": CAUTION}

    locale, skeleton = locale_for(ctx.user.zone), "MMMd" if days[-1] - days[0] < 300 else "yMMM"
    marks = (days[0], (days[0] + days[-1]) // 2, days[-1])
    ticks = {day: format_skeleton(skeleton, datetime.fromordinal(day), locale=locale) for day in marks}
    price = format_decimal(prices[-1], "#,##0.00", locale, decimal_quantization=prices[-1] >= 1)
    title = f"{meta['symbol']}  {price} {currency or ''}  {format_decimal(gain, '+#,##0.0%;−#,##0.0%', locale)}"
    try:
        picture = await in_child(
            draw, title, days, prices, trend, _("Linear trend: an extrapolation"), ticks, seconds=25
        )
    except ToolError:
        return ToolResult(result | {"chart": "It could not be drawn. Say so."})
    span = " – ".join(show_day(date.fromordinal(day), ctx.user.zone) for day in (days[0], days[-1]))
    async with changing(ctx, acts=False) as change:
        await change.send(Outgoing(f"{name}\n{span} · {YAHOO}", file=File("chart.png", picture, "photo")))
        return change.done(result | {"chart": "Sent to the chat."})
