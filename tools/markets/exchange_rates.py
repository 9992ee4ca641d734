"""Exchange rates, from Frankfurter."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from tools.kit.context import Context
from tools.kit.http import ServiceError

SMALL_RATE = Decimal("0.1")  # Below this, five decimals hold fewer than five digits.


@dataclass
class Rate:
    value: Decimal
    date: str


async def fetch_rate(ctx: Context, source: str, target: str, on: date | None) -> Rate:
    """What one unit of `source` is worth. A small rate comes rounded, so the reverse one is used if it is finer."""
    direct = await _ask(ctx, source, target, on)
    if direct.value >= SMALL_RATE:
        return direct
    try:
        reverse = await _ask(ctx, target, source, on)
    except ServiceError:
        return direct
    if _digits(reverse.value) <= _digits(direct.value):
        return direct
    return Rate(1 / reverse.value, reverse.date)


async def _ask(ctx: Context, source: str, target: str, on: date | None) -> Rate:
    url = f"{ctx.settings.frankfurter_url}/v2/rate/{source}/{target}"
    reply = await ctx.http.json("Frankfurter", url, {"date": str(on)} if on else {}, max_age=900)
    return Rate(Decimal(str(reply["rate"])), reply["date"])


def _digits(rate: Decimal) -> int:
    """A rate without its point: 69 for 0.00069. The larger this is, the less its rounding matters."""
    return int(f"{rate:f}".replace(".", ""))
