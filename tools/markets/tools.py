"""SHIM"""

import re
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from babel.numbers import get_currency_precision

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.http import ServiceError
from tools.kit.language import N_
from tools.kit.tool import tool

from .exchange_rates import fetch_rate
from .history import get_stock_history as get_stock_history
from .quotes import get_stock_price as get_stock_price
from .watches import watch_price as watch_price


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
