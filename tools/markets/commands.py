"""/stock."""

from babel.numbers import format_decimal

from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.times import locale_for, show

from .quotes import Quote, fetch_quote


@command("stock", N_("The price of a share, fund or coin"), usage=N_("Name a ticker or a company: /stock AAPL"))
async def stock(request: Request) -> Reply:
    quote = await fetch_quote(request.ctx, request.text)
    when = show(quote.at, request.ctx.user.zone)
    age = _("As of {time}", time=when) if quote.is_live else _("Last trade: {time}", time=when)
    return f"{quote.name} ({quote.symbol})\n{price_of(request.ctx, quote)}\n{age} · {quote.source}"


def price_of(ctx: Context, quote: Quote) -> str:
    locale = locale_for(ctx.user.zone)
    price = f"{format_decimal(quote.price, '#,##0.00########', locale)} {quote.currency or ''}".strip()
    if not quote.previous_close:
        return price
    return f"{price} ({format_decimal(quote.price / quote.previous_close - 1, '+0.00%;−0.00%', locale)})"
