"""Exchange rates, from Frankfurter."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import TypedDict

from babel.numbers import get_currency_precision

from tools.kit.context import Context
from tools.kit.http import ServiceError

from .settings import MarketSettings

SMALL_RATE = Decimal("0.1")  # Below this, five decimals hold fewer than five digits.


class RateReply(TypedDict):
    rate: float
    date: str


@dataclass(frozen=True)
class Rate:
    value: Decimal
    date: str


async def fetch_rate(ctx: Context, source: str, target: str, on: date | None) -> Rate:
    """What one unit of `source` is worth. A small rate comes rounded, so the reverse one is used if it is finer."""
    direct = await _fetch_published_rate(ctx, source, target, on)
    if direct.value >= SMALL_RATE:
        return direct
    try:
        reverse = await _fetch_published_rate(ctx, target, source, on)
    except ServiceError:
        return direct
    if _digits(reverse.value) <= _digits(direct.value):
        return direct
    return Rate(1 / reverse.value, reverse.date)


def convert(amount: float, rate: Rate, currency: str) -> Decimal:
    """Convert an amount, and round it as is usual in the currency. A small sum keeps two digits, and is not 0.00."""
    exact = Decimal(str(amount)) * rate.value
    places = get_currency_precision(currency)
    if exact:
        places = max(places, 1 - exact.adjusted())
    return exact.quantize(Decimal(10) ** -places, ROUND_HALF_UP)


async def _fetch_published_rate(ctx: Context, source: str, target: str, on: date | None) -> Rate:
    url = f"{ctx.settings_of(MarketSettings).frankfurter_url}/v2/rate/{source}/{target}"
    query = {}
    if on:
        query["date"] = str(on)
    reply: RateReply = await ctx.http.json("Frankfurter", url, query, max_age=900)
    return Rate(Decimal(str(reply["rate"])), reply["date"])


def _digits(rate: Decimal) -> int:
    """A rate without its point: 69 for 0.00069. The larger this is, the less its rounding matters."""
    return int(f"{rate:f}".replace(".", ""))
