"""A quoted price, and how prices are rounded and shown."""

import time
from dataclasses import dataclass

from babel.numbers import format_decimal

from tools.kit.context import Context
from tools.kit.times import locale_for

LIVE_SECONDS = 30 * 60


@dataclass(frozen=True)
class Quote:
    symbol: str
    name: str
    price: float
    currency: str | None
    previous_close: float | None
    at: float
    source: str

    @property
    def is_live(self) -> bool:
        return time.time() - self.at < LIVE_SECONDS


def price_of(ctx: Context, quote: Quote) -> str:
    """A price for people, with its change since the last close: "110.00 USD (+10.00%)"."""
    locale = locale_for(ctx.user.zone)
    figure = format_decimal(quote.price, "#,##0.00########", locale)
    price = f"{figure} {quote.currency or ''}".strip()
    if not quote.previous_close:
        return price
    change = format_decimal(quote.price / quote.previous_close - 1, "+0.00%;−0.00%", locale)
    return f"{price} ({change})"


def rounded(price: float) -> float:
    """Round away float noise, without flattening a coin worth a millionth."""
    if abs(price) >= 0.1:
        return round(price, 4)
    return float(f"{price:.4g}")
