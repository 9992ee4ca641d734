"""Small things that a model would otherwise guess: counts, clocks and exchange rates."""

import re
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from zoneinfo import ZoneInfo

from babel.numbers import get_currency_precision

from .exchange_rates import fetch_rate
from .kit.clock import zone_of
from .kit.context import Context
from .kit.errors import ToolError
from .kit.http import ServiceError
from .kit.language import N_
from .kit.tool import tool
from .places import find_places

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese count by the character, as in word processors.
WORD = re.compile(rf"[{UNSPACED}]|[^\W_][^\s—{UNSPACED}]*")


@tool(example=N_("How many words are in this paragraph?"))
def count_words(text: str) -> dict[str, int]:
    """Count words and characters."""
    return {"words": len(WORD.findall(text)), "characters": len(text), "without_spaces": len("".join(text.split()))}


@tool(example=N_("What time is it in Tokyo?"))
async def get_current_datetime(ctx: Context, timezone: str = "") -> dict[str, str]:
    """The time now in an IANA zone or city."""
    about = {}
    try:
        zone = ZoneInfo(timezone.strip()) if timezone.strip() else zone_of(ctx)
    except (KeyError, ValueError, OSError):
        place = (await find_places(ctx, timezone.rpartition("/")[2].replace("_", " ")))[0]
        if not place.timezone:
            raise ToolError("That place has no single time zone. Name a city.") from None
        zone, about = ZoneInfo(place.timezone), {"place": place.name}
    now = datetime.now(zone)
    return {"datetime": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "timezone": zone.key, **about}


@tool(example=N_("How much is 200 euros in dollars?"), status=N_("Looking up the rate"))
async def convert_currency(
    ctx: Context, amount: float, source: str, target: str, on: date | None = None
) -> dict[str, Any]:
    """Convert between ISO currency codes, now or on a past YYYY-MM-DD. Give the rate's date."""
    source, target = source.strip().upper(), target.strip().upper()
    if not re.fullmatch("[A-Z]{3}/[A-Z]{3}", pair := f"{source}/{target}") or abs(amount) >= 1e15:
        raise ToolError("Use three-letter codes, such as EUR, and an amount of at most 15 digits.")
    try:
        rate = await fetch_rate(ctx, source, target, on)
    except ServiceError as error:
        if error.status in (404, 422):
            raise ToolError(f"There is no rate for {pair}. For a coin, use get_stock_price.") from None
        raise
    exact = Decimal(str(amount)) * rate.value
    places = max(get_currency_precision(target), 1 - exact.adjusted() if exact else 0)  # A small sum is not 0.00.
    result = exact.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    return {"result": f"{result:f}", "currency": target, "rate": float(f"{rate.value:.6g}"), "rate_date": rate.date}
