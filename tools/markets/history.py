"""A price over time: its figures, a straight line through it, and a chart."""

from dataclasses import dataclass
from datetime import date, datetime
from statistics import linear_regression
from typing import NotRequired, TypedDict

from babel.dates import format_skeleton
from babel.numbers import format_decimal

from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.messages import File, Outgoing
from tools.kit.times import locale_for, show_day

from .chart import draw
from .prices import rounded
from .yahoo import YAHOO, fetch_chart

CAUTION = "A straight line through past closes, extended. Call it an extrapolation: it is not a forecast."


class DatedPrice(TypedDict):
    date: date
    price: float


class Trend(TypedDict):
    per_day: float
    extrapolation: DatedPrice
    note: str


class HistoryFigures(TypedDict):
    symbol: str
    name: str
    currency: str | None
    change_percent: float
    first_close: DatedPrice
    latest: DatedPrice
    average: float
    lowest_close: DatedPrice
    highest_close: DatedPrice
    trend: Trend
    chart: NotRequired[str]  # What became of the picture.


@dataclass(frozen=True)
class History:
    """A ticker's closes, and the straight line that fits them. Days are ordinals."""

    symbol: str
    name: str
    currency: str | None
    days: list[int]
    prices: list[float]
    slope: float
    intercept: float

    @property
    def gain(self) -> float:
        return self.prices[-1] / self.prices[0] - 1

    @property
    def length_in_days(self) -> int:
        return self.days[-1] - self.days[0]

    @property
    def trend_end(self) -> int:
        """The day to which the line is extended."""
        return self.days[-1] + max(1, self.length_in_days // 6)

    def trend_on(self, day: int) -> float:
        return self.intercept + self.slope * day

    def close(self, index: int) -> DatedPrice:
        return DatedPrice(date=date.fromordinal(self.days[index]), price=self.prices[index])


async def fetch_history(ctx: Context, symbol: str, period: str) -> History:
    chart = await fetch_chart(ctx, symbol, period)
    closes = {day.toordinal(): chart.in_currency(price) for day, price in chart.closes()}
    if len(closes) < 2:
        raise ToolError("There are too few prices in that period. Try a longer one, or get_stock_price.")
    days = list(closes)
    prices = list(closes.values())
    line = linear_regression(days, prices)
    return History(chart.symbol, chart.name, chart.currency, days, prices, line.slope, line.intercept)


def figures_of(history: History) -> HistoryFigures:
    prices = history.prices
    extrapolated = max(0, history.trend_on(history.trend_end))
    extrapolation = DatedPrice(date=date.fromordinal(history.trend_end), price=rounded(extrapolated))
    return HistoryFigures(
        symbol=history.symbol,
        name=history.name,
        currency=history.currency,
        change_percent=round(100 * history.gain, 2),
        first_close=history.close(0),
        latest=history.close(-1),
        average=rounded(sum(prices) / len(prices)),
        lowest_close=history.close(prices.index(min(prices))),
        highest_close=history.close(prices.index(max(prices))),
        trend=Trend(per_day=rounded(history.slope), extrapolation=extrapolation, note=CAUTION),
    )


async def chart_message(ctx: Context, history: History) -> Outgoing:
    """Draw the chart, and caption it. Raises a ToolError if it cannot be drawn."""
    first_day = history.days[0]
    last_day = history.days[-1]
    trend = {day: history.trend_on(day) for day in (first_day, history.trend_end)}
    label = _("Linear trend: an extrapolation")
    picture = await in_child(
        draw, _title(ctx, history), history.days, history.prices, trend, label, _ticks(ctx, history), seconds=25
    )
    span = " – ".join(show_day(date.fromordinal(day), ctx.user.zone) for day in (first_day, last_day))
    return Outgoing(f"{history.name}\n{span} · {YAHOO}", file=File("chart.png", picture, "photo"))


def _title(ctx: Context, history: History) -> str:
    locale = locale_for(ctx.user.zone)
    latest = history.prices[-1]
    price = format_decimal(latest, "#,##0.00", locale, decimal_quantization=latest >= 1)
    gain = format_decimal(history.gain, "+#,##0.0%;−#,##0.0%", locale)
    return f"{history.symbol}  {price} {history.currency or ''}  {gain}"


def _ticks(ctx: Context, history: History) -> dict[int, str]:
    """The labels of the first, the middle and the last day."""
    locale = locale_for(ctx.user.zone)
    skeleton = "MMMd" if history.length_in_days < 300 else "yMMM"
    first_day = history.days[0]
    last_day = history.days[-1]
    days = (first_day, (first_day + last_day) // 2, last_day)
    return {day: format_skeleton(skeleton, datetime.fromordinal(day), locale=locale) for day in days}
