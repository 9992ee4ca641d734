"""/stock."""

from tools.kit.commands import Reply, Request, command
from tools.kit.language import N_, _
from tools.kit.times import show

from .prices import price_of
from .quotes import fetch_quote


@command("stock", N_("The price of a share, fund or coin"), usage=N_("Name a ticker or a company: /stock AAPL"))
async def stock(request: Request) -> Reply:
    quote = await fetch_quote(request.ctx, request.text)
    when = show(quote.at, request.ctx.user.zone)
    age = _("As of {time}", time=when) if quote.is_live else _("Last trade: {time}", time=when)
    return f"{quote.name} ({quote.symbol})\n{price_of(request.ctx, quote)}\n{age} · {quote.source}"
